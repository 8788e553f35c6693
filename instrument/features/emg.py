"""Features of muscle activity. Each reads EMG of shape (..., rows, channels), with the newest row last."""

import numpy as np

from instrument.takes.take import FULL_SCALE, Array, Layout

NOISE_COUNTS = 0.5  # below the noise of a resting arm; it keeps the logarithm of a dead channel finite
PATTERN_SECONDS = 0.25
CHANGE = 0.35  # about three times the deviation that noise gives a held pose's pattern
GATE_SECONDS, GATE_LEVEL = 0.1, 2.0


def mean_absolute(emg: Array, rows: int) -> Array:
    """The MAV of each channel's last rows, in counts."""
    return np.abs(emg[..., -rows:, :]).mean(-2)


def log_envelope(emg: Array, rows: int) -> Array:
    return np.log(mean_absolute(emg, rows) + NOISE_COUNTS)


class Pattern:
    """The log MAV of each channel, and of its difference and sum with its own last reading and with its neighbour.

    The first two follow the spectrum, and the others tell one muscle under two electrodes from two muscles. The
    result is five rings of one value for each electrode, so a turned band shifts them all alike.
    """

    def __init__(self, layout: Layout) -> None:
        now, before = np.split(np.eye(2 * layout.channels, dtype=np.float32), 2, axis=1)
        beside = np.roll(now, 1, axis=1)
        self._filters = np.hstack([now, now - before, now + before, now - beside, now + beside])
        self._rows = layout.rows(PATTERN_SECONDS)
        self._average = np.full(self._rows, 1 / self._rows, np.float32)

    def __call__(self, emg: Array) -> Array:
        pairs = np.concatenate([emg[..., -self._rows :, :], emg[..., -self._rows - 1 : -1, :]], axis=-1)
        return np.log(self._average @ np.abs(pairs @ self._filters) + NOISE_COUNTS)


class GatedMav:
    """The paper's feature, from 0 to 100: each channel's mean since its gate opened, and 0 while that is closed."""

    def __init__(self, layout: Layout) -> None:
        self._gate_rows, self._step_rows = layout.rows(GATE_SECONDS), layout.rows(1 / layout.step_rate)
        self._sums: Array = np.zeros(layout.channels, np.float32)
        self._steps: Array = np.zeros(layout.channels, np.float32)

    def __call__(self, emg: Array) -> Array:
        """Leading axes are steps, in order."""
        if emg.ndim > 2:
            return np.array([self(step) for step in emg], np.float32).reshape(*emg.shape[:-2], emg.shape[-1])
        is_open = mean_absolute(emg, self._gate_rows) >= GATE_LEVEL * FULL_SCALE / 100
        self._sums = (self._sums + mean_absolute(emg, self._step_rows)) * is_open
        self._steps = (self._steps + 1) * is_open
        return self._sums / np.maximum(self._steps, 1) * (100 / FULL_SCALE)


class Steadied:
    """The mean of a pattern since it last changed: as quick as the pattern for a new pose, and surer of a held one."""

    def __init__(self, most_steps: int) -> None:
        self._most_steps = most_steps
        self._mean: Array = np.zeros(1, np.float32)
        self._steps = 0

    def __call__(self, row: Array) -> Array:
        change = row - self._mean
        is_new = change.dot(change) > CHANGE**2 * len(row)
        self._steps = 1 if is_new else min(self._steps + 1, self._most_steps)
        self._mean = self._mean + change / self._steps
        return self._mean
