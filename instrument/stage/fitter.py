"""Fitting in a process of its own, so that the sound never stops for it."""

from collections.abc import Sequence
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path

from instrument.core.actions import Cue, Note
from instrument.fitting.learn import learn
from instrument.fitting.sync import poses_owed, refitted
from instrument.preset.schema import Preset
from instrument.stage.choice import Choice
from instrument.stage.link import give_way
from instrument.takes.profile import Profile
from instrument.takes.sync import Sync
from instrument.takes.take import Take


def fit(
    front: Connection,
    presets: Sequence[Preset],
    folder: Path | None,
    profile: Path,
    take: Take | None,
    sync: Sync | None,
) -> None:
    """`folder` holds the takes of a new sync, and `sync` is the one in force."""
    give_way()
    learned = learn(presets, lesson := Profile(profile), folder, take, on_progress=front.send)
    programs = [refitted(each, lesson, poses_owed(each, sync)) for each in learned.programs]
    front.send(learned._replace(programs=programs))


def reload(front: Connection, choice: Choice, profile: Path, take: Take | None, sync: Sync | None) -> None:
    """New patches are tried here first, so that one that raises or crashes never reaches the engine."""
    from instrument.sound.offline import render_sound

    presets = choice.presets()
    for preset in presets:
        if preset.patching.folders or any(use.file or use.input_files for use in preset.uses.values()):
            notes = [Note(0, name, 60, velocity) for velocity in (0.6, 0) for name in preset.uses]
            with closing(render_sound([Cue(0, 0), *notes], [preset.patching], seconds=0.5)) as chunks:
                next(chunks)
    fit(front, presets, None, profile, take, sync)
