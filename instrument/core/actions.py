"""What the core asks of the outputs. Every action carries the sample time of the step that caused it."""

from typing import NamedTuple, Protocol, TypeAlias


class Event(NamedTuple):
    """A gesture's decision: a fire or release, a new state, or a continuous value."""

    seconds: float
    gesture: str
    label: str
    value: float


class Note(NamedTuple):
    """A note starts, with a velocity above 0 and up to 1, or ends, with a velocity of 0."""

    seconds: float
    target: str  # a patch, or MIDI
    pitch: int  # MIDI number
    velocity: float


class Change(NamedTuple):
    """A patch parameter moves to a value in its own unit."""

    seconds: float
    patch: str
    parameter: str
    value: float


class Control(NamedTuple):
    """A MIDI controller moves to a value from 0 to 1."""

    seconds: float
    number: int
    value: float


Action: TypeAlias = Event | Note | Change | Control


class Output(Protocol):
    def send(self, action: Action) -> None:
        """Carry out the action, or ignore it where it is meant for another output."""
