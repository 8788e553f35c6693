"""Events as CSV."""

import csv
from typing import TextIO

from instrument.core.actions import Action, Event


class EventFile:
    def __init__(self, file: TextIO) -> None:
        self._rows = csv.writer(file, lineterminator="\n")
        self._rows.writerow(Event._fields)

    def send(self, action: Action) -> None:
        if isinstance(action, Event):
            seconds, gesture, label, value = action
            self._rows.writerow([f"{seconds:.3f}", as_text(gesture), as_text(label), f"{value:.6g}"])


def as_text(cell: str) -> str:
    """A spreadsheet would run a name that looks like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
