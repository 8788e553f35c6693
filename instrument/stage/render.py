"""Plays a take through the core, faster than real time, into files."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from instrument.core.actions import Action, Output
from instrument.core.core import Core
from instrument.core.program import Program
from instrument.errors import FlexorError
from instrument.folders import replacing
from instrument.outputs.events import EventFile
from instrument.outputs.midi import MidiFile
from instrument.takes.files import is_take_file
from instrument.takes.take import Take


def check_outputs(paths: Sequence[Path]) -> None:
    """Mistakes are cheaper before the wait than after it."""
    for path in paths:
        if path.is_dir():
            raise FlexorError(f"{path} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise FlexorError(f"There is no folder {path.parent} to write {path.name} in. Create it first.")
        if is_take_file(path.resolve()):
            raise FlexorError(f"{path} is named like part of a take, and takes are never overwritten. Choose another.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise FlexorError("Two outputs name the same file. Give each its own.")


def render(
    programs: Program | Sequence[Program],
    take: Take,
    *,
    wav: Path | None = None,
    midi: Path | None = None,
    events: Path | None = None,
    on_progress: Callable[[float], object] = lambda _: None,
) -> None:
    """The files appear together once all are whole. `on_progress` hears the seconds played."""
    check_outputs([path for path in (wav, midi, events) if path])
    programs = [programs] if isinstance(programs, Program) else programs
    for program in programs:
        program.check_take(take)
    with ExitStack() as drafts, ExitStack() as files:
        outputs: list[Output] = []
        if events:
            draft = drafts.enter_context(replacing(events))
            outputs.append(EventFile(files.enter_context(draft.open("w", encoding="utf-8", newline=""))))
        if midi:
            outputs.append(midi_file := MidiFile(programs[0].preset.name))
        actions = _through(outputs, Core(programs, take.layout).play(take), on_progress)
        if wav:
            from instrument.outputs.wav import write_wav
            from instrument.sound.offline import RATE, render_sound

            sound = render_sound(
                actions, [each.preset.patching for each in programs], seconds=take.seconds, input=take.input
            )
            write_wav(drafts.enter_context(replacing(wav)), sound, RATE)
        deque(actions, maxlen=0)
        if midi:
            midi_file.save(drafts.enter_context(replacing(midi)))


def _through(
    outputs: Sequence[Output], actions: Iterator[Action], on_progress: Callable[[float], object]
) -> Iterator[Action]:
    reported = 0.0
    for action in actions:
        for output in outputs:
            output.send(action)
        if action.seconds > reported + 1:
            on_progress(reported := action.seconds)
        yield action
