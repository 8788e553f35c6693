"""One preset at work: its gestures, and the mappings that they drive."""

from collections.abc import Container, Sequence

from instrument.core.actions import Action, Change, Event, Unplayed
from instrument.core.mappings import NoteMapping, Playing, ValueMapping
from instrument.core.program import Program
from instrument.features.clock import Window
from instrument.gestures.families import FAMILIES
from instrument.gestures.settings import ContinuousSettings
from instrument.gestures.strikes.player import Strikes
from instrument.gestures.strikes.settings import DtwSettings
from instrument.labels import REST
from instrument.preset.knobs import Knob
from instrument.preset.maps import NoteMap
from instrument.takes.take import Layout


class Scene:
    def __init__(self, program: Program, layout: Layout, playing: Playing) -> None:
        self.preset = preset = program.preset
        self.gestures = {
            name: FAMILIES[type(settings)].play(settings, program.fitted[name], layout)
            for name, settings in preset.gestures.items()
        }
        self._playing = playing
        self._streams = {name: settings.stream for name, settings in preset.gestures.items()}
        self._fires = {name: each for name, each in preset.gestures.items() if isinstance(each, DtwSettings)}
        self._states = dict.fromkeys(preset.gestures, REST)
        self._sounding: dict[str, Event] = {}  # each gesture's last event, unless that was a rest
        self._mappings: dict[str, list[NoteMapping | ValueMapping]] = {name: [] for name in preset.gestures}
        self._layout, self._in_order = layout, list[NoteMapping | ValueMapping]()
        for section in preset.maps:
            kind = NoteMapping if isinstance(section, NoteMap) else ValueMapping
            self._in_order.append(kind(section, program, playing))  # type: ignore[arg-type]
            self._mappings[section.source].append(self._in_order[-1])

    def reshape(self, seconds: float, program: Program, knob: Knob, value: float) -> Sequence[Action]:
        """The program differs in that one number. Only a sensitivity ends notes, and only its own gesture's."""
        self.preset, (table, name, key) = program.preset, knob.place
        if isinstance(name, int):
            return self._in_order[name].reshape(seconds, self.preset.maps[name], self.preset)  # type: ignore[union-attr, arg-type]
        if table == "patches":
            return [Change(seconds, name, key, value)]
        settings = self.preset.gestures[name]
        self.gestures[name] = FAMILIES[type(settings)].play(settings, program.fitted[name], self._layout)
        return [] if isinstance(settings, ContinuousSettings) else self.interrupt(seconds, name)

    def step(self, seconds: float, window: Window, heard: Container[str], silent: Container[str]) -> list[Action]:
        """A gesture waits until its stream is `heard`: no reading yet is not a level arm."""
        actions: list[Action] = []
        for name, gesture in self.gestures.items():
            for label, value in gesture.step(window) if self._streams[name] in heard else ():
                fires = self._fires.get(name)
                if fires and value and any(self._states[other] != REST for other in fires.unless):
                    continue
                self._states[name] = label
                event = Event(seconds, name, REST if fires and not value else label, value)
                if name in silent:
                    actions.append(Unplayed(event))
                    continue
                actions.append(event)
                if event.label == REST and not fires:
                    self._sounding.pop(name, None)
                else:
                    self._sounding[name] = event
                for mapping in self._mappings[name]:
                    actions += mapping.play(seconds, label, value)
        return actions

    def distances(self) -> dict[str, list[float]]:
        return {name: each.distances() for name, each in self.gestures.items() if isinstance(each, Strikes)}

    def rest(self, seconds: float, name: str) -> list[Action]:
        """End a gesture's notes, and bring its values to where a resting arm leaves them."""
        return [action for mapping in self._mappings[name] for action in mapping.rest(seconds)]

    def interrupt(self, seconds: float, name: str) -> list[Action]:
        """The same, and whoever follows the events hears that it is over too."""
        actions, settings = self.rest(seconds, name), self.preset.gestures[name]
        if (last := self._sounding.pop(name, None)) and isinstance(settings, ContinuousSettings):
            return [last._replace(seconds=seconds, value=min(settings.targets.values())), *actions]
        return [Event(seconds, name, REST, 0.0), *actions] if last else actions
