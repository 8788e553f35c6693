"""A private JACK server that needs no sound card."""

import os
import subprocess
import uuid
from contextlib import contextmanager
from typing import NamedTuple


class Jack(NamedTuple):
    name: str
    environment: dict  # for processes that should find this server
    process: subprocess.Popen


@contextmanager
def dummy_jack(rate=48000, period=256, name=None):
    """Naming an earlier server brings it back."""
    name = name or f"flexor-{uuid.uuid4().hex[:8]}"
    environment = os.environ | {
        "JACK_DEFAULT_SERVER": name,
        "JACK_NO_AUDIO_RESERVATION": "1",
        "JACK_NO_START_SERVER": "1",
    }
    quietly = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        ["jackd", "-n", name, "-d", "dummy", "-r", str(rate), "-p", str(period)], **quietly
    ) as process:
        try:
            subprocess.run(["jack_wait", "--server", name, "--wait", "--timeout", "30"], check=True, **quietly)
            yield Jack(name, environment, process)
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
