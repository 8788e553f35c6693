"""The front's handle on a live performance. The command line and the screen both work through it."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.connection import wait
from pathlib import Path
from typing import Self

from instrument.core.program import Program
from instrument.errors import FlexorError
from instrument.fitting.learn import Learned, Learning
from instrument.folders import data_folder
from instrument.machine.settings import Settings
from instrument.messages import Command, Failed, Notice, Ready
from instrument.preset.schema import Preset
from instrument.sources.source import Source
from instrument.stage.bookmark import Bookmark, Place
from instrument.stage.crew import Crew
from instrument.stage.link import GONE, Child
from instrument.stage.messages import Expect, Finish, Link, Load, Status
from instrument.stage.syncing import Syncing
from instrument.stage.watch import Watch
from instrument.takes.lock import UNLOCKING, Lock, is_locked, read_lock
from instrument.takes.profile import Profile
from instrument.takes.sync import Sync
from instrument.takes.take import Layout

HUNG_SECONDS = 10.0
MOST_RESTARTS, RESTART_SECONDS = 3, 30.0


class Stage:
    """Runs the crew for as long as the `with` block lasts. Call `poll` often: it does the work and brings the news."""

    def __init__(self, source: Source, settings: Settings, *, takes: Path | None = None) -> None:
        self.source, self.settings, self.takes = source, settings, takes or data_folder() / "takes"
        self.presets: Sequence[Preset] = ()  # as chosen, even where they cannot be learned yet
        self.programs: Sequence[Program] = ()
        self.profile: Path | None = None
        self.layout = source.layout or Layout()
        self.sync: Sync | None = None
        self.lock: Lock | None = None
        self.status, self.link = Status(), Link(None, {}, 0.0, {})
        self.faults: dict[str, Notice] = {}  # by topic
        self.learning: Learning | None = None
        self.syncing: Syncing | None = None
        self.news: list[object] = []
        self.watch: Watch | None = None  # set it to reload the presets when their files are saved
        self._bookmark: Bookmark | None = None
        self._saved = ""  # the files being reloaded
        self._errands: list[Child] = []
        self._fitter: Child | None = None
        self._restarts: deque[float] = deque(maxlen=MOST_RESTARTS)
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.close(has_crashed=error not in (None, KeyboardInterrupt))

    def close(self, *, has_crashed: bool = False) -> None:
        if self._bookmark and not has_crashed:
            self._bookmark.remove()
        self._stop_learning()
        for errand in self._errands:
            errand.stop(patience_seconds=0.3)
        for message in self.crew.stop():
            self._hear(self.crew.recorder, message)

    def take_last_words(self) -> list[Notice]:
        """Once it is closed: where the last take went, or why there is none, and how the sound kept up."""
        news, self.news = self.news, []
        if meters := self.status.meters:
            news.append(Notice("blocks", f"{meters.late_blocks} of {meters.blocks} audio blocks were late."))
        return [each for each in news if isinstance(each, Notice) and each.topic in ("recording", "blocks")]

    @property
    def is_ready(self) -> bool:
        return self._is_loaded and not self._starting

    @property
    def program(self) -> Program | None:
        """That of the present cue."""
        return self.programs[min(self.status.cue, len(self.programs) - 1)] if self.programs else None

    def load(
        self, programs: Sequence[Program], profile: Path | None = None, cue: int | None = None, *, listens: bool = False
    ) -> None:
        """Samples flow from the first call on. With no programs they are only measured and recorded."""
        layout = self.source.layout or max(
            (each.layout for each in programs), key=lambda each: each.channels, default=self.layout
        )
        self.profile, own_sync = profile or self.profile, programs[0].sync if programs else None
        self.sync = self.sync or own_sync
        if programs and self.profile and not self._bookmark and not self.source.is_scripted:
            self._bookmark = Bookmark((each.preset for each in programs), self.profile)
            cue = self._reopen(self._bookmark.find()) or cue
        if programs and (lock := self.heed_lock()) and not (self.source.take and own_sync):
            self.sync = lock.sync
        programs = [replace(program, sync=self.sync) for program in programs]
        for program in programs:
            if self.source.take:
                program.check_take(self.source.take)
            program.check_layout(layout, "The source")
        self.programs, self.layout, self._is_loaded = programs, layout, True
        self.crew.engine.send(Load(programs, layout, cue, listens))
        self._is_expected = False

    def open(self, presets: Sequence[Preset], profile: Path, sync: Path | None = None) -> None:
        """Begin afresh and disarmed, with other presets or another player."""
        if profile != self.profile:
            self.sync = self.lock = None
            self.faults.pop("lock", None)
        if self._bookmark:
            self._bookmark.remove()
        self.programs, self.syncing, self._bookmark = (), None, None
        if self._is_loaded or not self.source.is_scripted:
            self.load([], cue=0)
        self.learn(presets, profile, sync)

    def learn(self, presets: Sequence[Preset], profile: Path, sync: Path | None = None) -> None:
        """Fit in the background, and load the result. Until then the old models play."""
        self._stop_learning()
        self._saved = ""
        self.presets, self.profile, self.learning = presets, profile, Learning("the gestures", 0, 1)
        self._fitter = Child("fitter", "instrument.stage.fitter:fit", presets, profile, sync, self.source.take)

    def aside(self, work: str, *arguments: object) -> None:
        """Run `module:function(connection, *arguments)` in a process. What it sends becomes news."""
        self._errands.append(Child("errand", work, *arguments))

    def obey(self, command: Command) -> None:
        if command.name != "sync":
            self.crew.engine.send(command)
        elif self.syncing:
            self.syncing = None
            self.notify(Notice("sync", "The sync is cancelled."))
        elif self.is_locked:
            self.notify(Notice("sync", f"No sync: the profile is locked for the show. {UNLOCKING}"))
        else:
            self.syncing = Syncing(self)

    @property
    def is_locked(self) -> bool:
        return bool(self.profile and is_locked(self.profile))

    def heed_lock(self) -> Lock | None:
        """Read the profile's lock and tell of it. One that is in doubt is a fault, and the show goes on."""
        try:
            self.lock = read_lock(self.profile) if self.profile else None
            doubts = self.lock.doubts(Profile(self.profile)) if self.lock and self.profile else []
        except (FlexorError, OSError) as error:
            self.lock, doubts = None, [str(error)]
        news = (
            f"Locked for the show on {self.lock.when}, with {'its' if self.lock.sync else 'no'} sync."
            if self.lock
            else ""
        )
        self.notify(Notice("lock", " ".join(doubts) or news, bool(doubts)))
        return self.lock

    def ask_source(self, request: object) -> None:
        self.crew.source.send(request)

    def set_sync(self, sync: Sync) -> None:
        self.sync = sync
        self.obey(Command("synced", sync.model_dump_json()))

    def notify(self, notice: Notice) -> None:
        if notice.is_fault and self.faults.get(notice.topic) == notice:
            return
        self.faults.pop(notice.topic, None)
        self.faults |= {notice.topic: notice} if notice.is_fault else {}
        if notice.text:
            self.news.append(notice)

    def poll(self, patience_seconds: float = 0) -> list[object]:
        """What has happened, after waiting that long at most for something to."""
        children = [*self.crew.children, *self._errands, *([self._fitter] if self._fitter else [])]
        ready = wait([child.connection for child in children], patience_seconds)
        for child in (child for child in children if child.connection in ready):
            try:
                while not child.connection.closed and child.connection.poll():
                    self._hear(child, child.connection.recv())
            except GONE:
                if child in self._errands:
                    self._errands.remove(child)
                    child.stop()
                else:
                    self._hear(child, Failed(FlexorError("It ended without a word.")))
        if self.is_ready and time.monotonic() - self._last_status > HUNG_SECONDS:
            self._restart("The engine", "It no longer answered.")
        if (
            self.watch
            and self.profile
            and (saved := self.watch.saved(each.preset for each in self.programs if "learning" not in self.faults))
        ):
            self._stop_learning()
            self._saved, self.learning = ", ".join(file.name for file in saved), Learning("the changes", 0, 1)
            self._fitter = Child(
                "fitter", "instrument.stage.fitter:reload", self.watch.choice, self.profile, self.source.take
            )
        news, self.news = self.news, []
        return news

    def _reopen(self, place: Place) -> int:
        if place != Place():
            self.sync = self.sync or place.sync
            words = f"Flexor did not end properly, and has reopened at cue {place.cue + 1}"
            self.notify(Notice("reopened", f"{words}, with its sync." if place.sync else f"{words}."))
        return place.cue

    def _start(self) -> None:
        self.crew = Crew(self.source, self.settings, self.takes)
        self._starting = {"engine", "source", "controls"}
        self._is_loaded = self._is_expected = False
        self._last_status = time.monotonic()

    def _hear(self, child: Child, message: object) -> None:
        match message:
            case Notice():
                self.notify(message)
            case Command():
                self.obey(message)
            case Status():
                self._on_status(message)
            case Ready() if child.name in self._starting:
                self._starting.remove(child.name)
                self.news += [message] * self.is_ready
            case Link():
                if message.device and message.device.name != (self.link.device and self.link.device.name):
                    self.crew.recorder.send(message.device.name)
                self.link = message
            case Finish() if self.status.is_recording:  # the recorder has given up
                self.obey(Command("record"))
            case Learning():
                self.learning = message
            case Learned() | Failed() if child is self._fitter:
                self._on_learned(message)
            case Failed(error) if child in self._errands:
                self.news.append(Notice("crew", str(error), is_fault=True))
            case Failed(error):
                self._restart(f"The {child.name} process", str(error))
            case Ready() | Finish():
                pass
            case _:
                self.news.append(message)

    def _on_status(self, status: Status) -> None:
        self.status, self._last_status = status, time.monotonic()
        self.news.append(status)
        if self._is_loaded and not self._is_expected and status.layout == self.layout:
            self._is_expected = True  # only now, or the first notes would come in a heap
            self.ask_source(Expect(self.layout, frozenset().union(*(each.streams for each in self.programs))))
        if self._bookmark and status.cues:
            self._bookmark.keep(Place(status.cue, self.sync))
        if self.syncing:
            self.syncing.hear(status.readings)

    def _on_learned(self, message: Learned | Failed) -> None:
        self._stop_learning()
        try:
            if isinstance(message, Failed):
                raise message.error
            self.load(message.programs)
        except FlexorError as error:
            if not self._is_loaded:
                self.load([])
            still = f" The last {'version plays' if self._saved else 'models play'} on." * bool(self.programs)
            self.notify(Notice("learning", f"{error}{still}", is_fault=True))
        else:
            self.presets = [program.preset for program in message.programs] if self._saved else self.presets
            self.notify(
                Notice("learning", " ".join([*[f"Reloaded {self._saved}."] * bool(self._saved), *message.remarks]))
            )
            self.news.append(message)

    def _stop_learning(self) -> None:
        if self._fitter:
            self._fitter.stop(patience_seconds=0)
        self._fitter = self.learning = None

    def _restart(self, who: str, why: str) -> None:
        """The show goes on from the same cue, with the same sync, once it is armed again."""
        now, status, was_loaded = time.monotonic(), self.status, self._is_loaded
        if len(self._restarts) == MOST_RESTARTS and now - self._restarts[0] < RESTART_SECONDS:
            raise FlexorError(f"{who} keeps stopping. {why}")
        self._restarts.append(now)
        self.crew.engine.process.kill()
        for message in self.crew.stop():
            self._hear(self.crew.recorder, message)
        self.faults.clear()
        self.news.append(Notice("crew", f"{who} stopped, and Flexor has restarted it, disarmed. {why}", is_fault=True))
        self._start()
        if was_loaded:
            self.load(self.programs, cue=status.cue)
            again = [
                Command("panic"),
                *(Command("mute", name) for name in status.muted),
            ]
            for command in again + [Command("record")] * status.is_recording:
                self.obey(command)
