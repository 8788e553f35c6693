"""Which notes are sounding and who holds them, so that each that starts also ends."""

from collections.abc import Hashable, Iterable, Sequence
from math import inf

from instrument.core.actions import Note


class Keys:
    def __init__(self) -> None:
        self._holders: dict[tuple[str, int], set[Hashable]] = {}  # by target and pitch
        self._rings_until: dict[tuple[str, int], float] = {}
        self.next_due = inf

    def press(
        self, seconds: float, holder: Hashable, keys: Iterable[tuple[str, int]], velocity: float, shortest: float = 0
    ) -> list[Note]:
        """A key that is down already is struck afresh, and ends when the last of its holders lifts."""
        notes = []
        for key in dict.fromkeys(keys):
            if key in self._holders:
                notes.append(Note(seconds, *key, 0.0))
            self._holders.setdefault(key, set()).add(holder)
            self._rings_until[key] = seconds + shortest
            notes.append(Note(seconds, *key, velocity))
        return notes

    def lift(self, seconds: float, holder: Hashable) -> list[Note]:
        for holders in self._holders.values():
            holders.discard(holder)
        return self.due(seconds)

    def due(self, seconds: float) -> list[Note]:
        """End the notes that nobody holds and that have rung for long enough."""
        free = [key for key, holders in self._holders.items() if not holders]
        notes = self._end(seconds, [key for key in free if self._rings_until[key] <= seconds])
        self.next_due = min((self._rings_until.get(key, inf) for key in free), default=inf)
        return notes

    def lift_all(self, seconds: float) -> list[Note]:
        return self._end(seconds, list(self._holders))

    def _end(self, seconds: float, keys: Sequence[tuple[str, int]]) -> list[Note]:
        for key in keys:
            del self._holders[key], self._rings_until[key]
        return [Note(seconds, *key, 0.0) for key in keys]
