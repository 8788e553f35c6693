"""Maps readings back to the reference placement of the band, so that no gesture needs fitting again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from instrument.features.clock import History, trailing
from instrument.features.emg import NOISE_COUNTS
from instrument.features.pitch import pitch_degrees
from instrument.takes.sync import Sync
from instrument.takes.take import EMG, MYO_CHANNELS, ORIENTATION, Array, Layout, Stream, Take

ENVELOPE_SECONDS = 0.1
STIFFNESS = 0.5  # how far the correction resists following the sync poses exactly
MOST_CORRECTION = 2.0  # as a natural logarithm


def sources(rotation: float, reversed: bool, channels: int) -> Array:
    """The channel, with its fraction, that now lies where each one did. Reversal keeps a Myo's logo pod in place."""
    places = np.arange(channels) - rotation
    return channels - 2 - places if reversed else places


def between(places: Array) -> Array:
    """A matrix that reads a ring of values at those places, along the smoothest curve through them."""
    count = len(places)
    angles = 2 * np.pi * (np.arange(count)[:, None] - places)
    return np.cos(angles[..., None] * np.fft.fftfreq(count)).mean(-1)


class Placement:
    """Mixing two electrodes' raw readings would cancel them in part. So each place takes the readings of the
    electrode that is nearest now, scaled to the envelope that it would have had.
    """

    def __init__(self, sync: Sync, layout: Layout) -> None:
        self._sync, self._way = sync, -1 if sync.reversed else 1
        twist = 2 * np.pi * sync.rotation / (layout.channels or MYO_CHANNELS)
        cos, sin = np.cos(twist), np.sin(twist)
        # The IMU's x axis lies along the arm, and z points out of it.
        self._axes = np.diag([self._way, self._way, 1]) @ np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        self._rows = layout.rows(ENVELOPE_SECONDS)
        self._recent, self._average = History(self._rows, layout.channels), np.full(self._rows, 1 / self._rows)
        if layout.channels:
            places = sources(sync.rotation, sync.reversed, layout.channels)
            self._nearest = places.round().astype(int) % layout.channels
            weights, self._offsets = _envelope_map(sync, between(places))
            self._weights = weights - np.eye(layout.channels)[:, self._nearest]

    def reading(self, stream: str, values: Sequence[float]) -> Any:
        """The next reading of a stream."""
        if stream != EMG:
            return self._imu(stream, np.asarray(values))
        if not self._recent.view().size:
            return values
        self._recent.push(values)
        return self._emg(self._recent.view())

    def whole(self, stream: str, values: Array) -> Array:
        return self._emg(trailing(values, self._rows)) if stream == EMG else self._imu(stream, values)

    def _emg(self, recent: Array) -> Array:
        envelopes = np.log(self._average @ np.abs(recent) + NOISE_COUNTS)
        corrections = np.minimum(envelopes @ self._weights + self._offsets, MOST_CORRECTION)
        return recent[..., -1, self._nearest] * np.exp(corrections) / self._sync.gain

    def _imu(self, stream: str, values: Array) -> Array:
        """Of the orientation only the pitch is kept, since no gesture reads more."""
        if stream != ORIENTATION:
            return values @ self._axes
        half = np.radians(np.clip(self._way * pitch_degrees(*values.T) - self._sync.pitch_offset, -90, 90)) / 2
        return np.array([0 * half, np.sin(half), 0 * half, np.cos(half)]).T


def _envelope_map(sync: Sync, turn: Array) -> tuple[Array, Array]:
    """An arm is no cylinder, and skin contact varies. A ridge regression makes up what turning leaves over."""
    if not sync.levels:
        return turn, np.zeros(len(turn))
    levels, shortfalls = np.array(sync.levels), np.array(sync.shortfalls)
    apart = levels - levels.mean(0)
    slopes = np.linalg.solve(apart.T @ apart + STIFFNESS * np.eye(len(turn)), apart.T @ shortfalls)
    return turn + turn @ slopes, shortfalls.mean(0) - (levels.mean(0) + np.log(sync.gain)) @ slopes


def at_reference(take: Take) -> Take:
    """A take as it would have been recorded at the reference placement."""
    if take.sync is None:
        return take
    placement = Placement(take.sync, take.layout)
    streams = {name: Stream(seconds, placement.whole(name, values)) for name, (seconds, values) in take.streams.items()}
    return replace(take, streams=streams, sync=None)
