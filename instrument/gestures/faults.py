"""Faults of a recording that no model can make up for."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from instrument.gestures.gesture import Lesson
from instrument.labels import REST
from instrument.takes.take import EMG, FULL_SCALE, Array, Take

BLOCK_SECONDS = 0.25
SHORTEST_SECONDS = 1.0  # less proves nothing
DEAD_COUNTS = 0.3  # a standard deviation; a working electrode on a resting arm gives 0.8 or more
SATURATED_SHARE = 0.25  # of readings; a hard fist reaches 0.09
# A still arm stays below 6 counts.
STIRRING_COUNTS, STIRRING_OVER_QUIET, TENSE_COUNTS = 6.0, 2.0, 10.0


def block_levels(take: Take) -> Array:
    """The MAV of each channel in each quarter of a second, as (blocks, channels)."""
    emg, rows = take.streams[EMG].values, take.layout.rows(BLOCK_SECONDS)
    return np.abs(emg[: len(emg) // rows * rows]).reshape(-1, rows, emg.shape[1]).mean(1)


def on_electrodes(takes: Iterable[Take], where: str) -> list[str]:
    """Each remark names the first take that shows the fault."""
    dead: dict[int, str] = {}
    saturated: dict[int, str] = {}
    for take in _telling(takes):
        emg = take.streams[EMG].values
        for channel in np.flatnonzero(is_full := _is_saturated(emg)).tolist():
            saturated.setdefault(channel + 1, take.name)
        for channel in np.flatnonzero(_is_dead(emg) & ~is_full).tolist():
            dead.setdefault(channel + 1, take.name)
    faults = (
        (dead, "no signal", "Clean the band, seat it snugly on bare skin"),
        (saturated, "a saturated signal", "Seat the band snugly on bare skin, away from chargers"),
    )
    return [
        f"There is {fault} from electrode{'s' * (len(found) > 1)} {', '.join(map(str, sorted(found)))} in {where} "
        f"(see {next(iter(found.values()))}). {remedy}, and record again."
        for found, fault, remedy in faults
        if found
    ]


def on_lesson(lesson: Lesson, where: str) -> list[str]:
    labels = sorted(lesson, key=lambda label: (label != REST, label))  # so that all gestures name the same take
    remarks = on_electrodes((take for label in labels for take in lesson[label]), where)
    if restless := [take.name for take in _telling(lesson.get(REST, ())) if _is_restless(take)]:
        remarks.append(
            f"The arm was not still in the '{REST}' of {where} ({', '.join(restless)}). "
            "Record it again in place of that, with the arm supported and the hand loose."
        )
    return remarks


def _is_dead(emg: Array) -> NDArray[np.bool_]:
    return emg.std(0) < DEAD_COUNTS


def _is_saturated(emg: Array) -> NDArray[np.bool_]:
    return (np.abs(emg) >= FULL_SCALE - 1).mean(0) > SATURATED_SHARE


def _is_restless(take: Take) -> bool:
    emg = take.streams[EMG].values
    quiet, loud = np.percentile((block_levels(take) * ~_is_saturated(emg)).mean(1), [20, 90])
    return bool(quiet > TENSE_COUNTS or loud > max(STIRRING_COUNTS, STIRRING_OVER_QUIET * quiet))


def _telling(takes: Iterable[Take]) -> list[Take]:
    raw = (take for take in takes if EMG in take.streams and not take.layout.rectified)
    return [take for take in raw if take.seconds >= SHORTEST_SECONDS]
