"""The process that holds the MIDI ports and the OSC command port."""

from contextlib import suppress
from multiprocessing.connection import Connection

from instrument.machine.settings import Settings
from instrument.messages import Ready
from instrument.stage.link import GONE


def run_controls(front: Connection, engine: Connection, settings: Settings) -> None:
    front.send(Ready())
    with suppress(*GONE):
        while True:
            engine.recv()
