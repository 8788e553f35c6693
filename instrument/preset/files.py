"""Finds and opens presets."""

from collections.abc import Mapping
from pathlib import Path

from instrument.errors import FlexorError
from instrument.folders import PRESETS, data_folder
from instrument.preset.document import is_sound_file, parse_document, read_text
from instrument.preset.parameter import PatchInfo
from instrument.preset.paths import beside
from instrument.preset.schema import Origin, PatchSection, Preset
from instrument.section import choices

PIECE = "piece.toml"  # the set list that makes a folder a piece


def built_in_presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}


def own_presets_folder() -> Path:
    return data_folder() / "presets"


def named_presets() -> dict[str, Path]:
    """The built-in ones, then the user's own, which never take a built-in name."""
    built_in, own = built_in_presets(), sorted(own_presets_folder().glob("[!.]*.toml"))
    return built_in | {path.stem.lower(): path for path in own if path.stem.lower() not in built_in}


def find_preset(name: str | Path) -> Path:
    """A built-in preset's name, the path of a file or of a piece's folder, or the name of one of the user's own."""
    named, key, typed = named_presets(), str(name).lower(), beside(Path(), str(name))
    for path in (built_in_presets().get(key), Path(name), typed, beside(typed, PIECE), named.get(key)):
        if path and path.is_file():
            if path.suffix.lower() == ".zip":
                raise FlexorError(f"{path} is zipped. Unzip it, and name the folder.")
            return path
    if typed.is_dir():
        if (inner := beside(typed.resolve(), f"{typed.resolve().name}/{PIECE}")).is_file():  # as Windows unzips
            return inner
        raise FlexorError(f"The folder {typed} has no {PIECE}, so it is no piece. Name a preset's file.")
    raise FlexorError(f"There is no preset {str(name)!r}. {choices(name, named)} Or give a TOML file's path.")


def piece_of(path: Path) -> Path | None:
    """The folder of the piece that holds a file, at its top or one folder down."""
    folders = (path.parent, path.resolve().parent.parent)
    return next((folder for folder in folders if beside(folder, PIECE).is_file()), None)


def read_preset(name: str | Path, patches: Mapping[str, PatchInfo]) -> Preset:
    path = find_preset(name)
    text, folder = read_text(path), path.resolve().parent
    preset = parse_document(text, str(path), Preset, patches).read_from(Origin(path.resolve(), text))
    sections = {name: _with_sounds_found(section, folder) for name, section in preset.patches.items()}
    return preset.model_copy(update={"name": preset.name or path.stem, "patches": sections})


def _with_sounds_found(section: PatchSection, folder: Path) -> PatchSection:
    inputs = tuple(str(beside(folder, each)) if is_sound_file(each) else each for each in section.input)
    return section.model_copy(update={"input": inputs, "file": section.file and str(beside(folder, section.file))})
