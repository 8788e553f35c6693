"""What the stage's processes tell each other."""

from collections.abc import Sequence
from typing import NamedTuple

from instrument.errors import FlexorError


class Readings(NamedTuple):
    """From the source to the engine."""

    readings: Sequence[tuple[str, Sequence[float]]]


class Ended(NamedTuple):
    """The source has no more to give."""


class Ready(NamedTuple):
    what: str


class Failed(NamedTuple):
    """A process could not start, or cannot go on."""

    error: FlexorError
