"""The one object that playing, rendering and every measurement step."""

from collections.abc import Iterator, Sequence

from instrument.core.actions import Action, Event
from instrument.core.mappings import NoteMapping, Playing, ValueMapping
from instrument.core.program import Program
from instrument.features.clock import Clock, Window
from instrument.features.placement import Placement
from instrument.gestures.families import FAMILIES
from instrument.gestures.strikes.settings import DtwSettings
from instrument.labels import REST
from instrument.preset.maps import NoteMap
from instrument.takes.sync import Sync
from instrument.takes.take import Layout, Take


class Core:
    """Samples go in and actions come out. The same samples always give the same actions."""

    def __init__(self, program: Program, layout: Layout) -> None:
        preset = program.preset
        self.clock = Clock(layout)
        self.set_sync(program.sync)
        self.gestures = {
            name: FAMILIES[type(settings)].play(settings, program.fitted[name], layout)
            for name, settings in preset.gestures.items()
        }
        self._fires = {name for name, settings in preset.gestures.items() if isinstance(settings, DtwSettings)}
        self._streams = {name: settings.stream for name, settings in preset.gestures.items()}
        self._playing = Playing()
        self._mappings: dict[str, list[NoteMapping | ValueMapping]] = {name: [] for name in preset.gestures}
        for section in preset.maps:
            kind = NoteMapping if isinstance(section, NoteMap) else ValueMapping
            self._mappings[section.source].append(kind(section, program, self._playing))  # type: ignore[arg-type]

    def set_sync(self, sync: Sync | None) -> None:
        """It applies from the next reading on."""
        self.sync = sync
        self._placement = Placement(sync, self.clock.layout) if sync else None

    def feed(self, stream: str, values: Sequence[float]) -> Sequence[Action]:
        """Take one reading, and step if it is time to."""
        if self._placement:
            values = self._placement.reading(stream, values)
        window = self.clock.feed(stream, values)
        return () if window is None else self._step(self.clock.seconds, window)

    def rest(self) -> list[Action]:
        """End every note, and bring every mapped value to where a resting arm leaves it."""
        seconds = self.clock.seconds
        values = [action for each in self._mappings.values() for mapping in each for action in mapping.rest(seconds)]
        return [*self._playing.keys.lift_all(seconds), *values]

    def play(self, take: Take) -> Iterator[Action]:
        """A whole take, from rest to rest. Its own sync applies unless another is in force."""
        self.set_sync(self.sync or take.sync)
        yield from self.rest()
        for _, stream, values in take.samples():
            yield from self.feed(stream, values)
        yield from self.rest()

    def _step(self, seconds: float, window: Window) -> list[Action]:
        keys = self._playing.keys
        actions: list[Action] = [*keys.due(seconds)] if seconds >= keys.next_due else []
        for name, gesture in self.gestures.items():
            if self._streams[name] not in self.clock.heard:  # no reading yet is not a level arm
                continue
            for label, value in gesture.step(window):
                is_release = name in self._fires and not value
                actions.append(Event(seconds, name, REST if is_release else label, value))
                for mapping in self._mappings[name]:
                    actions += mapping.play(seconds, label, value)
        return actions
