"""Makes music of a lesson: its taps in new orders and rhythms, played and picked up a little differently each time.

A lesson is one finger at a time at an even pace. A model that saw only that would lean on the pulse and the tap before.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from instrument.gestures.strikes.track import Track, joined
from instrument.takes.take import Array, Layout

# Seconds of a tap kept before and after its landing, in fast and in slow playing.
FAST, SLOW = ((0.08, 0.14), (0.04, 0.09)), ((0.12, 0.27), (0.10, 0.30))
FAST_SHARE, IGNORED_SHARE = 0.45, 0.15
IGNORED_SECONDS = (0.15, 0.6)


class Variety(NamedTuple):
    """Deviations from tap to tap, each on a log scale."""

    effort: float  # of the flexors, and apart from them of the extensors
    electrodes: float
    motion: float
    tilt: float  # radians
    pace: float


class Splice(NamedTuple):
    track: Track
    labels: NDArray[np.intp]  # of each step; -1 where it is to be ignored
    since_landing: NDArray[np.intp]  # in steps; negative before it


class Splicer:
    def __init__(
        self,
        taps: Sequence[tuple[Track, NDArray[np.intp]]],
        ignored: Sequence[Track],
        flexors: Array,
        layout: Layout,
    ) -> None:
        tracks = [*(track for track, _ in taps), *ignored]
        self._source, self._layout = joined(tracks), layout
        self._edges = np.cumsum([0, *(len(track.emg) for track in tracks)])
        self._landings = [start + landings for start, (_, landings) in zip(self._edges, taps, strict=False)]
        self._flexors = (flexors - flexors.min()) / (np.ptp(flexors) + 1e-9)
        self._random = np.random.default_rng(0)

    def splice(self, count: int, variety: Variety) -> Splice:
        random, rate, fingers = self._random, self._layout.step_rate, len(self._landings)
        tracks = random.integers(fingers, size=count)
        ignored = random.random(count) < (IGNORED_SHARE if len(self._edges) > fingers + 1 else 0)
        tracks[ignored] = random.integers(fingers, max(fingers + 1, len(self._edges) - 1), ignored.sum())
        starts, stops = self._edges[tracks], self._edges[tracks + 1]
        anchors = random.integers(starts, stops)
        for finger, landings in enumerate(self._landings):
            anchors[tracks == finger] = random.choice(landings, np.sum(tracks == finger))

        bounds = np.where(random.random((count, 1, 1)) < FAST_SHARE, FAST, SLOW)
        bounds[ignored] = np.array(IGNORED_SECONDS) / 2
        before, after = np.maximum(1, random.uniform(*bounds.T) * rate).astype(int)
        piece = np.repeat(np.arange(count), before + after)
        since = np.arange(len(piece)) - (np.cumsum(before + after) - after)[piece]
        pace = np.exp(random.normal(0, variety.pace, count)).clip(max=1.15)
        steps = (anchors[piece] + np.round(since * pace[piece]).astype(int)).clip(starts[piece], stops[piece] - 1)
        late = random.integers(-2, 2, count) * (random.random(count) < 0.3)  # packets arrive in bursts
        emg = self._source.emg[steps] * self._gains(count, variety)[piece, None]
        motion = self._source.motion[(steps + late[piece]).clip(starts[piece], stops[piece] - 1)]
        moved = np.einsum("sij,skj->ski", self._turns(count, variety)[piece], motion.reshape(-1, 2, 3))
        return Splice(Track(emg, moved.reshape(-1, 6)), np.where(ignored, -1, tracks)[piece], since)

    def _gains(self, count: int, variety: Variety) -> Array:
        both, flexing, extending = self._random.normal(0, variety.effort, (3, count, 1))
        electrodes = self._random.normal(0, variety.electrodes, (count, len(self._flexors)))
        return np.exp(both + flexing * self._flexors + extending * (1 - self._flexors) + electrodes).astype(np.float32)

    def _turns(self, count: int, variety: Variety) -> Array:
        tilts = np.eye(3) + np.cross(np.eye(3), self._random.normal(0, variety.tilt, (count, 1, 3)))
        sizes = self._random.normal(0, variety.motion, (count, 1, 1)) + self._random.normal(
            0, variety.motion / 2, (count, 3, 1)
        )
        return (tilts * np.exp(sizes)).astype(np.float32)
