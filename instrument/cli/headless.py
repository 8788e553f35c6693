"""A performance with no screen: lines go out, and keys come in where there is a terminal."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

from instrument.cli.common import remark, tell_times
from instrument.cli.keys import pressed_keys
from instrument.errors import NoSoundDevice
from instrument.gestures.families import EVERY_STEP
from instrument.labels import REST
from instrument.machine.settings import Settings
from instrument.messages import Notice, Ready
from instrument.sources.source import Source
from instrument.stage.messages import Ended, Status
from instrument.stage.stage import Stage

TAIL_SECONDS = 1.5


@contextmanager
def staged(source: Source, settings: Settings, takes: Path | None = None) -> Iterator[Stage]:
    """Ctrl+C and SIGTERM end it in good order."""
    stage = Stage(source, settings, takes=takes)
    try:
        with suppress(KeyboardInterrupt), stage:
            yield stage
    finally:
        for notice in stage.take_last_words():
            _tell(notice)


def perform(stage: Stage, *, seconds: float = inf, needs_recording: bool = False) -> None:
    """Until q, the source's end, or that many seconds of samples."""
    before, rows, ends, has_begun = Status(), 0, inf, False
    with pressed_keys() as keys:
        while time.monotonic() < ends and rows < seconds * stage.layout.rate:
            for key in keys():
                if command := stage.settings.command_for_key(key):
                    stage.obey(command)
                elif key == "q":
                    return
            for news in stage.poll(0.01):
                match news:
                    case Ready():
                        print(f"ready{' again' * has_begun}: {_state(stage, stage.status)}", flush=True)
                        tell_times(() if has_begun else stage.programs)
                        before, has_begun = stage.status, True
                    case Notice("sound", text, True) if not has_begun:
                        raise NoSoundDevice(text)
                    case Notice("recording", _, True) if needs_recording:
                        return
                    case Notice():
                        _tell(news)
                    case Status():
                        rows += sum(stream == stage.layout.clock for stream, _ in news.readings)
                        for line in _lines(stage, before, news) if has_begun else ():
                            print(line, flush=True)
                        before = news
                    case Ended():
                        ends = time.monotonic() + (TAIL_SECONDS if stage.status.meters else 0.1)


def _tell(notice: Notice) -> None:
    if notice.is_fault:
        remark([notice.text])
    else:
        print(notice.text, flush=True)


def _state(stage: Stage, status: Status) -> str:
    if not stage.programs:
        return "listening"
    muted = "".join(f", {name} muted" for name in sorted(status.muted))
    return f"{stage.programs[status.cue].preset.name}, {'ARMED' if status.armed else 'SAFE until armed'}{muted}"


def _lines(stage: Stage, before: Status, status: Status) -> Iterable[str]:
    if (state := _state(stage, status)) != _state(stage, before):
        yield state
    for seconds, gesture, label, _ in status.events if status.armed else ():
        settings = stage.programs[status.cue].preset.gestures.get(gesture)
        if settings and label != REST and not isinstance(settings, EVERY_STEP):
            yield f"{seconds:8.2f} s  {label}"
