"""Fitting in a process of its own, so that the sound never stops for it."""

import os
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from instrument.core.program import Program
from instrument.preset.schema import Preset


class Learned(NamedTuple):
    programs: Sequence[Program]


class Learning(NamedTuple):
    done: int
    total: int


def learn(front: Connection, presets: Sequence[Preset], folder: Path) -> None:
    from instrument.fitting.fit import fit_preset
    from instrument.takes.profile import Profile

    if hasattr(os, "nice"):
        os.nice(15)
    profile, programs = Profile(folder), list[Program]()
    for preset in presets:
        front.send(Learning(len(programs), len(presets)))
        programs.append(fit_preset(preset, profile))
    front.send(Learned(programs))
