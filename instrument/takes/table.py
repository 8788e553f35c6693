"""Reads a table of numbers as people and spreadsheets save it."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from instrument.errors import FlexorError
from instrument.takes.take import Array

MAX_BYTES = 500_000_000  # some fifteen hours of a Myo's EMG
HEADER_LINES = 20  # how far down a title may push the header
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
    columns = [names.index(name) for name in chosen]
    body = lines[at + 1 :] if separator == "," else [line.replace(",", ".") for line in lines[at + 1 :]]
    remarks = []
    if body and body[-1].strip() and not _is_whole(body[-1], separator, columns):
        remarks.append(f"{path}: the last line was cut short, and is left out.")
        body.pop()
    rows = {number: line for number, line in enumerate(body, at + 2) if line.strip(SEPARATORS + '"')}
    if not rows:
        return Table(np.empty((0, len(columns))), tuple(remarks))
    return Table(_numbers(path, rows, separator, columns), tuple(remarks))


def _header(path: Path, lines: Sequence[str], first: str) -> tuple[int, str, list[str]]:
    for at, line in enumerate(lines[:HEADER_LINES]):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:100_000].strip(" ")], delimiter=separator, skipinitialspace=True), [])
            names = ["".join(filter(str.isalnum, cell.lower())) for cell in cells]
            if first in names and sum(map(bool, names)) > 1:
                return at, separator, names
    raise FlexorError(f"{path} has no header with a {first!r} column. Add one, such as {first},emg1,emg2,...")


def _parse(lines: Sequence[str], separator: str, columns: Sequence[int]) -> Array:
    values = np.loadtxt(
        lines, delimiter=separator.strip(" ") or None, usecols=columns, quotechar='"', ndmin=2, comments=None
    )
    if not np.isfinite(values).all():
        raise ValueError
    return values


def _is_whole(line: str, separator: str, columns: Sequence[int]) -> bool:
    try:
        _parse([line], separator, columns)
    except ValueError:
        return False
    return True


def _numbers(path: Path, rows: dict[int, str], separator: str, columns: Sequence[int]) -> Array:
    try:
        return _parse(list(rows.values()), separator, columns)
    except ValueError:
        number = next(number for number, line in rows.items() if not _is_whole(line, separator, columns))
        problem = f"expected {len(columns)} numbers, but found {rows[number][:80]!r}"
        raise FlexorError(f"{path}, line {number}: {problem}. Correct or delete that line.") from None
