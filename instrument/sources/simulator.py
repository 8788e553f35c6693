"""The simulated player, live."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from instrument.errors import FlexorError
from instrument.simulator.piece import PIECE, PIECE_SECONDS
from instrument.simulator.player import Performance, Player
from instrument.sources.source import Reading, Source, paced

STEP_SECONDS = 0.01


class Simulator(Source):
    """Plays the demo piece over and over, or with `simulator:once` a single time."""

    layout, is_simulated = Performance.layout, True

    def __init__(self, argument: str) -> None:
        if argument not in ("", "once"):
            raise FlexorError(f"The simulator has no mode {argument!r}. Use simulator, or simulator:once.")
        self._once = argument == "once"

    def read(self) -> Generator[Sequence[Reading], None, None]:
        performance, ends = Performance(Player()), 0.0
        for _ in paced(STEP_SECONDS):
            if performance.seconds >= ends:
                if ends and self._once:
                    return
                for move in PIECE:
                    performance.add(replace(move, seconds=ends + move.seconds))
                ends += PIECE_SECONDS
            yield [
                Reading(stream, list(map(float, values)))
                for _, stream, values in performance.pull(STEP_SECONDS).samples()
            ]
