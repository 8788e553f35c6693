"""The engine process: one pump drains the waiting samples, steps the core and plays its actions.

While audio runs, pyo's block callback calls the pump. Otherwise arriving samples do. Nothing here waits for long.
"""

import gc
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, cast

from instrument.core.actions import Action, Event, Output
from instrument.core.core import Core
from instrument.core.program import Program
from instrument.outputs.osc import OscOutput
from instrument.stage.link import GONE, Outbox
from instrument.stage.messages import Ended, Readings, Ready
from instrument.stage.rig import Rig
from instrument.takes.take import Layout

if TYPE_CHECKING:
    from instrument.sound.rack import Rack

SILENT_CALLBACK_SECONDS = 0.1
FADE_SECONDS = 0.06


def run_engine(front: Connection, source: Connection, program: Program, layout: Layout, rig: Rig) -> None:
    sys.setswitchinterval(0.0005)  # so that no other thread holds up a block
    with ExitStack() as stack:
        engine = Engine(front, source, Core(program, layout))
        stack.callback(engine.outbox.close)
        if rig.osc_out:
            engine.outputs.append(OscOutput(rig.osc_out))
        if rig.audio:
            from instrument.sound.rack import Rack
            from instrument.sound.server import live_server

            server = stack.enter_context(live_server(rig.audio))
            engine.outputs.append(rack := Rack(server, program.preset.uses))
            stack.callback(_fade_out, rack)
            server.setCallback(engine.on_block)
        gc.freeze()  # a collection that walks every library takes longer than a block
        engine.run()


def _fade_out(rack: "Rack") -> None:
    rack.silence()
    time.sleep(FADE_SECONDS)


class Engine:
    def __init__(self, front: Connection, source: Connection, core: Core) -> None:
        self.outputs: list[Output] = []
        self.outbox = Outbox(front)
        self._front, self._inputs, self._core = front, [front, source], core
        self._pumping = threading.Lock()
        self._last_block = -SILENT_CALLBACK_SECONDS

    def run(self) -> None:
        """Until the front has gone."""
        with self._pumping:
            self._play(self._core.rest())
        self.outbox.put(Ready("engine"))
        while self._front in self._inputs:
            if time.perf_counter() - self._last_block < SILENT_CALLBACK_SECONDS:
                time.sleep(SILENT_CALLBACK_SECONDS / 4)
            else:
                wait(self._inputs, SILENT_CALLBACK_SECONDS / 4)
                self._pump()
        with self._pumping:
            self._inputs.clear()
            self._play(self._core.rest())

    def on_block(self) -> None:
        self._last_block = time.perf_counter()
        self._pump()

    def _pump(self) -> None:
        if not self._pumping.acquire(blocking=False):
            return
        try:
            while ready := wait(self._inputs, 0):
                for connection in ready:
                    self._receive(cast(Connection, connection))
        finally:
            self._pumping.release()

    def _receive(self, connection: Connection) -> None:
        try:
            message = connection.recv()
        except GONE:
            self._inputs.remove(connection)
            message = Ended()
        match message:
            case Readings(readings):
                for stream, values in readings:
                    self._play(self._core.feed(stream, values))
            case Ended():
                self._play(self._core.rest())
                self.outbox.put(message)

    def _play(self, actions: Iterable[Action]) -> None:
        for action in actions:
            for output in self.outputs:
                output.send(action)
            if isinstance(action, Event):
                self.outbox.put(action)
