"""Finds and opens presets."""

from collections.abc import Mapping
from pathlib import Path

from instrument.errors import FlexorError
from instrument.folders import PRESETS
from instrument.preset.document import read_document
from instrument.preset.parameter import PatchInfo
from instrument.preset.schema import Preset
from instrument.section import choices


def built_in_presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}


def find_preset(name: str | Path) -> Path:
    """A built-in preset's name, or the path of a file."""
    built_in = built_in_presets()
    if (path := built_in.get(str(name).lower(), Path(name))).is_file():
        return path
    raise FlexorError(f"There is no preset {str(name)!r}. {choices(name, built_in)} Or give a TOML file's path.")


def read_preset(name: str | Path, patches: Mapping[str, PatchInfo]) -> Preset:
    path = find_preset(name)
    preset = read_document(path, Preset, patches)
    return preset if preset.name else preset.model_copy(update={"name": path.stem})
