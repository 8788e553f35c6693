"""The `[[map]]` tables of a preset: from a gesture to notes, or to values."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from instrument.labels import MIDI
from instrument.preset.music import Chord, Pitch
from instrument.preset.parameter import Parameter, PatchInfo
from instrument.section import Label, OneOrMore, Section, choices

CONTROLLERS = {f"cc{number}": number for number in range(120)}  # 120 and above are channel commands
CONTROLLER = Parameter(0, 1, 0, "", "A MIDI controller")


class Map(Section):
    source: str = Field(alias="from", description="A gesture")
    to: Annotated[tuple[str, ...], OneOrMore, Field(min_length=1, max_length=16)]


class NoteMap(Map):
    notes: Annotated[
        Annotated[dict[Label, Chord], Tag("Table")]
        | Annotated[tuple[Chord, ...], OneOrMore, Field(min_length=1), Tag("List")],
        Discriminator(lambda notes: "Table" if isinstance(notes, dict) else "List"),
    ] = Field(description="The note or chord of each label, or a list to deal out to the labels in their order")
    above_last: int | None = Field(
        None, ge=2, le=22, description="Where there is a last note, play this interval above it"
    )
    follows: Annotated[
        Annotated[Literal["played", "mic"], Tag("Word")]
        | Annotated[tuple[Pitch, ...], Field(min_length=1), Tag("List")],
        Discriminator(lambda follows: "Word" if isinstance(follows, str) else "List"),
    ] = Field(
        "played", description="Whose last note: Flexor's or a MIDI keyboard's, the microphone's, or a list in turn"
    )
    shortest_ms: float = Field(0, ge=0, le=10_000, description="A note lasts at least this long")

    def chords(self, labels: Sequence[str]) -> Mapping[str, Chord]:
        return self.notes if isinstance(self.notes, dict) else dict(zip(labels, cycle(self.notes)))

    def check(self, patches: Mapping[str, PatchInfo]) -> None:
        if self.follows != "played" and not self.above_last:
            raise ValueError("follows", "it needs an interval to play, such as above_last = 10.")
        players = [*(name for name, patch in patches.items() if patch.plays_notes), MIDI]
        if wrong := [target for target in self.to if target not in players]:
            raise ValueError("to", f"{wrong[0]!r} plays no notes in this preset. {choices(wrong[0], players)}")


class ValueMap(Map):
    range: tuple[float, float] | None = Field(None, description="From rest to full; by default, the target's range")
    curve: Literal["linear", "exponential"] = "linear"

    def check(self, patches: Mapping[str, PatchInfo]) -> None:
        for target in self.to:
            parameter = parameter_of(target, patches)
            ends = self.range or (parameter.low, parameter.high)
            if outside := [end for end in ends if not parameter.low <= end <= parameter.high]:
                raise ValueError("range", f"{outside[0]:g} is outside the range of {target}, {parameter.span}.")


def parameter_of(target: str, patches: Mapping[str, PatchInfo]) -> Parameter:
    patch, _, name = target.partition(".")
    if patch == MIDI and name in CONTROLLERS:
        return CONTROLLER
    if patch in patches and name in patches[patch].parameters:
        return patches[patch].parameters[name]
    valid = [f"{use}.{each}" for use, info in patches.items() for each in info.parameters]
    hint = "" if name else " To play notes, add the key 'notes'."
    raise ValueError(
        "to", f"{target!r} is not a parameter. {choices(target, [*valid, 'midi.cc0 to midi.cc119'])}{hint}"
    )


def _kind(table: Any) -> str:
    """Any key that only notes have tells, so that a misspelt key is compared with the right ones."""
    note_keys = NoteMap.model_fields.keys() - Map.model_fields.keys()
    has_notes = isinstance(table, dict) and any(key in note_keys or key.startswith("not") for key in table)
    return "NoteMap" if has_notes or isinstance(table, NoteMap) else "ValueMap"


AnyMap = Annotated[Annotated[NoteMap, Tag("NoteMap")] | Annotated[ValueMap, Tag("ValueMap")], Discriminator(_kind)]
