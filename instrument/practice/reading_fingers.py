"""Which finger struck, when and how hard: from a take's own events, or by playing the take through the core."""

import csv
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from instrument.core.actions import Event
from instrument.errors import FlexorError
from instrument.labels import FINGERS
from instrument.takes.files import TakeFiles
from instrument.takes.take import Array, Take


class Strikes(NamedTuple):
    seconds: Array
    fingers: NDArray[np.str_]
    force: Array  # the gesture's velocity, from 0 to 1


def times_as_heard(take: Take, seconds: Array) -> Array:
    """A band's clock drifts against a sound card's, so beside a microphone's sound, times are those of arrival."""
    if take.arrivals is None:
        return seconds
    return np.interp(seconds * take.layout.rate, np.arange(len(take.arrivals)), take.arrivals)


def strikes_of(events: Iterable[Event], take: Take) -> Strikes | None:
    if not (fired := sorted(each for each in events if each.label in FINGERS and each.value > 0)):
        return None
    seconds, _, fingers, force = map(np.array, zip(*fired, strict=True))
    return Strikes(times_as_heard(take, seconds), fingers, force)


def recorded_strikes(files: TakeFiles, take: Take) -> Strikes | None:
    if not (path := files.get("events")):
        return None
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    separator = next((each for each in ";\t" if lines and each in lines[0]), ",")
    events = []
    for number, line in enumerate(lines[1:], 2):
        try:
            if any(finger in line for finger in FINGERS):
                seconds, gesture, label, value = next(csv.reader([line], delimiter=separator))
                events.append(Event(_number(seconds), gesture, label, _number(value)))
        except (ValueError, csv.Error):
            if number < len(lines):  # a last line may have been cut short
                raise FlexorError(
                    f"{path}, line {number}: expected {','.join(Event._fields)}. Correct or delete it."
                ) from None
    return strikes_of(events, take)


def _number(cell: str) -> float:
    if not np.isfinite(number := float(cell.replace(",", "."))):
        raise ValueError
    return number
