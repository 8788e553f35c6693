"""The process that holds the MIDI ports and the OSC command port."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from math import inf
from multiprocessing.connection import Connection

from instrument.address import Address, parse_address
from instrument.errors import FlexorError
from instrument.machine.settings import Settings
from instrument.messages import Notice, Ready
from instrument.sources.osc_commands import command_from_osc, is_release
from instrument.sources.osc_listener import OscListener
from instrument.stage.link import GONE, hurry

TEND_SECONDS, RETRY_SECONDS, REMARK_SECONDS = 0.05, 0.5, 5.0


def run_controls(front: Connection, engine: Connection, settings: Settings) -> None:
    """Until the engine has gone, whatever becomes of the front. No message waits for the tending."""
    hurry()
    to_front, to_engine = _Sender(front), _Sender(engine)
    with ExitStack() as ports:
        midi = None
        if {settings.midi.input, settings.midi.output} != {"none"}:
            from instrument.outputs.midi_ports import MidiPorts

            midi = ports.enter_context(closing(MidiPorts(settings, to_engine)))

        if settings.osc.input:
            _hear_osc(parse_address(settings.osc.input), to_front, to_engine)

        def tend() -> float:
            for notice in midi.tend() if midi else ():
                to_front(notice)
            return time.perf_counter() + TEND_SECONDS

        due = tend()
        to_front(Ready())
        while True:
            wake = min(due, midi.catch_up()) if midi else due
            try:
                action = engine.recv() if engine.poll(max(0, wake - time.perf_counter())) else None
            except GONE:
                return
            if action and midi:
                midi.send(action)
            if time.perf_counter() >= due:
                due = tend()


def _hear_osc(address: Address, to_front: Callable[[object], None], to_engine: Callable[[object], None]) -> None:
    """Tries the port now, and leaves a thread to listen, or to wait until the port is free."""
    listener = None
    try:
        listener = OscListener(address)
    except FlexorError as error:
        to_front(Notice("osc", str(error), is_fault=True))

    def listen(listener: OscListener | None) -> None:
        while not listener:
            time.sleep(RETRY_SECONDS)
            with suppress(FlexorError):
                listener = OscListener(address)
                to_front(Notice("osc", f"Hearing OSC commands on {address}."))
        last_remark = -inf
        while True:
            for message in listener.receive(patience_seconds=60):
                if command := command_from_osc(*message):
                    to_engine(command)
                elif not is_release(*message) and time.perf_counter() - last_remark > REMARK_SECONDS:
                    last_remark = time.perf_counter()
                    to_front(Notice("osc", f"{message.address[:60]!r} is no OSC command as sent. Try /flexor/arm."))

    threading.Thread(target=listen, args=(listener,), daemon=True).start()


class _Sender:
    """For any thread. That the other process has gone is no error."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._sending = connection, threading.Lock()

    def __call__(self, message: object) -> None:
        with self._sending, suppress(*GONE):
            self._connection.send(message)
