"""What a finger's strike looks like in the last fifth of a second."""

from itertools import pairwise

import numpy as np

from instrument.features.emg import NOISE_COUNTS
from instrument.takes.take import Array, Layout

# Edges of spans, in seconds before now.
ENVELOPE_EDGES = (0, 0.02, 0.04, 0.07, 0.10, 0.13, 0.17, 0.22)
LIKENESS_EDGES = (0, 0.04, 0.08, 0.14)
MOTION_TIMES = tuple(0.02 * reading for reading in range(8))
# Beyond these, motion counts by its logarithm: one finger's jolt can be twenty times another's.
JOLT_G, TURNING_DEGREES_A_SECOND = 0.02, 3.0


class StrikeFrame:
    """Each electrode's log envelope, its likeness to its neighbour, and the arm's motion, each at several lags.

    Acceleration enters only by its changes, so posture plays no part.
    """

    def __init__(self, layout: Layout, *, imu: bool) -> None:
        self._imu, self._channels = imu, layout.channels
        self._envelopes, self._likenesses = _averages(ENVELOPE_EDGES, layout), _averages(LIKENESS_EDGES, layout)
        self.rows, self.steps = self._envelopes.shape[1], layout.steps(MOTION_TIMES[-1]) + 1
        self._beside = np.roll(np.eye(layout.channels, dtype=np.float32), 1, axis=1)
        readings = np.eye(self.steps)[[-1 - round(seconds * layout.step_rate) for seconds in MOTION_TIMES]]
        jolts = np.kron(readings[:-1] - readings[1:], np.eye(6)[:3]) / JOLT_G
        turning = np.kron(readings[:-1], np.eye(6)[3:]) / TURNING_DEGREES_A_SECOND
        self._motion = np.vstack([jolts, turning]).T.astype(np.float32)

    def __call__(self, emg: Array, motion: Array) -> Array:
        """From (..., rows, channels) and (..., steps, 6) to (..., features)."""
        flat = (*emg.shape[:-2], -1)
        envelopes = np.log(self._envelopes @ np.abs(emg[..., -self.rows :, :]) + 2 * NOISE_COUNTS)
        recent = emg[..., -self._likenesses.shape[1] :, :]
        powers = self._likenesses @ (recent * recent) + 2 * NOISE_COUNTS
        shared = self._likenesses @ (recent * (recent @ self._beside))
        parts = [envelopes.reshape(flat), (shared / np.sqrt(powers * (powers @ self._beside))).reshape(flat)]
        if self._imu:
            parts.append(np.arcsinh(motion[..., -self.steps :, :].reshape(flat) @ self._motion))
        return np.concatenate(parts, axis=-1)

    def envelopes(self, frames: Array) -> Array:
        """The log envelopes within frames, as (..., spans, channels) with the newest span first."""
        spans = len(self._envelopes)
        return frames[..., : spans * self._channels].reshape(*frames.shape[:-1], spans, self._channels)


def _averages(edges: tuple[float, ...], layout: Layout) -> Array:
    """A matrix that averages the rows of each span."""
    ages = np.arange(layout.rows(edges[-1]))[::-1]
    spans = [(round(new * layout.rate), round(old * layout.rate)) for new, old in pairwise(edges)]
    inside = np.array([(ages >= min(new, ages[0])) & (ages < max(old, new + 1)) for new, old in spans], np.float32)
    return inside / inside.sum(1, keepdims=True)
