"""Takes laid end to end, step by step, so that any stretch can be cut out of them."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from instrument.features.clock import trailing, windows
from instrument.features.strike import StrikeFrame
from instrument.takes.take import Array, Layout, Take

Steps: TypeAlias = NDArray[np.intp]
BATCH = 1024


class Track(NamedTuple):
    emg: Array  # (steps, rows, channels): the rows that each step brings
    motion: Array  # (steps, 6), without gravity

    @property
    def amplitudes(self) -> Array:
        return np.abs(self.emg).mean(1)


def track_of(takes: Sequence[Take], *, imu: bool) -> Track:
    return joined([_track(take, imu) for take in takes])


def joined(tracks: Sequence[Track]) -> Track:
    return Track(*(np.concatenate(parts) for parts in zip(*tracks, strict=True)))


def _track(take: Take, imu: bool) -> Track:
    from scipy.ndimage import uniform_filter1d

    layout, every = take.layout, windows(take)
    motion = every.motion[:, -1] * imu
    if len(started := np.flatnonzero(motion[:, :3].any(1))):
        motion[: started[0]] = motion[started[0]]
        motion[:, :3] -= uniform_filter1d(motion[:, :3], layout.steps(2), axis=0)
    return Track(every.emg[:, -int(np.ceil(layout.rate / layout.step_rate)) :].copy(), motion)


def frames_at(track: Track, steps: Steps, frame: StrikeFrame, layout: Layout) -> Array:
    """The frames that playing the track would give at those steps."""
    ends = np.ceil(np.arange(1, len(track.emg) + 1) * layout.rate / layout.step_rate - 1e-6).astype(int)
    # Where a step is no whole number of rows, some steps bring one fewer.
    brought = np.arange(track.emg.shape[1])[::-1] < np.diff(ends, prepend=0)[:, None]
    emg, motion = trailing(track.emg[brought], frame.rows), trailing(track.motion, frame.steps)
    batches = np.array_split(steps, 1 + len(steps) // BATCH)
    return np.vstack([frame(emg[ends[batch] - 1], motion[batch]) for batch in batches])
