"""A set list: presets in the order of a concert."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import Field

from instrument.errors import FlexorError
from instrument.preset.document import read_document, top_keys
from instrument.preset.files import built_in_presets, find_preset, named_presets, read_preset
from instrument.preset.parameter import PatchInfo
from instrument.preset.schema import Preset, Versioned
from instrument.section import Section


class CueSection(Section):
    preset: str = Field(description="A built-in preset's name, or a file beside the set list")
    name: str = Field("", max_length=200, description="By default, the preset's")


class SetList(Versioned):
    cues: tuple[CueSection, ...] = Field(alias="cue", min_length=1, max_length=128)


def read_presets(name: str | Path, patches: Mapping[str, PatchInfo]) -> list[Preset]:
    """Those of a set list, or just the one."""
    path = find_preset(name)
    if "cue" not in top_keys(path):
        return [read_preset(path, patches)]
    presets = []
    for number, cue in enumerate(read_document(path, SetList).cues, 1):
        beside = path.parent / cue.preset
        names = built_in_presets() if beside.is_file() else named_presets()
        try:
            preset = read_preset(names.get(cue.preset.lower(), beside), patches)
        except FlexorError as error:
            raise FlexorError(f"{path}: cue[{number}]: {error}") from None
        presets.append(preset.model_copy(update={"name": cue.name or preset.name}))
    return presets
