import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from tests.jack import dummy_jack

PLAY = """
import sys
from instrument.core.actions import Cue
from instrument.errors import NoSoundDevice
from instrument.machine.settings import AudioSettings
from instrument.preset.parameter import Patching, PatchUse
from instrument.sound.mixer import Mixer
from instrument.sound.server import live_server
try:
    with live_server(settings := AudioSettings(backend=sys.argv[1])) as server:
        mixer = Mixer(server, settings, has_input=False)
        mixer.load([Patching({"sine": PatchUse("sine", (), {"level": float(sys.argv[2]), "frequency": 441})})])
        mixer.send(Cue(0, 0))
        server.setCallback(mixer.tick)
        print(server.getSamplingRate(), server.getBufferSize(), flush=True)
        sys.stdin.read()
except NoSoundDevice as error:
    print(error)
"""
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.mark.parametrize("backend", ["auto", "jack", "portaudio"])
def test_no_device_gives_one_message_and_no_crash(backend, tmp_path):
    (tmp_path / "alsa.conf").touch()
    bare = os.environ | {
        "JACK_DEFAULT_SERVER": f"absent-{os.getpid()}",
        "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"),
    }
    if sys.platform != "linux" and backend != "jack":
        pytest.skip("only ALSA's devices can be hidden")
    done = subprocess.run([sys.executable, "-c", PLAY, backend, "0"], env=bare, input="", **PIPES)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("\n") == 1
    assert "--audio none" in done.stdout


@pytest.mark.parametrize(("backend", "period"), [("auto", 128), ("jack", 1024)])
def test_a_second_jack_client_hears_the_rack(need, backend, period):
    need("jackd")
    import jack

    with (
        dummy_jack(44100, period) as server,
        subprocess.Popen(
            [sys.executable, "-c", PLAY, backend, "1"], env=server.environment, stdin=subprocess.PIPE, **PIPES
        ) as player,
    ):
        assert player.stdout.readline() == f"44100.0 {period}\n"
        blocks, enough = [], threading.Event()
        listener = jack.Client("listener", servername=server.name, no_start_server=True)
        ear = listener.inports.register("ear")

        @listener.set_process_callback
        def listen(frames):
            if ear.get_array().any():
                blocks.append(ear.get_array().copy())
            if len(blocks) * frames >= 22050:
                enough.set()

        with listener:
            [port] = listener.get_all_connections("system:playback_1")
            listener.connect(port, ear)
            assert enough.wait(30)
        assert player.communicate() == ("", "")
        assert player.returncode == 0
    heard = np.concatenate(blocks)
    # The median survives blocks that a busy machine drops.
    assert np.median(np.diff(np.flatnonzero((heard[:-1] < 0) & (heard[1:] >= 0)))) == 100
    assert np.abs(heard).max() == pytest.approx(0.2, abs=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ALSA's null device")
def test_portaudio_starts_and_stops_quietly(tmp_path):
    (tmp_path / "alsa.conf").write_text("pcm.default { type null }")
    null = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    done = subprocess.run([sys.executable, "-c", PLAY, "portaudio", "0"], env=null, input="", timeout=60, **PIPES)
    assert (done.returncode, done.stdout, done.stderr) == (0, "48000.0 256\n", "")


def test_a_python_without_tkinter_hears_nothing_about_it():
    code = "import sys; sys.modules['tkinter'] = None; import instrument.sound.server"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""
