"""Boots pyo without a word on the terminal: offline, under JACK or on PortAudio."""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyo

from instrument.errors import FlexorError

_FIXES = {
    "auto": "No sound device was found. Connect one or start JACK",
    "jack": "No JACK server could be reached. Start one, or use --audio portaudio",
    "portaudio": "PortAudio could open no sound device. Connect one, or close the program that holds it",
}


class NoSoundDevice(FlexorError):
    """There is nothing to play through."""


@dataclass(frozen=True)
class AudioSettings:
    backend: Literal["auto", "jack", "portaudio"] = "auto"
    rate: int = 48000  # JACK's own rate and period take the place of these two
    block: int = 256


@contextmanager
def live_server(settings: AudioSettings) -> Iterator[pyo.Server]:
    """A running stereo server, connected to the playback ports."""
    os.environ["JACK_NO_START_SERVER"] = "1"
    with _hushed():
        server = None
        if settings.backend != "portaudio" and pyo.withJack():
            server = _start("jack", settings)
        if server is None and settings.backend != "jack" and _has_portaudio_output():
            server = _start("portaudio", settings)
    if server is None:
        raise NoSoundDevice(f"{_FIXES[settings.backend]}. To play without sound, use --audio none.")
    try:
        yield server
    finally:
        with _hushed():
            _close(server)


@contextmanager
def offline_server(rate: int, block: int) -> Iterator[pyo.Server]:
    """A seeded stereo server that computes one block for each call of its `process()`."""
    server = _create("manual", rate, block)
    server.setGlobalSeed(1)
    try:
        yield server.boot().start()
    finally:
        _close(server)


def _has_portaudio_output() -> bool:
    """Booting with no device crashes, and so does merely asking where ALSA is not set up, so another process asks."""
    question = "import sys, pyo; sys.exit(pyo.pa_get_default_output() < 0)"
    return subprocess.run([sys.executable, "-P", "-c", question], input=b"", capture_output=True).returncode == 0


def _create(audio: str, rate: int, block: int) -> pyo.Server:
    server = pyo.Server(sr=rate, buffersize=block, duplex=0, audio=audio, jackname="flexor", verbosity=0)
    server.deactivateMidi()
    return server


def _start(audio: str, settings: AudioSettings) -> pyo.Server | None:
    server = _create(audio, settings.rate, settings.block).boot()
    if server.getIsBooted() and server.start().getIsStarted():
        return server
    _close(server)
    return None


def _close(server: pyo.Server) -> None:
    if server.getIsStarted():
        server.stop()
    if server.getIsBooted():
        server.shutdown()


@contextmanager
def _hushed() -> Iterator[None]:
    """ALSA and JACK write straight to the process's descriptors, and pyo to `sys.stdout`."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere, redirect_stdout(io.StringIO()):
            for descriptor in saved:
                os.dup2(nowhere.fileno(), descriptor)
            yield
    finally:
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)
