"""A take from left to right, with a mark under each tap and each hold."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from rich.text import Text

from instrument.takes.take import Array
from instrument.tui.look import AMBER, FAINT, TEAL, VIOLET
from instrument.tui.widgets.drawing import Drawing, cell

POINTS = 300


class TraceState(NamedTuple):
    """Times are shares of the width."""

    levels: tuple[float, ...] = ()
    filled: float = 0
    taps: tuple[float, ...] = ()
    holds: tuple[tuple[float, float], ...] = ()


def thinned(levels: Array) -> tuple[float, ...]:
    return tuple(float(part.mean()) for part in np.array_split(levels, min(POINTS, len(levels))))


class Trace(Drawing[TraceState]):
    def lines(self, state: TraceState, width: int, height: int) -> Iterable[Text]:
        columns, tall = min(width, round(state.filled * width), len(state.levels)), height - 1
        parts = np.array_split(state.levels, columns) if columns else []
        levels = [max(part.mean(), 1 / (8 * max(tall, 1))) for part in parts]
        for row in range(tall):
            yield Text("".join(cell(level, row, tall) for level in levels), VIOLET)
        marks = {at: ("━", AMBER) for start, end in state.holds for at in range(int(start * width), int(end * width))}
        marks |= {int(tap * width): ("▲", TEAL) for tap in state.taps}
        yield Text.assemble(*(marks.get(at, ("·", FAINT)) for at in range(width)))
