"""Actions as MIDI messages, and as a MIDI file."""

from pathlib import Path

import mido

from instrument.core.actions import Action, Control, Note
from instrument.labels import MIDI

TICKS_PER_BEAT, MICROSECONDS_PER_BEAT = 1000, 500_000  # a step is a whole number of ticks


class MidiEncoder:
    def __init__(self) -> None:
        self._controllers: dict[int, int] = {}

    def messages(self, action: Action) -> list[mido.Message]:
        """None for another output's action, nor for a controller that has not moved by a whole step."""
        if isinstance(action, Note) and action.target == MIDI:
            if not action.velocity:
                return [mido.Message("note_off", note=action.pitch)]
            return [mido.Message("note_on", note=action.pitch, velocity=max(1, round(127 * action.velocity)))]
        if isinstance(action, Control) and self._controllers.get(action.number) != (value := round(127 * action.value)):
            self._controllers[action.number] = value
            return [mido.Message("control_change", control=action.number, value=value)]
        return []


class MidiFile:
    def __init__(self, name: str) -> None:
        self._encoder, self._tick = MidiEncoder(), 0
        tempo = mido.MetaMessage("set_tempo", tempo=MICROSECONDS_PER_BEAT)
        self._track = mido.MidiTrack([mido.MetaMessage("track_name", name=name), tempo])

    def send(self, action: Action) -> None:
        for message in self._encoder.messages(action):
            tick = mido.second2tick(action.seconds, TICKS_PER_BEAT, MICROSECONDS_PER_BEAT)
            message.time, self._tick = tick - self._tick, tick
            self._track.append(message)

    def save(self, path: Path) -> None:
        mido.MidiFile(ticks_per_beat=TICKS_PER_BEAT, tracks=[self._track], charset="utf-8").save(path)
