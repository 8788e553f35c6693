"""A take's `commands-ID.csv`: what reached the instrument besides samples, on the same clock."""

import csv
from pathlib import Path
from typing import TypeAlias, get_args, get_type_hints

from instrument.errors import FlexorError
from instrument.messages import Command, Heard
from instrument.takes.sync import Sync

Entry: TypeAlias = tuple[float, Command | Heard]  # seconds

HEADER = ("timestamp", "command", "argument")
MAX_BYTES = 100_000_000
ARMING = ("arm", "disarm", "toggle", "panic")
_HEARD = get_args(get_type_hints(Heard)["kind"])


def log_row(message: Command | Heard) -> tuple[str, str]:
    return (message.kind, f"{message.number} {message.value!r}") if isinstance(message, Heard) else message


def read_log(path: Path) -> list[Entry]:
    """With times as they arrived. A take that was never armed is one to play later, so its arming is left out."""
    if path.stat().st_size > MAX_BYTES:
        raise FlexorError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Delete it to play the take without.")
    *lines, last = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    separator = next((each for each in ";\t" if lines and each in lines[0]), ",")
    entries = []
    for number, line in enumerate([*lines, last][1:], 2):
        try:
            if line.strip(f" {separator}"):
                entries.append(_entry(*next(csv.reader([line], delimiter=separator))))
        except (ValueError, TypeError, OverflowError, csv.Error):
            if number <= len(lines):  # a last line may have been cut short
                raise FlexorError(
                    f"{path}, line {number}: expected {','.join(HEADER)}. Correct or delete it."
                ) from None
    was_armed = any(message[0] in ("arm", "toggle") for _, message in entries)
    return entries if was_armed else [entry for entry in entries if entry[1][0] not in ARMING]


def _entry(timestamp: str, name: str, argument: str = "") -> Entry:
    seconds, name = int(timestamp) / 1e6, name.strip().lower()
    if name == "synced":
        Sync.model_validate_json(argument)
    if name not in _HEARD:
        return seconds, Command(name, argument.removeprefix("'"))
    number, value = argument.split()
    if not (0 <= int(number) <= 127 and 0 <= float(value) <= 1):
        raise ValueError
    return seconds, Heard(name, int(number), float(value))  # type: ignore[arg-type]
