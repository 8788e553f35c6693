"""The process that holds the MIDI ports and the OSC command port."""

import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection

from instrument.machine.settings import Settings
from instrument.messages import Ready
from instrument.stage.link import GONE

TEND_SECONDS = 0.05


def run_controls(front: Connection, engine: Connection, settings: Settings) -> None:
    """Until the engine has gone, whatever becomes of the front. No message waits for the tending."""
    sys.setswitchinterval(0.0005)  # so that a port's thread never waits long
    to_front, to_engine = _Sender(front), _Sender(engine)
    with ExitStack() as ports:
        midi = None
        if {settings.midi.input, settings.midi.output} != {"none"}:
            from instrument.outputs.midi_ports import MidiPorts

            midi = ports.enter_context(closing(MidiPorts(settings, to_engine)))

        def tend() -> float:
            for notice in midi.tend() if midi else ():
                to_front(notice)
            return time.monotonic() + TEND_SECONDS

        due = tend()
        to_front(Ready())
        while True:
            try:
                action = engine.recv() if engine.poll(max(0, due - time.monotonic())) else None
            except GONE:
                return
            if action and midi:
                midi.send(action)
            if time.monotonic() >= due:
                due = tend()


class _Sender:
    """For any thread. That the other process has gone is no error."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._sending = connection, threading.Lock()

    def __call__(self, message: object) -> None:
        with self._sending, suppress(*GONE):
            self._connection.send(message)
