import asyncio
import re

from instrument.preset.files import find_preset
from instrument.stage.choice import Choice
from tests.tui.driving import driving


def test_a_model_and_a_parameter_are_changed_kept_reverted_and_saved(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    async def flow():
        async with driving(Choice(preset="lift"), page="shape") as user:
            await user.until(lambda: len(re.findall(r"(onset |static)( +(● )?\d+){3}", user.text)) == 2)
            await user.press("right")
            await user.sees("LR · attack")
            await user.press("down", "down", *["shift+right"] * 9)
            await user.sees("LR · attack 900 ms")
            await user.press("backspace", "down", "down", "left")
            await user.sees("2 unsaved")
            await user.press("p")
            await user.sees("LR · attack")
            await user.press("h")
            await user.sees("2 unsaved")
            await user.press(*["down"] * 4, "backspace")
            await user.sees("1 unsaved")
            await user.press("s")
            await user.sees("by the name my-lift")
            await user.matches("shape", lambda text: "\n".join(line[:48] for line in text.splitlines()[1:21]) + "\n")
            await user.press("left")
            await user.sees("1 unsaved")
            await user.press("u")
            await user.until(lambda: "unsaved" not in user.text)

    asyncio.run(flow())
    assert find_preset("my-lift").read_text() == find_preset("lift").read_text().replace('"nn"', '"lr"')
