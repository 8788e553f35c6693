"""Fitting in a process of its own, so that the sound never stops for it."""

from collections.abc import Sequence
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path

from instrument.core.actions import Cue, Note
from instrument.fitting.learn import learn
from instrument.preset.schema import Preset
from instrument.stage.choice import Choice
from instrument.stage.link import give_way
from instrument.takes.profile import Profile
from instrument.takes.take import Take


def fit(front: Connection, presets: Sequence[Preset], profile: Path, sync: Path | None, take: Take | None) -> None:
    give_way()
    front.send(learn(presets, Profile(profile), sync, take, on_progress=front.send))


def reload(front: Connection, choice: Choice, profile: Path, take: Take | None) -> None:
    """New patches are tried here first, so that one that raises or crashes never reaches the engine."""
    from instrument.sound.offline import render_sound

    presets = choice.presets()
    for preset in presets:
        if preset.patching.folders or any(use.file or use.input_files for use in preset.uses.values()):
            notes = [Note(0, name, 60, velocity) for velocity in (0.6, 0) for name in preset.uses]
            with closing(render_sound([Cue(0, 0), *notes], [preset.patching], seconds=0.5)) as chunks:
                next(chunks)
    fit(front, presets, profile, None, take)
