import asyncio
import re
import shutil

from instrument.coach import phrase
from instrument.simulator.band import Band
from instrument.simulator.moves import Move
from instrument.simulator.player import Player
from instrument.stage.choice import Choice
from instrument.takes.files import write_take
from instrument.takes.lock import read_lock
from tests.tui.driving import driving


def test_from_the_band_to_a_locked_profile(profile, tmp_path, monkeypatch):
    for name, value in {"HOLDS": 1, "STILL_SECONDS": 1, "PLAYING_SECONDS": 2}.items():
        monkeypatch.setattr(phrase, name, value)
    folder = shutil.copytree(profile.folder, tmp_path / "me")

    def steady(text):
        """The banner's news comes and goes."""
        return re.sub(r"(?s)(.*╯\n).*", r"\1", text)

    async def drive():
        async with driving(Choice(str(folder), "simulator:keys", "spread"), page="check") as driver:
            await driver.sees("Press Enter")
            await driver.matches("check", steady)
            await driver.press("enter")
            await driver.sees("Make a firm fist")
            await driver.press("escape")
            await driver.sees("The sync is cancelled")
            assert not driver.app.stage.syncing
            await driver.press("enter")
            await driver.sees("Play a passage")
            await driver.sees("in all")
            assert re.search(r"✓ spread +● +1/1", driver.text)
            assert "all 8 work" in driver.text
            await driver.press("l")
            await driver.sees("Locked for the show")
            assert read_lock(folder).sync.rotation == driver.app.stage.sync.rotation
            await driver.press("u")
            await driver.sees("Unlocked")
            assert not read_lock(folder)

    asyncio.run(drive())


def test_a_mistake_joins_the_lesson_and_is_cured(profile, tmp_path, monkeypatch):
    """This lesson's spread was taught with the band turned, so that the player's own is missed."""
    for name, value in {"HOLDS": 2, "STILL_SECONDS": 1, "PLAYING_SECONDS": 1}.items():
        monkeypatch.setattr(phrase, name, value)
    shutil.copytree(profile.folder / "rest", tmp_path / "rest")
    write_take(Player(band=Band(rotation=2)).perform([Move(1.5, "spread", 4)], 4.5), tmp_path / "spread", "1")

    async def drive():
        async with driving(Choice(str(tmp_path), "simulator:keys", "spread"), page="check") as driver:
            await driver.sees("Press Enter")
            await driver.press("enter")
            await driver.sees("Teach 'spread' again")
            assert "cannot sync" in driver.text
            await driver.press("a")
            await driver.sees("Added to the lesson: spread")
            await driver.sees("Press Enter")
            await driver.press("enter")
            await driver.sees("2/2", 60)

    asyncio.run(drive())
