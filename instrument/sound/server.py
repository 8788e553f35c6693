"""Boots pyo without a word on the terminal: offline, under JACK or on PortAudio."""

import ctypes
import io
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyo

from instrument.errors import NoSoundDevice
from instrument.machine.settings import AudioSettings

PROBE_SECONDS = 10
REST_SECONDS = 0.2
_FIXES = {
    "auto": "No sound device was found. Connect one or start JACK",
    "jack": "No JACK server could be reached. Start one, or use --audio portaudio",
    "portaudio": "PortAudio could open no sound device. Connect one, or close the program that holds it",
}
_spare: dict[str, pyo.Server] = {}  # pyo allows a process only so many servers, so one that failed is tried again


class SoundDevice(NamedTuple):
    name: str
    backend: str
    inputs: int  # channels
    outputs: int
    number: int = 0  # PortAudio's
    is_default_input: bool = False
    is_default_output: bool = False


def backends(settings: AudioSettings) -> list[str]:
    """In the order to try them. Only PortAudio's devices have names."""
    if settings.backend != "auto":
        return [settings.backend]
    return ["portaudio"] if settings.device else ["jack", "portaudio"]


def probe(backend: str) -> list[SoundDevice]:
    """Booting with no device crashes, and so does merely asking where ALSA is not set up, so another process asks."""
    command = [sys.executable, "-P", "-m", "instrument.sound.probe", backend]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, check=True, timeout=PROBE_SECONDS)
    except subprocess.SubprocessError:
        return []
    return [SoundDevice(*row) for line in done.stdout.splitlines() if line[:2] == b"[[" for row in json.loads(line)]


def open_server(
    settings: AudioSettings, has_input: bool, devices: Sequence[SoundDevice] | None = None
) -> tuple[pyo.Server, str]:
    """A running server and its backend. Knowing the `devices` saves the wait for them."""
    os.environ["JACK_NO_START_SERVER"] = "1"
    for backend in backends(settings):
        found = [device for device in devices or () if device.backend == backend]
        if backend == "jack" and pyo.withJack() and (found or devices is None):
            server = _start(backend, settings, has_input)
        elif backend == "portaudio" and (found := probe(backend) if devices is None else found):
            output = _choose(found, settings.device, "output", max(settings.outputs))
            name = settings.input_device or settings.device
            mic = _choose(found, name, "input", max(settings.inputs)) if has_input else output
            server = _start(backend, settings, has_input, (mic.number, output.number))
        else:
            continue
        if server:
            return server, backend
    raise NoSoundDevice(f"{_FIXES.get(settings.backend, 'The sound is off')}. To play without sound, use --audio none.")


def close_server(server: pyo.Server) -> None:
    with _hushed():
        _close(server)


@contextmanager
def live_server(settings: AudioSettings, *, has_input: bool = False) -> Iterator[pyo.Server]:
    server, _ = open_server(settings, has_input)
    try:
        yield server
    finally:
        close_server(server)


@contextmanager
def offline_server(rate: int, block: int) -> Iterator[pyo.Server]:
    """A seeded stereo server that computes one block for each call of its `process()`."""
    server = pyo.Server(sr=rate, buffersize=block, audio="manual", verbosity=0)
    server.deactivateMidi()
    server.setGlobalSeed(1)
    try:
        yield server.boot().start()
    finally:
        _close(server)


def output_buffer(server: pyo.Server) -> np.ndarray:
    """A (frames, channels) view, good for as long as the server runs."""
    return _view(server.getOutputAddr(), server.getBufferSize(), server.getNchnls())


def input_buffer(server: pyo.Server) -> np.ndarray:
    return _view(server.getInputAddr(), server.getBufferSize(), server._server.getIchnls())


def picked(blocks: Sequence[bytes], channels: Sequence[int]) -> np.ndarray:
    """The chosen channels, as (frames, channels), from copies of a live server's buffer."""
    return np.frombuffer(b"".join(blocks), np.float32).reshape(-1, max(channels))[:, [each - 1 for each in channels]]


def _view(address: str, frames: int, channels: int) -> np.ndarray:
    return np.ctypeslib.as_array((ctypes.c_float * channels * frames).from_address(int(address, 16)))


def _choose(devices: Sequence[SoundDevice], name: str, way: str, channel: int) -> SoundDevice:
    able = [device for device in devices if getattr(device, f"{way}s")]
    if not able:
        raise NoSoundDevice(f"There is no sound {way}. Connect one. To play without sound, use --audio none.")
    if not (named := [device for device in able if name.casefold() in device.name.casefold()]):
        raise NoSoundDevice(f"No sound {way} is named '{name}'. Choose from: {', '.join(each.name for each in able)}.")
    device = max(named, key=lambda each: (each.name.casefold() == name.casefold(), getattr(each, f"is_default_{way}")))
    if channel > (most := getattr(device, f"{way}s")):
        raise NoSoundDevice(f"{device.name} has no {way} {channel}. Set audio.{way}s to channels from 1 to {most}.")
    return device


def _start(
    backend: str, settings: AudioSettings, has_input: bool, numbers: tuple[int, int] | None = None
) -> pyo.Server | None:
    with _hushed():
        server = _spare.pop(backend, None) or pyo.Server(audio=backend, jackname="flexor", verbosity=0)
        server.setServer()
        server.deactivateMidi()
        server.setSamplingRate(settings.rate)
        server.setBufferSize(settings.block)
        server.setNchnls(max(settings.outputs))
        server.setIchnls(max(settings.inputs))
        server.setDuplex(int(has_input))
        if numbers:
            server.setInputDevice(numbers[0])
            server.setOutputDevice(numbers[1])
        if server.boot().getIsBooted() and server.start().getIsStarted():
            return server
        _close(server)
    _spare[backend] = server
    return None


def _close(server: pyo.Server) -> None:
    if server.getIsStarted():
        if server._audio == "portaudio":
            _rest_callback(server)
        server.stop()
    if server.getIsBooted():
        server.shutdown()


def _rest_callback(server: pyo.Server) -> None:
    """PortAudio cancels its thread to stop. Caught waiting for the GIL, rather than asleep, it would hang Python."""
    resting = threading.Event()

    def rest() -> None:
        resting.set()
        time.sleep(REST_SECONDS)

    server.setCallback(rest)
    resting.wait(REST_SECONDS)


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
