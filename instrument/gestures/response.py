"""Attack and release times: how long an output takes to follow the arm."""

from collections.abc import Iterable
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from instrument.gestures.held import Steps
from instrument.gestures.holds import Phase
from instrument.takes.take import Array

ARRIVED = 0.9  # of the output's way between its resting value and its held value
STILL = 0.02  # of the arm's way, within which it has not begun to move


class Response(NamedTuple):
    """NaN where there is no onset, or no release, to measure."""

    attack_ms: float
    release_ms: float


def response_of(examples: Iterable[tuple[Steps, Array]]) -> Response:
    """The medians over every hold. Each example is a take, and an output at each of its steps."""
    attacks, releases = list[float](), list[float]()
    for take, curve in examples:
        rises, falls = _steps_to_follow(take, curve)
        attacks += [1000 * steps / take.step_rate for steps in rises]
        releases += [1000 * steps / take.step_rate for steps in falls]
    return Response(*(float(np.median(times)) if times else nan for times in (attacks, releases)))


def _steps_to_follow(take: Steps, curve: Array) -> tuple[list[int], list[int]]:
    rises, falls, is_resting = list[int](), list[int](), take.phases == Phase.REST
    if not is_resting.any():
        return rises, falls
    resting = np.median(curve[is_resting])
    holds = np.flatnonzero(np.diff(~is_resting, prepend=False, append=False)).reshape(-1, 2)
    for (start, stop), following in zip(holds, [*holds[:, 0], len(curve)][1:], strict=True):
        held = start + np.flatnonzero(take.phases[start:stop] == Phase.HELD)
        if not (way := np.median(curve[held]) - resting):
            continue
        if start > 0:
            rises += _steps_until((curve[_began(take.progress, start) : stop] - resting) / way >= ARRIVED)
        if stop < len(curve):
            leaving = _began(1 - take.progress, held[-1] + 1)
            falls += _steps_until((curve[leaving:following] - resting) / way <= 1 - ARRIVED)
    return rises, falls


def _began(progress: Array, step: int) -> int:
    """Back from a step within a movement to its foot."""
    while step > 0 and progress[step] > STILL and progress[step - 1] < progress[step]:
        step -= 1
    return step


def _steps_until(has_arrived: NDArray[np.bool_]) -> list[int]:
    return np.flatnonzero(has_arrived)[:1].tolist()
