"""Where the engine's sound and messages go."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from instrument.address import Address

if TYPE_CHECKING:
    from instrument.sound.server import AudioSettings


@dataclass(frozen=True)
class Rig:
    audio: "AudioSettings | None" = None
    osc_out: Address | None = None
