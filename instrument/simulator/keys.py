"""The keys that move the simulated player. 1 to 5 are a pianist's own numbers for the fingers."""

from typing import NamedTuple

from instrument.labels import FINGERS, LIFT, SPREAD

KEYS = {str(number): label for number, label in enumerate((*FINGERS, SPREAD, LIFT), 1)}


class Press(NamedTuple):
    """A finger taps. A pose is held until it is pressed again."""

    label: str


def move_for_key(key: str) -> Press | None:
    return Press(KEYS[key]) if key in KEYS else None
