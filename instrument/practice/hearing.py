"""From solo audio to pitch, energy, onsets and notes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from instrument.practice.frames import FRAMES_PER_SECOND, read_frames
from instrument.practice.pitch import FRAME, measure

# Seconds, seconds, a fractional MIDI number at A = 440 Hz, and dB of full scale.
NOTE = np.dtype([(name, "f8") for name in ("start", "stop", "pitch", "level")])


@dataclass(frozen=True)
class Hearing:
    pitch: np.ndarray  # MIDI numbers every 10 ms from time zero, NaN where unvoiced
    energy_db: np.ndarray  # on the same clock
    onsets: np.ndarray  # seconds
    notes: np.ndarray  # of NOTE
    is_single_line: bool


def hear(path: Path | str, on_progress: Callable[[float], None] = lambda share: None) -> Hearing:
    frames = np.concatenate([np.zeros(0, FRAME), *map(measure, read_frames(Path(path), on_progress))])
    pitch, energy_db = np.where(frames["clarity"] > 0.8, frames["pitch"], np.nan), frames["energy_db"]
    keys = median_filter(np.nan_to_num(pitch).round(), 9)
    notes = np.array(
        [
            (a / FRAMES_PER_SECOND, b / FRAMES_PER_SECOND, np.nanmedian(pitch[a:b]), np.median(energy_db[a:b]))
            for a, b in pairwise(np.flatnonzero(np.diff(keys, prepend=0, append=0)))
            if keys[a] and b - a >= 6
        ],
        NOTE,
    )
    loud = frames["clarity"][energy_db > energy_db.max(initial=-160) - 20]
    return Hearing(pitch, energy_db, notes["start"], notes, not len(notes) or bool(np.median(loud) > 0.9))
