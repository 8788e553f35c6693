"""The source's process: it passes readings to the engine."""

from multiprocessing.connection import Connection

from instrument.sources.source import Source
from instrument.stage.messages import Ended, Readings


def feed(front: Connection, engine: Connection, source: Source) -> None:
    front.recv()  # wait until the engine is ready, or the first notes would come in a heap
    for readings in source.read():
        if readings:
            engine.send(Readings(readings))
        if front.poll():
            front.recv()
    engine.send(Ended())
