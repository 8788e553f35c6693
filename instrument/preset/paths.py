"""Paths that were typed on another computer."""

import os
import shlex
import subprocess
import unicodedata
from pathlib import Path, PureWindowsPath


def beside(folder: Path, written: str) -> Path:
    """With either slash, in any letter case, and however a file system spells accents. It may not exist."""
    typed = Path(written.replace("\\", "/"))
    for part in typed.parts:
        folder = _child(folder, part)
    return folder


def leaves(folder: Path, start: Path, written: str) -> bool:
    """Whether a path from `start` would be lost if the folder were sent alone."""
    path = Path(os.path.realpath(beside(start, written)))
    return bool(PureWindowsPath(written).anchor) or not path.is_relative_to(folder.resolve())


def as_typed(*words: str | Path) -> str:
    """Quoted for this computer's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)([str(word) for word in words])


def _child(folder: Path, name: str) -> Path:
    try:
        if (folder / name).exists():
            return folder / name
        return min(each for each in folder.iterdir() if _folded(each.name) == _folded(name))
    except (OSError, ValueError):  # no such folder, or no such name
        return folder / name.replace("\0", "")[:200]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
