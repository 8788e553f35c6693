"""What the commands share: arguments, remarks and progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from instrument.core.program import Program
    from instrument.machine.settings import Settings
    from instrument.preset.schema import Preset
    from instrument.takes.profile import Profile
    from instrument.takes.take import Take


class Audio(StrEnum):
    AUTO = "auto"
    JACK = "jack"
    PORTAUDIO = "portaudio"
    NONE = "none"


PresetName = Annotated[
    str, Argument(metavar="PRESET", help="A built-in preset's name, or a preset's or set list's file.")
]
ProfileFolder = Annotated[Path, Option(metavar="DIR", help="The player's takes, in a folder for each label.")]
SyncFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Takes of rest, fist and spread, made since the band was put on again.")
]
SourceWords = Annotated[
    str, Option(metavar="KIND", help="dongle[:BAND], bluetooth[:BAND], osc:[HOST:]PORT, replay:TAKE or simulator.")
]
PatchFolders = Annotated[
    list[Path] | None,
    Option("--patches", metavar="DIR", help="A folder of more patches, which run as programs."),
]
AudioChoice = Annotated[Audio | None, Option(case_sensitive=False, help="auto tries JACK, then PortAudio.")]


def remark(remarks: Iterable[str]) -> None:
    for text in dict.fromkeys(remarks):
        print(f"flexor: {text}", file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: float | None = None) -> Iterator[Callable[[float], object]]:
    """Yields a function that hears how much is done. Without a terminal nothing is shown."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bars:
        bar = bars.add_task(escape(title), total=total)
        yield lambda done: bars.update(bar, completed=done)


def open_preset(name: str) -> "Preset":
    from instrument.preset.files import read_preset
    from instrument.sound.library import patch_infos

    return read_preset(name, patch_infos())


def open_presets(name: str, folders: Sequence[Path] | None = None) -> list["Preset"]:
    from instrument.preset.setlist import read_presets
    from instrument.sound.library import patch_infos

    folders = [folder.resolve() for folder in folders or ()]
    return [preset.finding_patches_in(folders) for preset in read_presets(name, patch_infos(folders))]


def machine_settings(*, audio: Audio | None = None, **ports: str | None) -> "Settings":
    """The machine's own, overridden by the options that were given, such as `midi_out`."""
    from instrument.machine.store import checked_settings, read_settings

    settings = read_settings().model_dump(exclude_unset=True, by_alias=True)
    for key, value in {"audio_backend": audio and audio.value, **ports}.items():
        if value is not None:
            table, name = key.split("_")
            settings.setdefault(table, {})[{"in": "input", "out": "output"}.get(name, name)] = value
    return checked_settings(settings)


def learn(
    presets: Sequence["Preset"], profile: "Profile", sync: Path | None = None, take: "Take | None" = None
) -> list["Program"]:
    """Ready to play the take, if one is given, under its own sync unless a folder holds another."""
    from instrument.fitting.fit import fit_preset
    from instrument.fitting.sync import find_sync, sync_poses, synced
    from instrument.gestures.faults import on_electrodes
    from instrument.takes.profile import Profile
    from instrument.takes.take import EMG

    if sync:
        now = sync_poses(Profile(sync))
        found = find_sync(sync_poses(profile), now)
        remark([*(text for takes in now.values() for each in takes for text in each.remarks), *found.remarks])
    if take and any(settings.stream == EMG for preset in presets for settings in preset.gestures.values()):
        remark(on_electrodes([take], "the take"))
    programs = []
    with progress("Learning the gestures"):
        for preset in presets:
            program = fit_preset(preset.suited_to(take) if take else preset, profile)
            programs.append(
                synced(program, profile, now, found) if sync else replace(program, sync=take.sync if take else None)
            )
    remark(text for program in programs for text in program.remarks)
    return programs
