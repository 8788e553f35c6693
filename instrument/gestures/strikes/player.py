"""A gesture that fires once as a finger lands, and releases as it lifts."""

from collections import deque
from collections.abc import Sequence
from math import exp

import numpy as np

from instrument.features.clock import Window
from instrument.features.strike import StrikeFrame
from instrument.gestures.gesture import Decision, Fitted
from instrument.gestures.models.networks import network_outputs
from instrument.gestures.strikes.dtw import StreamingDtw
from instrument.gestures.strikes.settings import DtwSettings
from instrument.gestures.strikes.touch import Touch
from instrument.takes.take import Array, Layout

SURE = 0.65  # of a landing, over two steps
CLOSEST_SECONDS = 0.09
WARM_UP_SECONDS = 0.15
LIFTED_SECONDS = 0.03
# Each fire draws its template this far towards it, but never all the way from the lesson.
FOLLOWING, FURTHEST = 0.06, 0.9


class Strikes:
    """A decision's value is its velocity, and 0 for a release."""

    def __init__(self, settings: DtwSettings, fitted: Fitted, layout: Layout) -> None:
        arrays = fitted.arrays
        self._labels, self._frame = fitted.labels, StrikeFrame(layout, imu=bool(arrays["imu"]))
        self._whitener, self._taught = arrays["whitener"], arrays["templates"]
        self._templates = self._taught.copy()
        self._dtw, self._phases, self._touch = StreamingDtw(self._templates), network_outputs(arrays), Touch(arrays)
        self._recent: deque[Array] = deque(maxlen=self._taught.shape[1])
        self._closest, self._lifted_steps = layout.steps(CLOSEST_SECONDS), layout.steps(LIFTED_SECONDS)
        self._wait, self._landed = layout.steps(WARM_UP_SECONDS), 0.0
        self._down: dict[int, int] = {}  # for each finger that is down, the steps for which it has seemed lifted

    def step(self, window: Window) -> Sequence[Decision]:
        frame = self._frame(window.emg, window.motion)
        self._recent.append(point := frame.dot(self._whitener))
        distances = self._dtw.step(point)
        nothing, falling, landed = self._phases(frame).tolist()
        before, self._landed = self._landed, 1 / (1 + exp(min(nothing - landed, 30)) + exp(min(falling - landed, 30)))
        decisions = self._releases(frame) if self._down else []
        self._wait -= 1
        if self._wait <= 0 and before + self._landed > 2 * SURE:
            decisions += self._fire(int(distances.argmin()), frame)
        return decisions

    def _fire(self, finger: int, frame: Array) -> list[Decision]:
        label = self._labels[finger]
        again = [(label, 0.0)] if finger in self._down else []
        self._wait, self._down[finger] = self._closest, -self._lifted_steps
        aim = self._taught[finger] + FURTHEST * (np.array(self._recent) - self._taught[finger])
        self._templates[finger] += FOLLOWING * (aim - self._templates[finger])
        self._dtw.retune(self._templates)
        return [*again, (label, self._touch.velocity(finger, self._frame.envelopes(frame)))]

    def _releases(self, frame: Array) -> list[Decision]:
        envelopes, releases = self._frame.envelopes(frame), []
        for finger, steps in list(self._down.items()):
            self._down[finger] = min(steps + 1, 0) if self._touch.is_down(finger, envelopes) else steps + 1
            if self._down[finger] >= self._lifted_steps:
                del self._down[finger]
                releases.append((self._labels[finger], 0.0))
        return releases
