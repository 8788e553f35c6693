"""What a preset may know about a patch. It needs no pyo, so presets are checked without a sound server."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    low: float
    high: float
    default: float
    unit: str
    about: str

    @property
    def span(self) -> str:
        return f"{self.low:g} to {self.high:g} {self.unit}".strip()


@dataclass(frozen=True)
class PatchInfo:
    about: str
    parameters: Mapping[str, Parameter]
    plays_notes: bool
    takes_input: bool


@dataclass(frozen=True)
class PatchUse:
    """One patch in a preset."""

    patch: str  # the name of its file
    inputs: tuple[str, ...]  # the uses whose sound it takes; they come earlier in the preset's order
    values: Mapping[str, float]  # parameters that do not start at their default
