"""Finds and opens presets."""

from collections.abc import Mapping
from pathlib import Path

from instrument.errors import FlexorError
from instrument.folders import PRESETS, data_folder
from instrument.preset.document import parse_document, read_text
from instrument.preset.parameter import PatchInfo
from instrument.preset.schema import Origin, Preset
from instrument.section import choices


def built_in_presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}


def own_presets_folder() -> Path:
    return data_folder() / "presets"


def named_presets() -> dict[str, Path]:
    """The built-in ones, then the user's own, which never take a built-in name."""
    built_in, own = built_in_presets(), sorted(own_presets_folder().glob("[!.]*.toml"))
    return built_in | {path.stem.lower(): path for path in own if path.stem.lower() not in built_in}


def find_preset(name: str | Path) -> Path:
    """A built-in preset's name, the path of a file, or the name of one of the user's own."""
    named, key = named_presets(), str(name).lower()
    for path in (built_in_presets().get(key), Path(name), named.get(key)):
        if path and path.is_file():
            return path
    raise FlexorError(f"There is no preset {str(name)!r}. {choices(name, named)} Or give a TOML file's path.")


def read_preset(name: str | Path, patches: Mapping[str, PatchInfo]) -> Preset:
    path = find_preset(name)
    text = read_text(path)
    preset = parse_document(text, str(path), Preset, patches).read_from(Origin(path.resolve(), text))
    return preset if preset.name else preset.model_copy(update={"name": path.stem})
