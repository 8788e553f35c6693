"""Drives the real app, with the real engine behind it, by pressing keys."""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from pathlib import Path

from instrument.machine.settings import Settings
from instrument.tui.app import Flexor

QUIET = Settings.model_validate({"audio": {"backend": "none"}, "midi": {"output": "none"}})
SNAPSHOTS = Path(__file__).with_name("snapshots")


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.press = app, pilot, pilot.press

    @property
    def lines(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        """The screen, as a terminal without colour would show it."""
        return "\n".join(strip.text.rstrip() for strip in self.lines) + "\n"

    async def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert self.app.is_running and not self.app.return_code, "the app has ended"
            assert time.monotonic() < deadline, f"still waiting, with this on the screen:\n{self.text}"
            await asyncio.sleep(0.03)

    async def sees(self, words, seconds=120):
        await self.until(lambda: words in self.text, seconds)

    async def matches(self, name, steady=lambda text: text):
        """`steady` blanks what moves, such as meters. FLEXOR_SNAPSHOTS=write renews the files."""
        path = SNAPSHOTS / f"{name}.txt"
        if os.environ.get("FLEXOR_SNAPSHOTS") == "write":
            await asyncio.sleep(1)
            SNAPSHOTS.mkdir(exist_ok=True)
            path.write_text(steady(self.text), encoding="utf-8")
        await self.until(lambda: steady(self.text) == path.read_text(encoding="utf-8"), 15)


@asynccontextmanager
async def driving(*choice, settings=QUIET, size=(80, 24), **options):
    app = Flexor(settings, *choice, **options)
    try:
        async with app.run_test(size=size) as pilot:
            yield Driver(app, pilot)
    finally:
        app.close_stage()
