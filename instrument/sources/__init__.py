"""One module for each way that samples arrive. A new source is one file, and one line here."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from instrument.errors import FlexorError
from instrument.section import choices

if TYPE_CHECKING:
    from instrument.sources.source import Source

# Named and not imported, so that a source costs nothing until it is chosen.
SOURCES = {
    "dongle": "instrument.sources.dongle:Dongle",
    "bluetooth": "instrument.sources.bluetooth:Bluetooth",
    "osc": "instrument.sources.osc:Osc",
    "simulator": "instrument.sources.simulator:Simulator",
    "replay": "instrument.sources.replay:Replay",
}


def find_source(words: str) -> "Source":
    """From `KIND` or `KIND:ARGUMENT`, such as `replay:takes/emg-1.csv`."""
    kind, _, argument = words.partition(":")
    if kind.lower() not in SOURCES:
        raise FlexorError(f"There is no source {kind!r}. {choices(kind, SOURCES)}")
    return resolve_name(SOURCES[kind.lower()])(argument)
