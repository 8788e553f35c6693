"""What a take's timestamps say: their unit, whether they can be trusted, and where readings are missing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from instrument.errors import FlexorError
from instrument.takes.take import Array

MICROSECONDS = 1e6
TICKS_A_SECOND = (1, 1e3, MICROSECONDS, 1e9)
MAX_SLIP_SECONDS = 1.0  # how far timestamps may run backwards, or a stream lie outside its take
BURST_SECONDS = 0.075  # a Myo's bursts come up to 50 ms apart
GAP_SECONDS = 1.0


def in_seconds(ticks: Array, rate: float) -> Array:
    """Units lie a thousand times apart, so a rough rate tells them. A few bursts, or rounded times, tell nothing."""
    stride = round(rate / 4)
    if len(ticks) < 2 * stride or (apart := np.median(ticks[stride:] - ticks[:-stride])) <= 0:
        return ticks / MICROSECONDS
    return ticks / min(TICKS_A_SECOND, key=lambda each: abs(np.log(apart * rate / stride) - np.log(each)))


def is_rounded(seconds: Array, rate: float) -> bool:
    """Spreadsheets keep six digits of a timestamp. Bursts share timestamps too, but for a fraction of a second."""
    times = np.unique(seconds)
    return len(seconds) / len(times) > rate / 4 and (len(times) == 1 or float(np.median(np.diff(times))) > 0.25)


def check_times(path: Path, seconds: Array, ticks: Array) -> None:
    """`ticks` are the times of the take's clock."""
    if (slips := _slips(seconds)).max() > MAX_SLIP_SECONDS:
        raise FlexorError(
            f"{path}: the timestamps run backwards after row {np.argmax(slips > MAX_SLIP_SECONDS):,} of the readings. "
            "Correct that row, or put the rows back in the order in which they were recorded."
        )
    if max(seconds[0] - ticks[-1], ticks[0] - seconds[-1]) > MAX_SLIP_SECONDS:
        raise FlexorError(
            f"{path} was not recorded at the same time as the rest of its take. "
            "Give it another ID, or give all the take's timestamps in microseconds on one clock."
        )


def doubts(path: Path, seconds: Array) -> Iterator[str]:
    """Faults that are too small to refuse, and large enough to change what plays."""
    if (slips := _slips(seconds)).max() > BURST_SECONDS:
        yield (
            f"{path}: the timestamps step back after row {np.argmax(slips > BURST_SECONDS):,} of the readings, "
            "so the streams may be out of step there. Correct that row, or delete rows that repeat."
        )
    if len(seconds) > 4 * len(times := np.unique(seconds)) > 4 and np.median(np.diff(times)) > BURST_SECONDS:
        yield f"{path}: the timestamps are coarse, so the streams may be out of step. Save them with all their digits."


def dropouts(path: Path, ticks: Array) -> Iterator[str]:
    """Of the clock's stream, from its timestamps."""
    if len(gaps := np.flatnonzero((apart := np.diff(ticks)) > GAP_SECONDS)):
        yield (
            f"{path}: {apart[gaps].sum():.1f} s are missing, first after {ticks[gaps[0]] - ticks[0]:.1f} s. "
            "Gaps are closed up, so what follows plays earlier."
        )


def silences(path: Path, seconds: Array, end: float) -> Iterator[str]:
    """Of a stream that is on the sample clock."""
    edges = np.concatenate([[0], seconds, [end]])
    start, stop = edges[np.diff(edges).argmax() :][:2]
    if stop - start > GAP_SECONDS:
        yield f"{path} has no readings from {start:.1f} to {stop:.1f} s, so gestures that need it are missed there."


def _slips(seconds: Array) -> Array:
    return np.maximum.accumulate(seconds) - seconds
