"""One patch in a rack, kept from hurting the others."""

import time
from collections.abc import Callable
from pathlib import Path

from pyo import SigTo

from instrument.errors import FlexorError
from instrument.preset.parameter import Parameter
from instrument.sound.graph import Gate
from instrument.sound.library import blame
from instrument.sound.master import FADE_SECONDS
from instrument.sound.patch import Patch
from instrument.sound.patience import BLOCK_SECONDS, within

MOST_OVERRUNS = 15  # in a row, since a busy machine holds up any code now and then


class Slot:
    """If its code raises, never returns, or keeps making the sound late, it fades out for good."""

    def __init__(self, file: Path, report: Callable[[FlexorError], None]) -> None:
        self.file, self._report = file, report
        self.patch: Patch | None = None
        self.controls: dict[str, tuple[Parameter, SigTo, float]] = {}  # with the preset's value
        self.held: set[int] = set()
        self.is_drone = False  # nothing but its level ever ends it
        self.gate = Gate(0)
        self._overruns: dict[tuple[str, bool], int] = {}  # by method, and a note's start apart from its end

    def call(self, method: str, *arguments: float) -> None:
        if self.patch:
            try:
                began = time.perf_counter()
                within(BLOCK_SECONDS, getattr(self.patch, method), *arguments)
                self._judge(method, all(arguments), time.perf_counter() - began > self.patch.block_seconds)
            except Exception as error:
                self.fail(error)

    def fail(self, error: Exception) -> None:
        self.patch = None
        self.gate.move(0, FADE_SECONDS)
        self._report(error if isinstance(error, FlexorError) else blame(self.file, error))

    def _judge(self, method: str, is_start: bool, is_late: bool) -> None:
        overruns = self._overruns[method, is_start] = is_late * (self._overruns.get((method, is_start), 0) + 1)
        if overruns > MOST_OVERRUNS:
            raise FlexorError(f"{self.file}: {method}() keeps taking longer than a block. Move its work to build().")
