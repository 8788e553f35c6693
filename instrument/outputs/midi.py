"""Actions as MIDI messages, and as a MIDI file."""

from pathlib import Path

import mido

from instrument.core.actions import Action, Control, Note
from instrument.labels import MIDI
from instrument.messages import Heard

TICKS_PER_BEAT, MICROSECONDS_PER_BEAT = 1000, 500_000  # a step is a whole number of ticks


class MidiEncoder:
    def __init__(self) -> None:
        self._controllers: dict[int | str, int] = {}

    def messages(self, action: Action) -> list[mido.Message]:
        """None for another output's action, nor for a controller that has not moved by a whole step."""
        if isinstance(action, Note) and action.target == MIDI:
            if not action.velocity:
                return [mido.Message("note_off", note=action.pitch)]
            return [mido.Message("note_on", note=action.pitch, velocity=max(1, round(127 * action.velocity)))]
        if isinstance(action, Control) and self._controllers.get(action.controller) != (
            value := round(127 * action.value)
        ):
            self._controllers[action.controller] = value
            return [mido.Message("control_change", control=action.controller, value=value)]
        return []


class _Track:
    def __init__(self, name: str) -> None:
        self.messages = mido.MidiTrack([mido.MetaMessage("track_name", name=name)])
        self._tick = 0

    def add(self, message: mido.Message, seconds: float) -> None:
        tick = max(self._tick, mido.second2tick(seconds, TICKS_PER_BEAT, MICROSECONDS_PER_BEAT))
        message.time, self._tick = tick - self._tick, tick
        self.messages.append(message)


class MidiFile:
    def __init__(self, name: str) -> None:
        self.has_messages = False
        self._encoder, self._played = MidiEncoder(), _Track(name)
        self._played.messages.append(mido.MetaMessage("set_tempo", tempo=MICROSECONDS_PER_BEAT))
        self._keyboard_encoder, self._keyboard = MidiEncoder(), _Track("Keyboard")

    def send(self, action: Action) -> None:
        for message in self._encoder.messages(action):
            self._played.add(message, action.seconds)
            self.has_messages = True

    def hear(self, heard: Heard, seconds: float) -> None:
        """A keyboard has its own track and channel, so that its notes and pedals leave Flexor's alone."""
        kind, number, value = heard
        if kind != "pitch":
            action = Note(seconds, MIDI, number, value) if kind == "note" else Control(seconds, number, value)
            for message in self._keyboard_encoder.messages(action):
                self._keyboard.add(message.copy(channel=1), seconds)
                self.has_messages = True

    def save(self, path: Path) -> None:
        tracks = [self._played.messages, *([self._keyboard.messages] if len(self._keyboard.messages) > 1 else [])]
        mido.MidiFile(ticks_per_beat=TICKS_PER_BEAT, tracks=tracks, charset="utf-8").save(path)
