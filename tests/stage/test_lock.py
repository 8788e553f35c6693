import shutil
from datetime import timedelta

from instrument.machine.settings import Settings
from instrument.messages import Command
from instrument.sources import find_source
from instrument.stage.stage import Stage
from instrument.takes.lock import lock
from instrument.takes.sync import Sync
from tests.command import flexor

QUIET = Settings.model_validate({"audio": {"backend": "none"}, "midi": {"output": "none"}})


def test_the_stage_keeps_to_the_lock_and_calls_out_doubts(profile, concert, tmp_path):
    folder = shutil.copytree(profile.folder, tmp_path / "me")
    made = lock(folder, Sync(rotation=2))
    with Stage(find_source("simulator:keys"), QUIET) as stage:
        stage.load([concert], folder)
        stage.obey(Command("sync"))
        assert (stage.program.sync, stage.syncing, stage.faults) == (Sync(rotation=2), None, {})
        shutil.rmtree(folder / "ring")
        old = made.model_copy(update={"made": made.made - timedelta(days=1)})
        (folder / "lock.json").write_text(old.model_dump_json())
        stage.load([concert])
        assert "ring have changed" in stage.faults["lock"].text
        assert old.when in stage.faults["lock"].text
        (folder / "lock.json").write_text("{")
        stage.load([concert])
        assert "cannot be read" in stage.faults["lock"].text


def test_only_a_ready_verdict_locks_and_recording_is_then_refused(profile, concert, phrase, tmp_path):
    folder = shutil.copytree(profile.folder, tmp_path / "me")
    check = ("check", "concert", phrase, "--profile", folder)
    assert flexor(*check, "--lock").returncode == 3
    assert "READY. Locked" in flexor(*check, "--lock", "--expect", "thumb middle little spread lift").stdout
    assert "--unlock" in flexor("record", folder / "thumb", "--source", "simulator", "--seconds", 1).stderr
    assert flexor(*check, "--unlock").stdout == "Unlocked.\n"
