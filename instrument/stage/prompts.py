"""Leads the player through a series of poses or phrases, hands-free, and keeps a take of each."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

import numpy as np

from instrument.labels import FIST, REST, SPREAD
from instrument.sources.source import Prompt, Reading
from instrument.takes.take import Layout, Stream, Take

SYNC_PROMPTS = (
    Prompt(REST, "Rest your arm where you play, with the hand loose", 2.2, 1.5),
    Prompt(FIST, "Make a firm fist, and hold it", 2.0, 1.2),
    Prompt(SPREAD, "Spread your fingers wide, and hold them", 2.0, 1.2),
)


class Prompter:
    """Its time is the samples' own, so a stream that stalls holds it up and shortens nothing."""

    def __init__(self, prompts: Iterable[Prompt], layout: Layout) -> None:
        self.waiting, self._layout = deque(prompts), layout
        self._rows = 0
        self._streams: dict[str, list[tuple[float, ...]]] = defaultdict(list)

    @property
    def prompt(self) -> Prompt | None:
        return self.waiting[0] if self.waiting else None

    @property
    def seconds(self) -> float:
        """Into the present take; negative while getting ready."""
        return self._rows / self._layout.rate - self.waiting[0].ready_seconds

    def feed(self, readings: Sequence[Reading]) -> list[tuple[Prompt, Take]]:
        """Returns the takes that these readings complete."""
        done = []
        for stream, values in readings:
            if not self.waiting:
                break
            if (row := self._rows - round(self.waiting[0].ready_seconds * self._layout.rate)) >= 0:
                self._streams[stream].append((row / self._layout.rate, *values))
            self._rows += stream == self._layout.clock
            if self.seconds >= self.waiting[0].seconds:
                done.append(self.finish())
        return done

    def take(self) -> Take:
        """The present one, so far."""
        tables = {name: np.array(rows) for name, rows in self._streams.items()}
        streams = {name: Stream(table[:, 0], table[:, 1:]) for name, table in tables.items()}
        return Take(f"the take of '{self.waiting[0].label}'", self._layout, streams)

    def finish(self) -> tuple[Prompt, Take]:
        take = self.take()
        self.restart()
        return self.waiting.popleft(), take

    def restart(self) -> None:
        self._rows, self._streams = 0, defaultdict(list)
