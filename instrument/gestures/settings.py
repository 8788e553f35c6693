"""A gesture's section of a preset."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from instrument.labels import FINGERS

Label = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=64)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DtwSettings(Section):
    model: Literal["dtw"]
    labels: tuple[Label, ...] = Field(FINGERS, min_length=1, max_length=32)
    imu: bool = True
