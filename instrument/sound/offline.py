"""Renders actions to sound, faster than real time and the same each time."""

import ctypes
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from instrument.core.actions import Action
from instrument.preset.parameter import PatchUse
from instrument.sound.rack import Rack
from instrument.sound.server import offline_server

RATE = 48000
BLOCK = 256
CHUNK = 32 * BLOCK
QUIET = 1e-4  # -80 dBFS
QUIET_SECONDS = 2.0  # no shorter than the gap between the slowest echoes
TAIL_SECONDS = 5.6


def render_sound(
    actions: Iterable[Action], uses: Mapping[str, PatchUse], *, seconds: float, folders: Sequence[Path] = ()
) -> Iterator[np.ndarray]:
    """Yield float32 (frames, 2) chunks: at least `seconds` of sound, then its tail. Actions come in time order."""
    with offline_server(RATE, BLOCK) as server:
        rack = Rack(server, uses, folders)
        address = int(server.getOutputAddr(), 16)
        output = np.ctypeslib.as_array((ctypes.c_float * 2 * BLOCK).from_address(address))
        waiting = iter(actions)
        action = next(waiting, None)
        frame = last_heard = 0
        held: list[np.ndarray] = []  # the last chunk heard and the quiet ones since, wanted only if an echo follows
        while frame < (seconds + TAIL_SECONDS) * RATE:
            chunk = np.empty((CHUNK, 2), np.float32)
            for start in range(0, CHUNK, BLOCK):
                while action is not None and action.seconds * RATE < frame + BLOCK / 2:
                    rack.send(action)
                    action = next(waiting, None)
                server.process()
                chunk[start : start + BLOCK] = output
                frame += BLOCK
            if frame - CHUNK < seconds * RATE or np.abs(chunk).max() > QUIET:
                yield from held
                held, last_heard = [], frame
            held.append(chunk)
            if frame - last_heard > QUIET_SECONDS * RATE:
                break
    *rest, last = held[:2]
    yield from rest
    yield last * np.linspace(1, 0, CHUNK, dtype=np.float32)[:, None] ** 2
