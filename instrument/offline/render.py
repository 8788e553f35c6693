"""Plays a take through the core, faster than real time, into files."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from instrument.core.actions import Action, Event, Output, Unplayed
from instrument.core.program import Program
from instrument.errors import FlexorError
from instrument.folders import replacing
from instrument.messages import Heard
from instrument.offline.loads import Reloading
from instrument.outputs.events import EventFile
from instrument.outputs.midi_file import USUAL_BPM, MidiFile, check_tempo
from instrument.preset.document import is_sound_file
from instrument.takes import lock
from instrument.takes.files import is_take_file
from instrument.takes.take import Take


def check_outputs(paths: Sequence[Path], *, inputs: Sequence[Path | None] = (), bpm: float = USUAL_BPM) -> None:
    """Mistakes are cheaper before the wait than after it."""
    check_tempo(bpm)
    for path in paths:
        if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
            raise FlexorError(f"{path} is what is being played, and writing would destroy it. Choose another name.")
        if is_sound_file(path.name) and path.suffix.lower() != ".wav":
            raise FlexorError(f"Flexor writes sound only as WAV. Name it {path.stem}.wav, and convert that.")
        if path.is_dir():
            raise FlexorError(f"{path} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise FlexorError(f"There is no folder {path.parent} to write {path.name} in. Create it first.")
        if path.name.lower() == lock.FILE_NAME:
            raise FlexorError(f"{path} is named like a profile's lock. Choose another name.")
        if is_take_file(path.resolve()):
            raise FlexorError(f"{path} is named like part of a take, and takes are never overwritten. Choose another.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise FlexorError("Two outputs name the same file. Give each its own.")


def render(
    programs: Program | Sequence[Program],
    take: Take,
    *,
    reloads: Sequence[Sequence[Program]] = (),
    wav: Path | None = None,
    midi: Path | None = None,
    events: Path | None = None,
    bpm: float = USUAL_BPM,
    on_progress: Callable[[float], object] = lambda _: None,
) -> None:
    """The files appear together once all are whole. `on_progress` hears the seconds played.

    `reloads` take the programs' place in turn, where the take's log has its later loads.
    """
    check_outputs([path for path in (wav, midi, events) if path])
    loads = [[programs] if isinstance(programs, Program) else programs, *reloads]
    for program in chain(*loads):
        program.check_take(take)
    core = Reloading(loads, take.layout)
    if take.input and (listening := [each for each in core.cues if each.patching.follows_pitch]):
        from instrument.offline.microphone import with_pitches

        take = with_pitches(take, listening[0].tuning)
    with ExitStack() as drafts, ExitStack() as files:
        outputs: list[Output] = []
        if events:
            draft = drafts.enter_context(replacing(events))
            outputs.append(EventFile(files.enter_context(draft.open("w", encoding="utf-8", newline=""))))
        if midi:
            names = [each.name for each in core.cues]
            outputs.append(midi_file := MidiFile(names[0], bpm, names))
        actions = _through(outputs, take, core.play(take), on_progress)
        if wav:
            from instrument.outputs.wav import write_wav
            from instrument.sound.offline import RATE, render_sound

            patchings = [each.patching for each in core.cues]
            sound = render_sound(actions, patchings, seconds=_as_heard(take, take.seconds), input=take.input)
            write_wav(drafts.enter_context(replacing(wav)), sound, RATE)
        deque(actions, maxlen=0)
        if midi:
            for seconds, entry in take.log:
                if isinstance(entry, Heard):
                    midi_file.hear(entry, _as_heard(take, seconds))
            midi_file.save(drafts.enter_context(replacing(midi)))


def _through(
    outputs: Sequence[Output], take: Take, actions: Iterator[Action], on_progress: Callable[[float], object]
) -> Iterator[Action]:
    reported = 0.0
    for action in actions:
        if take.arrivals is not None and not isinstance(action, Event | Unplayed):
            action = action._replace(seconds=_as_heard(take, action.seconds))
        for output in outputs:
            output.send(action)
        if action.seconds > reported + 1:
            on_progress(reported := action.seconds)
        yield action


def _as_heard(take: Take, seconds: float) -> float:
    """A band's clock drifts against a sound card's, so beside a microphone's sound, times are those of arrival."""
    if take.arrivals is None:
        return seconds
    return float(take.arrivals[min(round(seconds * take.layout.rate), len(take.arrivals) - 1)])
