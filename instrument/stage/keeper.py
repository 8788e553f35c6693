"""What a show keeps between runs: the profile's lock, and the bookmark that outlasts a crash."""

from collections.abc import Callable, Iterable
from pathlib import Path

from instrument.errors import FlexorError
from instrument.messages import Notice
from instrument.preset.schema import Preset
from instrument.stage.bookmark import Bookmark, Place
from instrument.takes.lock import Lock, read_lock
from instrument.takes.profile import Profile


class Keeper:
    def __init__(self, notify: Callable[[Notice], None]) -> None:
        self._notify = notify
        self.lock: Lock | None = None
        self._bookmark: Bookmark | None = None

    def heed_lock(self, profile: Path | None) -> Lock | None:
        """Read the profile's lock and tell of it. One that is in doubt is a fault, and the show goes on."""
        try:
            lock = read_lock(profile) if profile else None
            doubts = lock.doubts(Profile(profile)) if lock and profile else []
        except (FlexorError, OSError) as error:
            lock, doubts = None, [str(error)]
        self.lock = lock
        news = f"Locked for the show on {lock.when}, with {'its' if lock.sync else 'no'} sync." if lock else ""
        self._notify(Notice("lock", " ".join(doubts) or news, bool(doubts)))
        return lock

    def open_show(self, presets: Iterable[Preset], profile: Path) -> Place:
        """Where a crash left it. One that ended in good order, or is open already, gives an empty place."""
        if self._bookmark:
            return Place()
        self._bookmark = Bookmark(presets, profile)
        if (place := self._bookmark.find()) != Place():
            words = f"Flexor did not end properly, and has reopened at cue {place.cue + 1}"
            self._notify(Notice("reopened", f"{words}, with its sync." if place.sync else f"{words}."))
        return place

    def keep(self, place: Place) -> None:
        if self._bookmark:
            self._bookmark.keep(place)

    def end_show(self) -> None:
        if self._bookmark:
            self._bookmark.remove()
        self._bookmark = None
