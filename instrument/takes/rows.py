"""Reads a table that has words in it, such as a log or a list of events, as spreadsheets save it."""

import csv
from pathlib import Path
from typing import NamedTuple

from instrument.errors import FlexorError
from instrument.takes.table import read_text

MAX_BYTES, MAX_LINE = 100_000_000, 100_000


class Row(NamedTuple):
    line: int
    cells: list[str]
    may_be_cut: bool  # it is the last, and has no line end


def read_rows(path: Path) -> list[Row]:
    """The header first, and no blank rows."""
    if path.stat().st_size > MAX_BYTES:
        raise FlexorError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Shorten it, or move it away.")
    lines = read_text(path).split("\n")
    separator = max(",;\t", key=next(filter(str.strip, lines), "").count)
    # Line by line, so that a stray quote spoils only its own row.
    rows = ([cell.strip() for cell in next(csv.reader([line[:MAX_LINE]], delimiter=separator))] for line in lines)
    return [Row(line, cells, line == len(lines)) for line, cells in enumerate(rows, 1) if any(cells)]
