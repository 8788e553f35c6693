"""Starts the crew, notices when the engine hangs, and gives up on a crew that keeps stopping."""

import time
from collections import deque
from pathlib import Path

from instrument.errors import FlexorError
from instrument.machine.settings import Settings
from instrument.sources.source import Source
from instrument.stage.crew import Crew

HUNG_SECONDS = 10.0
MOST_RESTARTS, RESTART_SECONDS = 3, 30.0


class Supervisor:
    def __init__(self) -> None:
        self._restarts: deque[float] = deque(maxlen=MOST_RESTARTS)

    def start(self, source: Source, settings: Settings, takes: Path) -> None:
        self.crew = Crew(source, settings, takes)
        self.starting = {"engine", "source", "controls"}  # each leaves once it is ready
        self.hear_engine()

    def hear_engine(self) -> None:
        self._last_heard = time.monotonic()

    @property
    def is_engine_hung(self) -> bool:
        return time.monotonic() - self._last_heard > HUNG_SECONDS

    def count_crash(self, who: str, why: str) -> None:
        """Raises where restarting has not helped."""
        now = time.monotonic()
        if len(self._restarts) == MOST_RESTARTS and now - self._restarts[0] < RESTART_SECONDS:
            raise FlexorError(f"{who} keeps stopping. {why}")
        self._restarts.append(now)
