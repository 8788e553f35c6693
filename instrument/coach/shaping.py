"""Changing the preset that is playing. The changes live in the stage's presets, so they outlast any screen."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from instrument.core.core import shape_command
from instrument.errors import FlexorError
from instrument.fitting.fit import fit_cached
from instrument.gestures.gesture import Fitted
from instrument.gestures.models import MODELS, names_in
from instrument.gestures.settings import IN_PLAY, ContinuousSettings
from instrument.preset import editing
from instrument.preset.knobs import EXAMPLES, Knob, Value, knobs_of, with_value
from instrument.preset.schema import Preset
from instrument.stage.link import give_way
from instrument.stage.stage import Stage
from instrument.takes.profile import Profile


class Variant(NamedTuple):
    """A continuous gesture with one model and one kind of examples."""

    token: tuple[Path, str]  # the preset's file and the lesson
    gesture: str
    settings: ContinuousSettings
    fitted: Fitted | FlexorError


_KEPT: WeakKeyDictionary[Stage, list[Variant]] = WeakKeyDictionary()  # so that coming back needs no wait


def fit_variants(front: Connection, saved: Preset, profile: Path, token: tuple[Path, str]) -> None:
    give_way()
    lesson = Profile(profile)
    for name, settings in _variants(saved):
        try:
            front.send(Variant(token, name, settings, fit_cached(settings, lesson)))
        except FlexorError as error:
            front.send(Variant(token, name, settings, error))


def _variants(saved: Preset) -> Iterator[tuple[str, ContinuousSettings]]:
    """The slowest to fit come last."""
    for model, examples, (name, settings) in product(names_in("continuous")[::-1], EXAMPLES, saved.gestures.items()):
        if isinstance(settings, ContinuousSettings):
            options = settings.options if model == settings.model else MODELS[model].options()
            yield (
                name,
                settings.model_copy(update={"model": model, "examples": examples, "options": options, **IN_PLAY}),
            )


class Shaping:
    """For the present cue, and any other that plays the same file."""

    def __init__(self, stage: Stage) -> None:
        assert stage.program and stage.profile
        self._stage, self.cue = stage, min(stage.status.cue, len(stage.programs) - 1)
        self.saved = editing.as_saved(self.preset)
        self.variants: dict[tuple[str, str, str], Variant] = {}  # by gesture, model and examples
        self._wanted: list[tuple[str, ContinuousSettings]] = []
        self._token = self.preset.origin.path, stage.program.lesson
        self._fit_variants()

    @property
    def preset(self) -> Preset:
        return self._stage.programs[self.cue].preset

    @property
    def is_current(self) -> bool:
        program = self._stage.program
        return program is not None and self._stage.status.cue == self.cue and program.lesson == self._token[1]

    def hear(self, variant: Variant) -> None:
        if variant.token == self._token and (variant.gesture, variant.settings) in self._wanted:
            self.variants[variant.gesture, variant.settings.model, variant.settings.examples] = variant
            _KEPT[self._stage] = list(self.variants.values())

    def set(self, key: str, value: Value) -> None:
        stage, knob = self._stage, knobs_of(self.preset)[key]
        if stage.learning:
            raise FlexorError("Flexor is still learning the gestures. Try again in a moment.")
        if knob.obstacle:
            raise FlexorError(knob.obstacle)
        if value == knob.value:
            return
        if knob.options:
            self._switch(knob, value)
            return
        for cue in self._revise(lambda preset: with_value(preset, knob, value)):
            stage.obey(shape_command(cue, key, value))

    def revert(self) -> None:
        before = knobs_of(self.saved)
        for knob in editing.changed(self.preset, self.saved):
            self.set(knob.key, before[knob.key].value)

    def save(self) -> Path:
        origin = editing.save(self.preset)
        self._revise(lambda preset: preset.read_from(origin))
        self.saved = editing.as_saved(self.preset)
        if list(_variants(self.saved)) != self._wanted:  # such as when a model's options have left with it
            self._fit_variants()
        return origin.path

    def _fit_variants(self) -> None:
        self._wanted, self.variants = list(_variants(self.saved)), {}
        kept, _KEPT[self._stage] = _KEPT.get(self._stage, []), []
        for variant in kept:
            self.hear(variant)
        if len(self.variants) < len(self._wanted):
            self._stage.aside("instrument.coach.shaping:fit_variants", self.saved, self._stage.profile, self._token)

    def _switch(self, knob: Knob, value: Value) -> None:
        stage, name = self._stage, str(knob.place[1])
        wanted = with_value(self.preset, knob, value).gestures[name]
        assert isinstance(wanted, ContinuousSettings)
        if not (variant := self.variants.get((name, wanted.model, wanted.examples))):
            raise FlexorError(f"{wanted.model.upper()} {wanted.examples} is still being fitted. Try again in a moment.")
        if isinstance(fitted := variant.fitted, FlexorError):
            raise fitted
        wanted = wanted.model_copy(update={"options": variant.settings.options})
        cues = self._revise(lambda preset: preset.model_copy(update={"gestures": {**preset.gestures, name: wanted}}))
        programs = list(stage.programs)
        for cue in cues:
            programs[cue] = replace(programs[cue], fitted={**programs[cue].fitted, name: fitted})
        stage.load(programs)

    def _revise(self, revised: Callable[[Preset], Preset]) -> list[int]:
        """In the front's copies, which a new lesson or a restarted engine begins from. Gives the cues."""
        stage, path = self._stage, self.preset.origin.path
        cues = [cue for cue, program in enumerate(stage.programs) if program.preset.origin.path == path]
        stage.presets = [revised(each) if each.origin.path == path else each for each in stage.presets]
        stage.programs = [
            replace(each, preset=revised(each.preset)) if cue in cues else each
            for cue, each in enumerate(stage.programs)
        ]
        return cues
