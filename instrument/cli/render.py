"""`flexor render`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from instrument.cli.common import (
    PatchFolders,
    PresetName,
    ProfileFolder,
    SyncFolder,
    learn,
    open_presets,
    open_profile,
    progress,
)
from instrument.errors import FlexorError


def render(
    preset: PresetName,
    take: Annotated[Path, Argument(metavar="TAKE", help="Any one of the take's files.")],
    profile: ProfileFolder,
    sync: SyncFolder = None,
    patches: PatchFolders = None,
    wav: Annotated[Path | None, Option(metavar="FILE", help="Write the sound.")] = None,
    midi: Annotated[Path | None, Option(metavar="FILE", help="Write a MIDI file.")] = None,
    events: Annotated[Path | None, Option(metavar="FILE", help="Write each gesture's decisions as CSV.")] = None,
) -> None:
    """Play a take through a preset, into files.

    \b
    Example:
      flexor render tabletop takes/emg-1.csv --profile me --wav out.wav --midi out.mid
    """
    from instrument.stage import render as offline
    from instrument.takes.files import read_take

    if not (outputs := [path for path in (wav, midi, events) if path]):
        raise FlexorError("There is nothing to write. Add --wav, --midi or --events, with a file's name.")
    offline.check_outputs(outputs)
    chosen, lesson, played = open_presets(preset, patches), open_profile(profile), read_take(take)
    programs = learn(chosen, lesson, sync, played)
    with progress("Rendering", played.seconds) as on_progress:
        offline.render(programs, played, wav=wav, midi=midi, events=events, on_progress=on_progress)
