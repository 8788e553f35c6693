"""The front's handle on a live performance."""

from collections.abc import Iterator
from multiprocessing.connection import wait
from typing import Self

from instrument.core.program import Program
from instrument.errors import FlexorError
from instrument.sources.source import Source
from instrument.stage.engine import run_engine
from instrument.stage.feeder import feed
from instrument.stage.link import GONE, PROCESSES, Child
from instrument.stage.messages import Failed, Ready
from instrument.stage.rig import Rig


class Stage:
    """Runs the engine and the source, each in a process of its own, for as long as the `with` block lasts."""

    def __init__(self, program: Program, source: Source, rig: Rig) -> None:
        if source.take:
            program.check_take(source.take)
        layout = source.layout or program.layout
        program.check_layout(layout, "The source")
        heard, fed = PROCESSES.Pipe(duplex=False)
        with heard, fed:
            self._engine = Child("engine", run_engine, heard, program, layout, rig)
            self._feeder = Child("source", feed, fed, source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.stop()
        self._feeder.stop()

    def messages(self, patience_seconds: float) -> Iterator[object]:
        """What the engine has said, after waiting that long at most for it to say something."""
        while wait([self._engine.connection], patience_seconds):
            patience_seconds = 0
            try:
                message = self._engine.connection.recv()
            except GONE:
                raise FlexorError("The engine stopped unexpectedly. Start Flexor again.") from None
            if isinstance(message, Failed):
                raise message.error
            if isinstance(message, Ready):
                self._feeder.send(message)
            yield message
