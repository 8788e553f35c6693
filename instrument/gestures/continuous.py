"""A gesture that is a value, moving between the targets of its labels."""

from collections.abc import Sequence

import numpy as np

from instrument.errors import FlexorError
from instrument.features.clock import Window
from instrument.gestures.gesture import Arrays, Decision, Fitted, Lesson
from instrument.gestures.held import Steps, evenly, feature_at, find_examples, fit_model, layout_of, predictor, quoted
from instrument.gestures.holds import Phase
from instrument.gestures.response import response_of
from instrument.gestures.settings import ContinuousSettings
from instrument.labels import REST
from instrument.takes.take import Array, Layout

EXAMPLES_A_LABEL = 500
ONSET_ARRIVES = 0.65  # the share of the way to a pose at which an onset is taught the pose's full value


def fit(settings: ContinuousSettings, lesson: Lesson) -> Fitted:
    taught, calibration, remarks = find_examples(settings, lesson)
    targets = {label: value for label, value in settings.targets.items() if label in taught}
    missing = [label for label in settings.targets if label not in taught]
    if len(set(targets.values())) < 2:
        raise FlexorError(f"It needs two poses to move between. Record a few seconds of {quoted(missing)}.")
    if missing:
        remarks.append(f"It has no example of {quoted(missing)}. Record a few seconds of each.")

    low, high = min(targets.values()), max(targets.values())
    shares = {label: (value - low) / (high - low) for label, value in targets.items()}
    rows, answers = [], []
    for label, share in shares.items():
        parts = [_examples(settings, take, shares.get(REST, share), share) for take in taught[label]]
        rows.append(evenly([part for part, _ in parts], EXAMPLES_A_LABEL))
        answers.append(evenly([part for _, part in parts], EXAMPLES_A_LABEL))
    arrays = {**calibration, **fit_model(settings, np.vstack(rows), np.hstack(answers)), "range": np.array([low, high])}
    top, layout = max(targets, key=targets.__getitem__), layout_of(lesson)
    moves = [take for label in targets if shares[label] != shares.get(REST) for take in taught[label]]
    response = response_of((take, output_of(settings, arrays, take)) for take in moves)
    arrays |= {name: np.array(time) for name, time in response._asdict().items()}
    return Fitted((top,), layout, arrays, tuple(remarks))


def output_of(settings: ContinuousSettings, arrays: Arrays, take: Steps) -> Array:
    """From 0 to 1, one step at a time as in play, at the lesson's own sensitivity."""
    predict = predictor(settings, arrays)
    return np.array([predict(row).item() for row in take.rows]).clip(0, 1)


def _examples(settings: ContinuousSettings, take: Steps, start: float, target: float) -> tuple[Array, Array]:
    """Rows and their answers. An onset's answers run ahead of the arm, which is what quickens the attack."""
    held = take.phases == Phase.HELD
    chosen = held | (take.phases == Phase.ONSET) if settings.examples == "onset" else held
    arrived = np.where(held, 1, np.minimum(take.progress / ONSET_ARRIVES, 1))
    return take.rows[chosen], start + (target - start) * arrived[chosen]


class Continuous:
    def __init__(self, settings: ContinuousSettings, fitted: Fitted, layout: Layout) -> None:
        self._feature = feature_at(settings.sensitivity / 100, settings, fitted.arrays, layout)
        self._predict = predictor(settings, fitted.arrays)
        (self._label,) = fitted.labels
        self._low, self._high = fitted.arrays["range"].tolist()

    def step(self, window: Window) -> Sequence[Decision]:
        value = self._low + (self._high - self._low) * self._predict(self._feature(window)).item()
        return ((self._label, min(self._high, max(self._low, value))),)
