"""A gesture that fires once as a finger lands, and releases as it lifts.

DTW says which finger it is, and whether it is a finger at all. A small network says when.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp

from instrument.features.clock import Window
from instrument.features.strike import StrikeFrame
from instrument.gestures.gesture import Decision, Fitted
from instrument.gestures.models.networks import network_outputs
from instrument.gestures.strikes.settings import DtwSettings
from instrument.gestures.strikes.templates import Templates
from instrument.gestures.strikes.touch import Touch
from instrument.takes.take import Array, Layout

SURE, OVER = 0.72, 0.4  # the chance of a landing at which one begins, and at which it is over
SURE_WHILE_HELD = 0.9
# Distances, where a typical tap of the lesson lies at 1. In a run, each tap is blurred by the one before.
LIMIT, LIMIT_IN_A_RUN, CLEAR_MARGIN = 1.8, 3.2, 0.08
CLOSEST_SECONDS, RUN_SECONDS, WARM_UP_SECONDS, LIFTED_SECONDS = 0.08, 0.3, 0.15, 0.03


@dataclass
class Press:
    began: int  # steps
    last_felt: int


class Strikes:
    """A decision's value is its velocity, and 0 for a release."""

    def __init__(self, settings: DtwSettings, fitted: Fitted, layout: Layout) -> None:
        arrays = fitted.arrays
        self.labels, self._frame = fitted.labels, StrikeFrame(layout, imu=bool(arrays["imu"]))
        self.templates, self._phases, self._touch = Templates(arrays, layout), network_outputs(arrays), Touch(arrays)
        self._closest, self._run = layout.steps(CLOSEST_SECONDS), layout.steps(RUN_SECONDS)
        self._lifted_steps, self._gain = layout.steps(LIFTED_SECONDS), settings.sensitivity / 100
        self._chance, self._is_landing = 0.0, False
        # In steps. The windows need a moment to fill.
        self._now, self._landed, self._fired = 0, layout.steps(WARM_UP_SECONDS) - self._closest, -self._run
        self._is_undecided = False
        self._down: dict[int, Press] = {}  # by finger

    def step(self, window: Window) -> Sequence[Decision]:
        emg, motion, _ = window
        frame = self._frame(emg, motion) if self._gain == 1 else self._frame(emg * self._gain, motion * self._gain)
        self._now += 1
        self.templates.step(frame)
        decisions = self._releases(frame) if self._down else []
        if self._lands(frame):
            self._landed, self._is_undecided = self._now, True
        late = self._now - self._landed
        if self._is_undecided:
            decisions += self._decide(late, frame)
        if late == self.templates.latest and self._fired >= self._landed:
            self.templates.follow()
        return decisions

    def distances(self) -> list[float]:
        """Each finger's, as a share of the limit."""
        return (self.templates.distances() / LIMIT).tolist()

    def _lands(self, frame: Array) -> bool:
        nothing, falling, landed = self._phases(frame).tolist()
        before, self._chance = self._chance, 1 / (1 + exp(min(nothing - landed, 30)) + exp(min(falling - landed, 30)))
        chance = (before + self._chance) / 2
        if self._is_landing:
            self._is_landing = chance > OVER
            return False
        self._is_landing = chance > SURE and self._now - self._landed >= self._closest
        return self._is_landing

    def _decide(self, late: int, frame: Array) -> list[Decision]:
        """Where two fingers are close, it waits a few steps: the rebound tells them apart."""
        distances = self.templates.distances(late).tolist()
        nearest, *others = sorted(distances)
        finger, self._is_undecided = distances.index(nearest), late < self.templates.latest
        # Earlier fingers of a run give way to the next. One that has been down for longer is being held.
        passing = [at for at, press in self._down.items() if self._now - press.began < self._run]
        if (
            nearest > (LIMIT_IN_A_RUN if self._now - self._fired < self._run else LIMIT)
            or (self._is_undecided and others and others[0] - nearest < CLEAR_MARGIN)
            or (finger in self._down and finger not in passing and self._chance < SURE_WHILE_HELD)
            or not (velocity := self._touch.velocity(finger, self._frame.envelopes(frame)))
        ):
            return []
        releases = self._lift([at for at in self._down if at in passing or at == finger])
        self._is_undecided, self._fired = False, self._now
        self._down[finger] = Press(self._now, self._now + self._lifted_steps)
        return [*releases, (self.labels[finger], velocity)]

    def _releases(self, frame: Array) -> list[Decision]:
        envelopes = self._frame.envelopes(frame)
        for finger, press in self._down.items():
            if self._touch.is_down(finger, envelopes):
                press.last_felt = max(press.last_felt, self._now)
        return self._lift([at for at, press in self._down.items() if self._now - press.last_felt >= self._lifted_steps])

    def _lift(self, fingers: list[int]) -> list[Decision]:
        for finger in fingers:
            del self._down[finger]
        return [(self.labels[finger], 0.0) for finger in fingers]
