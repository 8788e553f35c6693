"""Takes recorded by real processes, from a simulated band over real sockets."""

import json
import os
import signal
import sys

import psutil
import pytest
import soundfile

from instrument.simulator.band import Band
from instrument.simulator.player import Player
from instrument.takes.files import read_take, takes_in
from tests.command import flexor, succeed
from tests.jack import dummy_jack
from tests.show import playing, until
from tests.sound.listening import decibels

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def play(profile, takes, *more, preset="concert"):
    return ["play", preset, "--profile", profile.folder, "--source", "osc:PORT", "--takes", takes, *more]


def rows_in(folder):
    return sum(len(path.read_text().splitlines()) for path in folder.glob("emg-*.csv"))


def wait_for_rows(folder, more):
    wanted = rows_in(folder) + more
    until(lambda: rows_in(folder) >= wanted)


def test_a_take_renders_to_the_events_that_were_played(concert, profile, tmp_path):
    (set_list := tmp_path / "set.toml").write_text('[[cue]]\npreset = "concert"\n[[cue]]\npreset = "Tabletop"\n')
    takes = tmp_path / "takes"
    with playing(*play(profile, takes, "--audio", "none", preset=set_list)) as (show, band):
        show.ready()
        assert show.has_said("SAFE")
        show.order("arm")
        show.hold_a_note(band)  # the templates have moved, and a note is down, before the take begins
        show.order("record")
        for step in ("ring", "mute hand", "lift", "disarm", "thumb", "arm", "stall", "next", "index", "little"):
            if step == "stall":
                band.spoil = lambda _: []
                until(lambda: show.has_complained("stalled"))
                band.spoil = None
            elif step in ("ring", "lift", "thumb", "index", "little"):
                band.move(step, length=0.2)
            else:
                show.order(*step.split())
            wait_for_rows(takes, 80)
        show.order("record")
        until(lambda: show.has_said("Recorded"))
    ((take_id, files),) = takes_in(takes).items()
    succeed("render", set_list, files["emg"], "--profile", profile.folder, "--events", tmp_path / "again.csv")
    played = files["events"].read_text()
    assert (tmp_path / "again.csv").read_text() == played and "little" in played and "thumb" not in played
    assert f"Concert (lesson {concert.lesson})" in files["commands"].read_text()
    assert files["midi"].name == f"midi-{take_id}.mid"


def test_a_sync_on_stage_corrects_a_turned_band_and_is_logged(concert, profile, tmp_path):
    turned = Player(noise=3, band=Band(rotation=2.4))
    with playing(*play(profile, tmp_path, "--audio", "none", "--armed", "--record"), player=turned) as (show, band):
        show.ready().order("sync")
        for words, pose in (("firm fist", "fist"), ("Spread your", "spread")):
            until(lambda words=words: show.has_said(words))
            band.move(pose, length=2.9)
        until(lambda: show.has_said("Synced: turned by +2."))
        assert show.has_said("SAFE")
        show.order("arm")
        show.hold_a_note(band)
    (files,) = takes_in(tmp_path).values()
    succeed("render", "concert", files["emg"], "--profile", profile.folder, "--events", tmp_path / "again.csv")
    again = (tmp_path / "again.csv").read_text()
    assert "index" in again and files["events"].read_text().startswith(again)


def test_record_writes_a_new_take_each_time(tmp_path):
    for _ in range(2):
        succeed("record", tmp_path / "thumb", "--source", "simulator", "--seconds", 0.5)
    takes = takes_in(tmp_path / "thumb").values()
    assert len(takes) == 2
    for files in takes:
        take = read_take(files["emg"])
        assert take.seconds >= 0.5 and len(take.streams) == 4 and not take.remarks
        assert json.loads(files["note"].read_text())["simulated"]


def test_record_into_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    done = flexor("record", tmp_path / "file", "--source", "simulator", "--seconds", 0.5)
    assert done.returncode == 1 and "Traceback" not in done.stderr


def test_after_sigkill_a_take_opens_with_its_sound(need, concert, profile, tmp_path):
    need("jackd", "jack_wait")
    with (
        dummy_jack() as jack,
        playing(*play(profile, tmp_path, "--armed"), environment=jack.environment) as (show, band),
    ):
        show.ready().order("record")
        wait_for_rows(tmp_path, 20)
        show.hold_a_note(band)
        wait_for_rows(tmp_path, 400)
        rows = rows_in(tmp_path)
        os.killpg(show.process.pid, signal.SIGKILL)
        until(show.has_left_nothing)
    (files,) = takes_in(tmp_path).values()
    take, (sound, rate) = read_take(files["emg"]), soundfile.read(files["output"])
    assert take.seconds >= (rows - 2) / 200 and decibels(sound) > -30
    assert len(sound) / rate > take.seconds - 1


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
def test_a_full_disk_ends_the_take_and_not_the_show(concert, profile, tmp_path):
    with playing(*play(profile, tmp_path, "--audio", "none", "--armed")) as (show, band):
        recorder = show.ready().child("recorder")
        recorder.rlimit(psutil.RLIMIT_FSIZE, (12_000, psutil.RLIM_INFINITY))
        show.order("record")
        until(lambda: show.has_complained("Recording has stopped"))
        show.hold_a_note(band)
        (files,) = takes_in(tmp_path).values()
        assert read_take(files["emg"]).seconds > 0.5
        recorder.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        show.order("record")
        until(lambda: len(takes_in(tmp_path)) == 2)
