"""Takes laid end to end, step by step, so that any stretch can be cut out of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from instrument.features.clock import windows
from instrument.takes.take import Array, Take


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
    layout, every = take.layout, windows(take)
    motion = every.motion[:, -1] * imu
    if len(started := np.flatnonzero(motion[:, :3].any(1))):
        motion[: started[0]] = motion[started[0]]
        motion[:, :3] -= uniform_filter1d(motion[:, :3], layout.steps(2), axis=0)
    return Track(every.emg[:, -int(np.ceil(layout.rate / layout.step_rate)) :].copy(), motion)
