"""A preset's mappings at work: from a gesture's decisions to notes and values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle, product

from instrument.core.actions import Action, Change, Control
from instrument.core.keys import Keys
from instrument.core.program import Program
from instrument.gestures.families import GestureSettings
from instrument.gestures.settings import ClassifierSettings, ContinuousSettings
from instrument.gestures.strikes.settings import DtwSettings
from instrument.labels import MIC, MIDI, REST
from instrument.preset.maps import CONTROLLERS, NoteMap, ValueMap, parameter_of
from instrument.preset.schema import Preset

POSE_VELOCITY = 0.6
RISEN, FALLEN = 0.2, 0.1  # shares of a continuous gesture's range at which its notes start and end
CURVE_SPAN = 100  # an exponential curve that starts from zero spans 40 dB
LEAST_MOVE = 1e-3  # of a value's range


@dataclass
class Playing:
    """What the mappings share."""

    keys: Keys = field(default_factory=Keys)
    last_note: tuple[int, float] | None = None  # pitch, velocity
    last_heard: int | None = None  # by the microphone
    pedal: float = 0.0


def share_of(gesture: GestureSettings) -> Callable[[str, float], float]:
    """How far a decision lies from rest, from 0 to 1: a continuous value in its range, any pose, or a velocity."""
    if isinstance(gesture, ContinuousSettings):
        low, high = min(gesture.targets.values()), max(gesture.targets.values())
        return lambda _, value: (value - low) / (high - low)
    if isinstance(gesture, ClassifierSettings):
        return lambda label, _: float(label != REST)
    return lambda _, velocity: velocity


class NoteMapping:
    """A finger's notes last until it lifts, a state's until the next, and a continuous gesture's while it is up."""

    def __init__(self, section: NoteMap, program: Program, playing: Playing) -> None:
        self._section, self._key, self._playing = section, program.preset.key, playing
        self._gesture = gesture = program.preset.gestures[section.source]
        labels = gesture.labels if isinstance(gesture, DtwSettings) else program.fitted[section.source].labels
        self._chords, self._share, self._is_up = section.chords(labels), share_of(gesture), False
        self._written = cycle(section.follows if isinstance(section.follows, tuple) else ())

    def play(self, seconds: float, label: str, value: float) -> Sequence[Action]:
        if isinstance(self._gesture, DtwSettings):
            return self._change(seconds, label, label, value)
        if isinstance(self._gesture, ClassifierSettings):
            return self._change(seconds, None, label, POSE_VELOCITY)
        if self._is_up == (self._share(label, value) > (FALLEN if self._is_up else RISEN)):
            return ()
        self._is_up = not self._is_up
        return self._change(seconds, None, label, POSE_VELOCITY * self._is_up)

    def rest(self, seconds: float) -> Sequence[Action]:
        self._is_up = False
        return self._playing.keys.lift_all(seconds, owner=self)

    def _change(self, seconds: float, finger: str | None, label: str, velocity: float) -> Sequence[Action]:
        section, playing, pitches = self._section, self._playing, self._chords.get(label)
        notes = playing.keys.lift(seconds, holder := (self, finger))
        if not pitches or not velocity:
            return notes
        if not section.above_last:
            playing.last_note = max(pitches), velocity
        elif leader := self._leader():
            last, velocity = leader
            pitches = tuple(pitch for pitch in [self._key.above(last, section.above_last)] if pitch <= 127)
        keys = product(section.to, pitches)
        return notes + playing.keys.press(seconds, holder, keys, velocity, section.shortest_ms / 1000)

    def _leader(self) -> tuple[int, float] | None:
        if self._section.follows == "played":
            return self._playing.last_note
        pitch = self._playing.last_heard if self._section.follows == MIC else next(self._written)
        return None if pitch is None else (pitch, POSE_VELOCITY)


class ValueMapping:
    def __init__(self, section: ValueMap, program: Program, _: Playing) -> None:
        self._share_of, self._share = share_of(program.preset.gestures[section.source]), -1.0
        self._aim(section, program.preset)

    def reshape(self, seconds: float, section: ValueMap, preset: Preset) -> Sequence[Action]:
        """Take another range, with the arm where it is."""
        self._aim(section, preset)
        share, self._share = max(0.0, self._share), -1.0
        return self._move(seconds, share)

    def _aim(self, section: ValueMap, preset: Preset) -> None:
        self._is_exponential, self._targets = section.curve == "exponential", []
        for target in section.to:
            parameter = parameter_of(target, preset.infos)
            patch, _dot, name = target.partition(".")
            self._targets.append((patch, name, *(section.range or (parameter.low, parameter.high))))

    def play(self, seconds: float, label: str, value: float) -> Sequence[Action]:
        return self._move(seconds, self._share_of(label, value))

    def rest(self, seconds: float) -> Sequence[Action]:
        return self._move(seconds, 0.0)

    def _move(self, seconds: float, share: float) -> Sequence[Action]:
        if share == self._share or (0 < share < 1 and abs(share - self._share) < LEAST_MOVE):
            return ()
        self._share = share
        actions: list[Action] = []
        for patch, name, start, end in self._targets:
            value = exponential(share, start, end) if self._is_exponential else start + (end - start) * share
            actions.append(
                Control(seconds, CONTROLLERS[name], value) if patch == MIDI else Change(seconds, patch, name, value)
            )
        return actions


def exponential(share: float, start: float, end: float) -> float:
    """Equal movements give equal ratios."""
    if start * end > 0:
        return start * (end / start) ** share
    span = CURVE_SPAN if abs(start) <= abs(end) else 1 / CURVE_SPAN
    return start + (end - start) * (span**share - 1) / (span - 1)
