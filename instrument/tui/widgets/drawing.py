"""The base of widgets that draw themselves from one value, and the strokes that they share."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from rich.text import Text
from textual.widget import Widget

from instrument.tui.look import FAINT

State = TypeVar("State")
RISING, WIDENING = " ▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉█"


class Drawing(Widget, Generic[State]):
    state: State | None = None

    def set(self, state: State) -> None:
        """It is drawn again only if the state differs, so round what need not be exact."""
        if state != self.state:
            self.state = state
            self.refresh()

    def render(self) -> Text:
        width, height = self.content_size
        lines = [] if self.state is None or not width or not height else self.lines(self.state, width, height)
        return Text("\n", no_wrap=True, overflow="ellipsis").join(lines)

    def lines(self, state: State, width: int, height: int) -> Iterable[Text]:
        raise NotImplementedError


def plain(words: str) -> str:
    """Control characters in a name from a file or the network would reach the terminal."""
    return "".join(character if character.isprintable() else " " for character in words)


def cell(share: float, row: int, height: int) -> str:
    """One cell of a column that is filled to that share. Row 0 is at the top."""
    return RISING[max(0, min(8, round(8 * (share * height - (height - 1 - row)))))]


def meter(share: float, width: int, colour: str) -> Text:
    filled = round(max(0.0, min(1.0, share)) * width)
    return Text.assemble(("━" * filled, colour), ("─" * (width - filled), FAINT))
