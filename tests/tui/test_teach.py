import asyncio
import csv

from instrument.simulator.lesson import lesson
from instrument.simulator.moves import Move
from instrument.simulator.player import Player
from instrument.stage.choice import Choice, profile_folder
from instrument.takes.profile import Profile
from tests.command import flexor
from tests.fake_dongle import FakeDongle
from tests.tui.driving import driving

ONE_FINGER = """
gestures.fingers = { model = "dtw", labels = ["index"] }
patches.piano = {}
map = [{ from = "fingers", to = "piano", notes = { index = "E3" } }]
"""


async def test_a_lesson_counts_down_and_leaving_it_loses_only_that_take(tmp_path):
    (folder := tmp_path / "[b]me").mkdir()
    async with driving(Choice(str(folder)), page="teach") as user:
        await user.until(lambda: user.app.stage and user.app.stage.is_ready and not user.app.stage.learning)
        await user.matches("teach")
        await user.press("enter")
        await user.sees("Get ready")
        await user.sees("● Recording")
        await user.press("escape")
        await user.matches("teach_paused")
        await user.press("s")
        await user.sees("tell Flexor how the band sits")
        await user.press("p")
        await user.sees("cannot learn")
    assert list(folder.iterdir()) == []


async def test_a_take_is_deleted_and_restored(tmp_path):
    folder = lesson(tmp_path / "me", Player(), ["rest", "lift"])
    async with driving(Choice(str(folder), preset="lift"), page="teach") as user:
        await user.sees("3 takes")
        await user.press("b", "down", "d")
        await user.sees("1  deleted")
        assert len(Profile(folder).takes("lift")) == 2
        await user.press("u")
        await user.sees("Restored lift/1.")
        assert len(Profile(folder).takes("lift")) == 3


async def test_the_simulated_players_profile_is_not_changed():
    async with driving(Choice(preset="lift"), page="teach") as user:
        await user.sees("is built in")
        await user.press("b", "d")
        await user.sees("⚠ The simulated player's profile is built in")
        assert "  deleted" not in user.text


async def obey_the_screen(user, band):
    answered = None
    while True:
        teaching = getattr(user.app.screen, "teaching", None)
        if teaching and (attempt := teaching.attempt) and attempt is not answered:
            answered = attempt
            band.add(*(Move(at - attempt.seconds, *move) for at, *move in attempt.step.prompt.moves[:28]))
        await asyncio.sleep(0.05)


async def test_from_an_empty_profile_through_a_lesson_to_a_recorded_performance(tmp_path):
    (preset := tmp_path / "one.toml").write_text(ONE_FINGER)
    with FakeDongle(tmp_path) as dongle:
        Choice(source=dongle.source, preset=str(preset)).remember()
        async with driving(takes=tmp_path / "takes") as user:
            await user.sees("New profile")
            await user.press("end", "enter", *"ada", "enter", "enter")
            await user.sees("to teach")
            arm = asyncio.create_task(obey_the_screen(user, dongle.band))
            await user.press("enter")
            await user.sees("▲")
            await user.sees("p to perform")
            arm.cancel()
            assert len(dongle.band.vibrations) >= 4
            stage = user.app.stage
            await user.press("p")
            await user.press(user.app.settings.key_for("record"), "space")
            await user.until(lambda: stage.status.armed and stage.status.is_recording)
            dongle.band.add(*(Move(1 + 0.6 * beat, "index") for beat in range(4)))
            ends = dongle.band._performance.seconds + 4
            await user.until(lambda: dongle.band._performance.seconds > ends)
    assert Profile(profile_folder("ada")).labels == ["index", "fist", "rest", "spread"]
    (take,), events = (tmp_path / "takes").rglob("emg-*.csv"), tmp_path / "events.csv"
    flexor("render", preset, take, "--profile", "ada", "--events", events)
    assert [row["label"] for row in csv.DictReader(events.read_text().splitlines())].count("index") == 4
