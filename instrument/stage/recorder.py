"""The recorder's process: it writes takes straight to disk, so that a crash costs a fraction of a second."""

import csv
import time
import wave
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import count
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import IO, Any

import numpy as np

from instrument.core.actions import Action, Event
from instrument.messages import Command, Heard, Notice
from instrument.outputs.events import EventFile, as_text
from instrument.outputs.midi import MidiFile
from instrument.sound.meters import Tape
from instrument.sources.source import Reading
from instrument.stage.link import GONE
from instrument.stage.messages import Begin, Finish, Recorded, Stamped
from instrument.takes import log
from instrument.takes.files import MICROSECONDS, TakeNote, header, note_for, takes_in
from instrument.takes.take import Array


def record_takes(front: Connection, engine: Connection, folder: Path, is_simulated: bool) -> None:
    """It outlives the front until the engine has finished too."""
    writer: TakeWriter | None = None
    listening, band = [front, engine], ""

    def tell(message: object) -> None:
        with suppress(*GONE):
            front.send(message)

    def close(problem: str = "") -> None:
        nonlocal writer
        closing, writer = writer, None
        if closing and (path := closing.close()):
            tell(Recorded(path))
            tell(Notice("recording", f"{problem} Recorded {path}".strip(), is_fault=bool(problem)))
        elif closing or problem:
            tell(Notice("recording", problem or "Nothing was recorded, because no samples came.", is_fault=True))

    while engine in listening:
        for connection in wait(listening):
            try:
                message = connection.recv()  # type: ignore[union-attr]
            except GONE:
                listening.remove(connection)  # type: ignore[arg-type]
                continue
            if connection is front:
                band = message
                continue
            try:
                for item in message:
                    if isinstance(item, Begin):
                        note = note_for(item.layout, sync=item.sync, simulated=is_simulated, band=band or None)
                        writer = TakeWriter(folder, note, item.layout.clock)
                        tell(Notice("recording", f"Recording into {folder}"))
                    elif isinstance(item, Finish):
                        close(item.problem)
                    elif writer:
                        writer.write(item)
                if writer:
                    writer.flush()
            except OSError as error:
                close(
                    f"Recording has stopped: {error.strerror} in {folder}. Make room or use --takes, and record again."
                )
                tell(Finish())
    close()


class TakeWriter:
    def __init__(self, folder: Path, note: TakeNote, clock: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._clock, self._files = folder, clock, ExitStack()
        now, taken = time.strftime("%Y%m%d-%H%M%S"), takes_in(folder)
        for self._id in (f"{now}-{number}" if number > 1 else now for number in count(1)):
            with suppress(FileExistsError):  # the note reserves the ID
                if self._id not in taken:
                    with self._path("note", "json").open("x", encoding="utf-8") as file:
                        file.write(note.model_dump_json(indent=2, exclude_none=True))
                    break
        self._epoch, self._timestamp = time.time() - time.perf_counter(), 0
        self._open: dict[str, IO[Any]] = {}
        self._sounds: dict[str, wave.Wave_write] = {}
        self._events: EventFile | None = None
        self._midi, self._began = MidiFile("Flexor"), 0.0

    def write(self, stamped: Stamped) -> None:
        self._began = self._began or stamped.seconds
        for item in stamped.items:
            match item:
                case Reading(stream, values):
                    self._row(stream, header(stream, len(values)).split(","), stamped.seconds, values)
                case Command() | Heard():
                    self._row("commands", log.HEADER, stamped.seconds, map(as_text, log.log_row(item)))
                    if isinstance(item, Heard):
                        self._midi.hear(item, max(0, stamped.seconds - self._began))
                case Tape(began, rate, output, dry):
                    for name, sound in (("output", output), ("input", dry)):
                        if sound is not None:
                            self._sound(name, began, rate, sound)
                case Event():
                    self._events = self._events or EventFile(self._create("events", "csv"))
                    self._events.send(item)
                case _:
                    self._play(item, max(0, stamped.seconds - self._began))  # type: ignore[arg-type]

    def flush(self) -> None:
        for file in self._open.values():
            file.flush()

    def close(self) -> Path | None:
        """Returns a file that names the take, unless it has no samples."""
        with suppress(OSError):  # what reached the disk still opens
            self._files.close()
            if self._midi.has_messages:
                self._midi.save(self._path("midi", "mid"))
        if self._clock in self._open and (path := self._path(self._clock, "csv")).stat().st_size:
            return path
        if not self._sounds:
            for path in self._folder.glob(f"*-{self._id}.*"):
                path.unlink()
        return None

    def _play(self, action: Action, seconds: float) -> None:
        self._midi.send(action._replace(seconds=seconds))  # type: ignore[union-attr]

    def _path(self, kind: str, suffix: str) -> Path:
        return self._folder / f"{kind}-{self._id}.{suffix}"

    def _create(self, kind: str, suffix: str) -> IO[Any]:
        path = self._path(kind, suffix)
        file = path.open("x", encoding="utf-8", newline="") if suffix == "csv" else path.open("xb")
        self._open[kind] = self._files.enter_context(file)
        return file

    def _row(self, kind: str, names: Iterable[str], seconds: float, cells: Iterable[object]) -> None:
        """No two rows share a timestamp, so the order in which the engine heard them is kept."""
        if kind not in self._open:
            csv.writer(self._create(kind, "csv"), lineterminator="\n").writerow(names)
        self._timestamp = max(self._timestamp + 1, round((self._epoch + seconds) * MICROSECONDS))
        csv.writer(self._open[kind], lineterminator="\n").writerow([self._timestamp, *cells])

    def _sound(self, name: str, began: float, rate: int, sound: Array) -> None:
        """It is padded or trimmed to start with the take, and to keep its place after the sound has been away."""
        if name not in self._sounds:
            file = self._sounds[name] = self._files.enter_context(wave.open(self._create(name, "wav"), "wb"))  # noqa: SIM115
            file.setparams((sound.shape[1], 3, rate, 0, "NONE", ""))
        file = self._sounds[name]
        gap = round((began - self._began) * rate) - file.tell()
        if not file.tell() or gap > rate / 2:
            sound = np.pad(sound[max(0, -gap) :], ((max(0, gap), 0), (0, 0)))
        whole = (np.nan_to_num(sound).clip(-1, 1) * (2**23 - 1)).astype("<i4")
        file.writeframes(whole.reshape(-1, 1).view(np.uint8)[:, :3].tobytes())  # this mends the header each time
