"""The interface of all sources. One is made from the user's words, then opened and read in a process of its own."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from instrument.takes.take import Layout, Take

Reading: TypeAlias = tuple[str, Sequence[float]]  # stream, values
PATIENCE_SECONDS = 0.05


class Source:
    layout: Layout | None = None  # None where the profile must say what to expect
    take: Take | None = None  # where all that it will give is known beforehand

    def __init__(self, argument: str) -> None:
        """Check what follows the colon in `KIND:ARGUMENT`, and open nothing yet."""

    def read(self) -> Iterator[Sequence[Reading]]:
        """Open it, and yield readings as they arrive, or none after `PATIENCE_SECONDS`. Ending means no more will."""
        raise NotImplementedError


def paced(seconds_apart: float) -> Iterator[float]:
    """Yields the time since its start at even intervals, without drifting."""
    start, count = time.perf_counter(), 0
    while True:
        count += 1
        time.sleep(max(0.0, start + count * seconds_apart - time.perf_counter()))
        yield count * seconds_apart
