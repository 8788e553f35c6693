"""A DTW gesture's section of a preset."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from instrument.labels import FINGERS
from instrument.section import Label, Section
from instrument.takes.take import EMG


class DtwSettings(Section):
    model: Literal["dtw"]
    labels: tuple[Label, ...] = Field(FINGERS, min_length=1, max_length=16)
    imu: bool = Field(True, description="Also listen for the jolt of the landing, where the lesson has it")

    @property
    def stream(self) -> str:
        return EMG

    def wanted(self, available: Sequence[str]) -> list[str]:
        """Every label that is not one of its own teaches it what to ignore."""
        return list(available)
