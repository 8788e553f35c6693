"""A profile is one player's takes, in a folder for each label."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from instrument.errors import FlexorError
from instrument.labels import FINGERS
from instrument.takes.files import NOTE, TakeFiles, read_files, takes_in
from instrument.takes.take import STREAMS, Take


class Profile:
    """The takes that a folder held when it was opened. Each is read when first needed, and nothing is written."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise FlexorError(
                f"There is no profile at {folder}. Name a folder that has a folder of takes for each label."
            )
        self._files: dict[str, list[TakeFiles]] = {}
        for path in sorted(self.folder.iterdir()):
            if path.is_dir() and not path.name.startswith(".") and (takes := takes_in(path)):
                self._files.setdefault(path.name.strip().lower(), []).extend(takes.values())
        self._takes: dict[str, list[Take]] = {}
        self._digests: dict[str, list[dict[str, str]]] = {}

    @property
    def labels(self) -> list[str]:
        """The fingers in their order, then the others by name."""
        return sorted(self._files, key=lambda label: ((*FINGERS, label).index(label), label))

    def takes(self, label: str) -> list[Take]:
        if label not in self._takes:
            self._takes[label] = [read_files(files) for files in self._files.get(label, ())]
        return self._takes[label]

    def digest(self, labels: Iterable[str]) -> str:
        """Changes with the content of those labels' takes, and not with where the profile lies."""
        contents = [(label, self._digests_of(label)) for label in sorted(labels)]
        return hashlib.sha256(repr(contents).encode()).hexdigest()

    def _digests_of(self, label: str) -> list[dict[str, str]]:
        if label not in self._digests:
            self._digests[label] = [
                {kind: _digest(path) for kind, path in files.items() if kind in (*STREAMS, NOTE)}
                for files in self._files.get(label, ())
            ]
        return self._digests[label]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
