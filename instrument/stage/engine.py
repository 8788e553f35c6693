"""The engine process: one pump drains the waiting samples, steps the core and plays its actions.

While audio runs, pyo's block callback calls the pump. Otherwise arriving samples do. The main thread does the chores
that may take longer than a block, and nothing here ever waits for another process.
"""

import gc
import os
import threading
import time
from collections.abc import Iterable
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, Any

from instrument.core.actions import Action, Click, Event, Output, Unplayed
from instrument.core.core import Core
from instrument.machine.settings import Settings
from instrument.messages import Command, Heard, Notice, Ready
from instrument.outputs.osc import OscOutput
from instrument.preset.parameter import Patching
from instrument.sources.source import Reading
from instrument.stage.link import GONE, Outbox, hurry
from instrument.stage.messages import Ended, Load, NewPeriod, Readings, Status
from instrument.stage.relay import MidiRelay, Recording

if TYPE_CHECKING:
    from instrument.sound.live import LiveSound

CHORE_SECONDS = 1 / 30
SILENT_CALLBACK_SECONDS = 0.05
STALL_SECONDS = 0.15  # a Myo's packets come up to 50 ms apart
STALE_SECONDS = 0.5
MOST_MESSAGES = 50  # in one block, so that a backlog cannot make it late


def run_engine(
    front: Connection, source: Connection, controls: Connection, recorder: Connection, settings: Settings
) -> None:
    hurry()
    Engine(front, source, controls, recorder, settings).run()


class Engine:
    def __init__(
        self, front: Connection, source: Connection, controls: Connection, recorder: Connection, settings: Settings
    ) -> None:
        self._front, self._inputs = front, [source, controls]
        self._outbox, self._midi, self._recording = Outbox(front), MidiRelay(controls), Recording(recorder)
        self._outputs: list[Output] = [self._midi, *([OscOutput(settings.osc.output)] if settings.osc.output else [])]
        self._core: Core | None = None
        self._setup: Load | None = None
        self._pumping = threading.Lock()
        self._readings: list[Reading] = []
        self._events: list[Event] = []
        self._last_block = self._last_chores = 0.0
        self._last_step: float | None = None  # None while the stream has not begun, or has stalled
        self._has_stalled = False
        self._sound: LiveSound | None = None
        if settings.audio.backend != "none":
            from instrument.sound import live

            self._sound = live.LiveSound(settings.audio, self._on_block, self._on_new_period)
            self._outputs.append(self._sound)

    def run(self) -> None:
        """Until the front has gone."""
        try:
            self._chores()
            self._outbox.put(Ready())
            while True:
                is_audio_pumping = time.perf_counter() - self._last_block < SILENT_CALLBACK_SECONDS
                ready = wait([self._front, *([] if is_audio_pumping else self._inputs)], CHORE_SECONDS / 2)
                if not is_audio_pumping:
                    self._pump()
                if self._front in ready:
                    self._attend(self._front.recv())
                if self._front in ready or time.perf_counter() - self._last_chores >= CHORE_SECONDS * 0.9:
                    self._chores()
        finally:
            self._stop_playing()
            if self._sound:
                self._sound.close()
            self._hang_up()

    def _stop_playing(self) -> None:
        with self._pumping:
            self._inputs.clear()
            self._take_in(Command("disarm"))
            self._recording.write(self._sound.tapes() if self._sound else [])

    def _hang_up(self) -> None:
        for each in (self._midi, self._recording, self._outbox):
            each.close()

    def _on_new_period(self, frames: int) -> None:
        news = NewPeriod(frames, bool(self._core and self._core.armed))
        try:
            # JACK's MIDI is lost while this block is held up. The ports end their notes once the engine has gone.
            self._outputs = [each for each in self._outputs if each is not self._midi]
            self._stop_playing()
            with self._pumping:
                self._outbox.put(news)
                self._hang_up()
        finally:
            os._exit(0)

    def _on_block(self) -> None:
        self._last_block = time.perf_counter()
        self._pump()

    def _pump(self) -> None:
        if not self._pumping.acquire(blocking=False):
            return
        try:
            for _ in range(MOST_MESSAGES):
                if not self._inputs or not (ready := wait(self._inputs, 0)):
                    break
                for connection in ready:
                    self._receive(connection)
            if self._last_step and time.perf_counter() - self._last_step > STALL_SECONDS:
                self._has_stalled = True
                self._stop_stream(
                    Notice("stream", "The stream has stalled. Notes are released until it returns.", True)
                )
        finally:
            self._pumping.release()

    def _receive(self, connection: Any) -> None:
        try:
            message = connection.recv()
        except GONE:
            self._inputs.remove(connection)
            return
        match message:
            case Readings(_, arrived) if time.perf_counter() - arrived > STALE_SECONDS:
                pass  # old notes must not come in a heap; to the core this is a stall
            case Readings():
                self._feed(message)
            case Ended():
                self._stop_stream(message)
            case _:
                self._take_in(message)

    def _feed(self, message: Readings) -> None:
        self._readings += message.readings
        self._recording.write(message.readings, message.arrived)
        for stream, values in message.readings:
            if self._core:
                self._play(self._core.feed(stream, values))
            if self._setup and stream == self._setup.layout.clock:
                self._last_step = time.perf_counter()
        if self._has_stalled and self._last_step:
            self._has_stalled = False
            self._outbox.put(Notice("stream", "The stream is back."))

    def _stop_stream(self, news: object) -> None:
        self._last_step = None
        self._take_in(Command("stalled"))
        self._outbox.put(news)

    def _take_in(self, message: Command | Heard) -> None:
        if message[0] == "record":
            self._toggle_recording()
        elif message[0] == "click":
            if self._sound:
                self._sound.send(Click(0, is_accent=message[1] == "accent"))
        elif message[0] == "sync":
            self._outbox.put(message)  # the front leads the player through it
        else:
            self._recording.write([message])
            self._play(self._core.take_in(message) if self._core else ())

    def _play(self, actions: Iterable[Action]) -> None:
        for action in actions:
            for output in self._outputs:
                output.send(action)
            self._recording.send(action)
            if isinstance(action, Event | Unplayed):
                self._events.append(action if isinstance(action, Event) else action.event)

    def _toggle_recording(self) -> None:
        """The core begins afresh with the take, so that rendering the take gives the same events."""
        if self._recording.is_on or not self._setup:
            self._recording.write(self._sound.tapes() if self._sound else [])
            self._recording.finish()
        else:
            if old := self._core:
                self._play(old.interrupt())
                self._core = old.afresh()
            self._recording.begin(self._setup.layout, self._core)
            self._play(self._core.begin() if self._core else ())
        if self._sound:
            self._sound.is_taping = self._recording.is_on

    def _attend(self, message: Load | Command) -> None:
        if not isinstance(message, Load):
            with self._pumping:
                self._take_in(message)
            return
        programs, layout, cue, listens = message
        if self._sound:
            self._sound.load([program.preset.patching for program in programs] or [Patching({}, follows_pitch=listens)])
        with self._pumping:
            if self._recording.is_on and not (self._core and programs and layout == self._core.clock.layout):
                self._toggle_recording()
            old, self._setup = self._core, message
            cue = min(len(programs) - 1, (old.cue if old else 0) if cue is None else cue)
            if old and programs and layout == old.clock.layout:
                if (sync := programs[0].sync) and sync != old.sync:
                    self._take_in(Command("synced", sync.model_dump_json()))
                self._play(old.load(programs, cue))
                self._recording.note_programs(old)
            else:
                self._play(old.interrupt() if old else ())
                self._core = Core(programs, layout, armed=False, cue=cue) if programs else None
                self._play(self._core.begin() if self._core else ())
        gc.freeze()  # a collection that walks every library takes longer than a block

    def _chores(self) -> None:
        self._last_chores, sound = time.perf_counter(), self._sound
        news = sound.tend() if sound else []
        with self._pumping:
            for each in news:
                self._take_in(each) if isinstance(each, Heard) else self._outbox.put(each)
            self._recording.write(sound.tapes() if sound else [])
            self._recording.flush()
            status = Status(
                is_recording=self._recording.is_on,
                readings=self._readings,
                events=self._events,
                layout=self._setup and self._setup.layout,
            )
            self._readings, self._events = [], []
            if core := self._core:
                status = status._replace(
                    armed=core.armed,
                    cue=core.cue,
                    cues=len(core.programs),
                    muted=frozenset(core.muted),
                    distances=core.scene.distances(),
                )
        self._outbox.put(status._replace(meters=sound.meters() if sound else None))
