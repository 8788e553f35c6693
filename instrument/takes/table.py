"""Reads a table of numbers as people and spreadsheets save it."""

import csv
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from instrument.errors import FlexorError
from instrument.takes.take import Array

MAX_BYTES = 500_000_000  # some fifteen hours of a Myo's EMG
HEADER_LINES = 20  # how far down a title may push the header
BLOCK_LINES = 1000  # parsed at once; only a bad block is searched line by line
MAX_LINE = 100_000  # characters; the csv module takes little more
SEPARATORS = ",;\t| "


class Table(NamedTuple):
    values: Array  # (rows, chosen columns)
    remarks: tuple[str, ...]


def read_table(path: Path, first: str, choose: Callable[[Sequence[str]], Sequence[str]]) -> Table:
    """The column named `first`, followed by those that `choose` picks from the header's names."""
    if path.stat().st_size > MAX_BYTES:
        raise FlexorError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Split it into shorter takes.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FlexorError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    if not text.strip():
        return Table(np.empty((0, 1)), ())
    lines = text.split("\n")
    at, separator, names = _header(path, lines, first)
    chosen = [first, *choose(names)]
    if unclear := [name for name in chosen if names.count(name) != 1]:
        raise FlexorError(f"{path}, line {at + 1}: the header must name the column {unclear[0]!r} exactly once.")
    form = _Form(separator, len(names), [names.index(name) for name in chosen])
    remarks = []
    if len(lines) > at + 1 and not _is_blank(lines[-1]) and form.parse(lines[-1:]) is None:
        remarks.append(f"{path}: the last line was cut short, and is left out.")
        lines.pop()
    blocks = [_block(path, lines, start, form) for start in range(at + 1, len(lines), BLOCK_LINES)]
    return Table(np.vstack([np.empty((0, len(chosen))), *blocks]), tuple(remarks))


def _header(path: Path, lines: Sequence[str], first: str) -> tuple[int, str, list[str]]:
    """Spaces are tried last, because a title may mention `first` too."""
    for separator, (at, line) in product(SEPARATORS, enumerate(lines[:HEADER_LINES])):
        names = ["".join(filter(str.isalnum, cell.lower())) for cell in _cells(line, separator)]
        if first in names and sum(map(bool, names)) > 1:
            return at, separator, names
    raise FlexorError(f"{path} has no header with a {first!r} column. Add one, such as {first},emg1,emg2,...")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:MAX_LINE].strip(" ")], delimiter=separator, skipinitialspace=True), [])


def _is_blank(line: str) -> bool:
    return not line.strip().strip(SEPARATORS + '"')


class _Form(NamedTuple):
    separator: str
    width: int  # of the header
    columns: Sequence[int]

    def parse(self, lines: Sequence[str]) -> Array | None:
        """None unless each line that is not blank gives one row of finite numbers."""
        rows = [self._plain(line) for line in lines if not _is_blank(line)]
        if not rows:
            return np.empty((0, len(self.columns)))
        if any(map(self._is_too_wide, rows)):
            return None
        delimiter = self.separator.strip(" ") or None
        try:
            values = np.loadtxt(rows, delimiter=delimiter, usecols=self.columns, quotechar='"', ndmin=2, comments=None)
        except ValueError:
            return None
        return values if len(values) == len(rows) and np.isfinite(values).all() else None

    def _plain(self, line: str) -> str:
        line = line.replace("\N{MINUS SIGN}", "-")
        if '"' in line:
            # Text in quotes is no number and may hold separators. An open quote would swallow the next lines.
            cells = ["text"] if line.count('"') % 2 else _cells(line, self.separator)
            line = self.separator.join("text" if self.separator in cell else cell or '""' for cell in cells)
        return line if self.separator == "," else line.replace(",", ".")

    def _is_too_wide(self, line: str) -> bool:
        """Decimal commas between commas, or two lines run together, would shift numbers into the wrong columns."""
        return line.count(self.separator) >= self.width and any(_cells(line, self.separator)[self.width :])


def _block(path: Path, lines: Sequence[str], start: int, form: _Form) -> Array:
    block = lines[start : start + BLOCK_LINES]
    if (values := form.parse(block)) is not None:
        return values
    number, line = next((number, line) for number, line in enumerate(block, start + 1) if form.parse([line]) is None)
    problem = f"expected {len(form.columns)} numbers, but found {line[:80]!r}"
    raise FlexorError(f"{path}, line {number}: {problem}. Correct or delete that line.")
