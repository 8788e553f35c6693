"""The `flexor` command in a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import time
from contextlib import contextmanager, suppress

from tests.command import command
from tests.show import in_background, until


class Terminal:
    def __init__(self, words, size, **options):
        self._near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", *reversed(size), 0, 0))
        self.writes, self.began = [], time.perf_counter()
        options["env"] = {**options.get("env", os.environ), "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.process = subprocess.Popen(
            command(*words), stdin=far, stdout=far, stderr=far, start_new_session=True, **options
        )
        os.close(far)
        in_background(self._read)

    def _read(self):
        with suppress(OSError):
            while output := os.read(self._near, 1 << 16):
                self.writes.append((time.perf_counter(), output))

    @property
    def text(self):
        """All that it has written, without escape codes."""
        return re.sub(
            r"\x1b\[[0-?]*[ -/]*[@-~]", "", b"".join(output for _, output in self.writes).decode(errors="replace")
        )

    def sees(self, words):
        until(lambda: time.sleep(0.01) or words in self.text, 120)

    def press(self, keys):
        os.write(self._near, keys.encode())
        return time.perf_counter()


@contextmanager
def in_a_terminal(*words, size=(80, 24), **options):
    terminal = Terminal(words, size, **options)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
