"""Makes the picture of the Perform screen, from the running app: `make media`. It needs jackd."""

import asyncio
import os
import re
from pathlib import Path

from instrument.machine.settings import Settings
from instrument.simulator.keys import Press
from instrument.stage.choice import Choice
from tests.jack import dummy_jack
from tests.tui.driving import driving

PHRASE = [("lift", 1.4), ("lift", 1.0), ("lift", 0.9), ("thumb", 0.17), ("index", 0.17), ("ring", 0.3)]


async def picture():
    async with driving(Choice(), settings=Settings(), size=(100, 30), orders=["arm"]) as app:
        await app.sees("ARMED")
        for label, seconds in PHRASE:
            app.app.stage.ask_source(Press(label))
            await asyncio.sleep(seconds)
        return app.app.export_screenshot(title="flexor", simplify=True)


if __name__ == "__main__":
    with dummy_jack() as jack:
        os.environ.update(jack.environment)
        svg = asyncio.run(picture())
    Path(__file__).with_name("perform.svg").write_text(re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S), "utf-8")
