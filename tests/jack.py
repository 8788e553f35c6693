"""A private JACK server that needs no sound card."""

import os
import subprocess
import tempfile
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

ALONE = {"JACK_NO_AUDIO_RESERVATION": "1", "JACK_NO_START_SERVER": "1"}


class Jack(NamedTuple):
    name: str
    environment: dict  # for processes that should find this server
    process: subprocess.Popen


def jack_wait(name, *words):
    command = ["jack_wait", "--server", name, *words]
    return subprocess.run(command, env=os.environ | ALONE, capture_output=True, text=True)


@contextmanager
def free_name():
    """JACK has eight places for servers, and one that dies keeps its place until its name is used again."""
    for name in map("flexor-test-{}".format, count()):
        lock = FileLock(Path(tempfile.gettempdir(), f"{name}.lock"), blocking=False)
        try:
            held = lock.acquire()
        except Timeout:
            continue
        with held:
            if "not running" in jack_wait(name, "--check").stdout:  # an interrupted run may have left its server
                yield name
                return


@contextmanager
def dummy_jack(rate=48000, period=256, name=None):
    """Naming an earlier server brings it back."""
    with nullcontext(name) if name else free_name() as name, tempfile.TemporaryFile("w+") as said:
        environment = os.environ | ALONE | {"JACK_DEFAULT_SERVER": name}
        command = ["jackd", "-n", name, "-d", "dummy", "-r", str(rate), "-p", str(period)]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=said) as process:
            try:
                if jack_wait(name, "--wait", "--timeout", "30").returncode:
                    said.seek(0)
                    raise RuntimeError(f"jackd did not start: {said.read()}")
                yield Jack(name, environment, process)
            finally:
                process.terminate()
                try:
                    process.wait(10)
                except subprocess.TimeoutExpired:
                    process.kill()
