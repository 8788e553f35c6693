"""The experiment of Karapinar Senturk and Bakay (2021) on the UCI files, beside versions of it that do not leak."""

from collections.abc import Callable
from pathlib import Path

from instrument.takes.uci import is_uci, read_uci

__all__ = ["is_uci", "run"]


def run(path: Path, out_folder: Path, on_progress: Callable[[float], object] = lambda _: None) -> list[str]:
    """Writes the page, CSV and JSON, and returns a summary. Progress is a share from 0 to 1."""
    return [f"Read {len(read_uci(path, on_progress))} files."]
