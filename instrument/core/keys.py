"""Which notes are sounding and who holds them, so that each that starts also ends."""

from collections.abc import Hashable, Iterable, Sequence
from math import inf
from typing import TypeAlias

from instrument.core.actions import Note

Holder: TypeAlias = tuple[object, Hashable]  # an owner, such as a mapping, and which of its fingers


class Keys:
    def __init__(self) -> None:
        self._holders: dict[tuple[str, int], set[Holder]] = {}  # by target and pitch
        self._rings_until: dict[tuple[str, int], float] = {}
        self.next_due = inf

    def press(
        self, seconds: float, holder: Holder, keys: Iterable[tuple[str, int]], velocity: float, shortest: float = 0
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

    def lift(self, seconds: float, holder: Holder) -> list[Note]:
        for holders in self._holders.values():
            holders.discard(holder)
        return self.due(seconds)

    def due(self, seconds: float) -> list[Note]:
        """End the notes that nobody holds and that have rung for long enough."""
        free = [key for key, holders in self._holders.items() if not holders]
        notes = self._end(seconds, [key for key in free if self._rings_until[key] <= seconds])
        self.next_due = min((self._rings_until.get(key, inf) for key in free), default=inf)
        return notes

    def lift_all(self, seconds: float, owner: object = None) -> list[Note]:
        """One owner's keys, or everyone's. What is then free ends at once, since no more steps may come."""
        for key, holders in self._holders.items():
            self._holders[key] = {holder for holder in holders if owner is not None and holder[0] is not owner}
        return self._end(seconds, [key for key, holders in self._holders.items() if not holders])

    def _end(self, seconds: float, keys: Sequence[tuple[str, int]]) -> list[Note]:
        for key in keys:
            del self._holders[key], self._rings_until[key]
        return [Note(seconds, *key, 0.0) for key in keys]
