"""The processes of a performance, and the wires between them."""

from contextlib import ExitStack
from pathlib import Path

from instrument.machine.settings import Settings
from instrument.sources.source import Source
from instrument.stage.link import PROCESSES, Child


class Crew:
    """Each is named and not imported, so the front loads no device library."""

    def __init__(self, source: Source, settings: Settings, takes: Path) -> None:
        with ExitStack() as ends:  # once only the children hold them, each sees the other's end
            (heard, fed), (played, ports), (taped, taping) = (
                map(ends.enter_context, PROCESSES.Pipe(duplex)) for duplex in (False, True, False)
            )
            self.engine = Child("engine", "instrument.stage.engine:run_engine", heard, played, taping, settings)
            self.source = Child("source", "instrument.stage.feeder:feed", fed, source)
            self.controls = Child("controls", "instrument.stage.controls:run_controls", ports, settings)
            self.recorder = Child(
                "recorder", "instrument.stage.recorder:record_takes", taped, takes, source.is_simulated
            )
        self.children = (self.engine, self.source, self.controls, self.recorder)

    def stop(self) -> list[object]:
        """The engine goes first, so that the others hear its last notes end. Returns the recorder's last words."""
        self.source.connection.close()
        self.engine.stop()
        last_words = list(self.recorder.remaining(patience_seconds=5))
        for child in self.children[1:]:
            child.stop()
        return last_words
