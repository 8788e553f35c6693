"""Fitting in a process of its own, so that the sound never stops for it."""

import os
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

from instrument.fitting.learn import learn
from instrument.preset.schema import Preset
from instrument.takes.profile import Profile
from instrument.takes.take import Take


def fit(front: Connection, presets: Sequence[Preset], profile: Path, sync: Path | None, take: Take | None) -> None:
    if hasattr(os, "nice"):
        os.nice(15)
    front.send(learn(presets, Profile(profile), sync, take, on_progress=front.send))
