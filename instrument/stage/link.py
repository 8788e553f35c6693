"""Child processes, and sending to another process without ever waiting for it."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import Full, Queue
from typing import Any

from instrument.errors import FlexorError
from instrument.stage.messages import Failed

# A fork would copy threads and devices in mid-use, and Windows has none.
PROCESSES = multiprocessing.get_context("spawn")
GONE = (EOFError, OSError)  # what a connection raises once the other process has ended


class Child:
    """Runs `work(connection, *arguments)` in a process, which must end when its connection closes."""

    def __init__(self, name: str, work: Callable[..., None], *arguments: Any) -> None:
        self.connection, far_end = PROCESSES.Pipe()
        self.process = PROCESSES.Process(target=_run, args=(work, far_end, *arguments), name=name, daemon=True)
        self.process.start()
        far_end.close()

    def send(self, message: object) -> None:
        with suppress(*GONE):  # its end is noticed where messages are received
            self.connection.send(message)

    def stop(self, patience_seconds: float = 1.0) -> None:
        self.connection.close()
        self.process.join(patience_seconds)
        self.process.kill()
        self.process.join()


def _run(work: Callable[..., None], connection: Connection, *arguments: Any) -> None:
    # Signals reach the whole process group. The parent hears them, and ends its children in good order.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        try:
            work(connection, *arguments)
        except FlexorError as error:
            connection.send(Failed(error))


class Outbox:
    """A thread does the waiting. Once the receiver is `capacity` messages behind, new ones are dropped."""

    def __init__(self, connection: Connection, capacity: int = 5000) -> None:
        self._connection = connection
        self._waiting: Queue[object] = Queue(capacity)
        self._sender = threading.Thread(target=self._send_all, daemon=True)
        self._sender.start()

    def put(self, message: object) -> bool:
        """Whether there was room."""
        try:
            self._waiting.put_nowait(message)
        except Full:
            return False
        return True

    def close(self, patience_seconds: float = 0.2) -> None:
        """Give what is waiting a moment to leave."""
        self.put(None)
        self._sender.join(patience_seconds)

    def _send_all(self) -> None:
        with suppress(*GONE):
            while (message := self._waiting.get()) is not None:
                self._connection.send(message)
