import shutil
from datetime import timedelta

import numpy as np

from instrument.cli.common import open_preset
from instrument.fitting.fit import fit_preset
from instrument.fitting.sync import find_sync, sync_poses, synced
from instrument.machine.settings import Settings
from instrument.messages import Command
from instrument.sources import find_source
from instrument.stage.stage import Stage
from instrument.takes.lock import lock
from instrument.takes.sync import Sync
from tests.command import flexor
from tests.fitting.test_sync import MOVED, poses
from tests.show import until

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


def test_a_locked_sync_brings_its_refit_with_it(profile, tmp_path):
    folder = shutil.copytree(profile.folder, tmp_path / "me")
    plain, now = fit_preset(open_preset("poses"), profile), poses(MOVED)
    checked = synced(plain, profile, now, find_sync(sync_poses(profile), now))
    lock(folder, checked.sync)
    with Stage(find_source("simulator:keys"), QUIET) as stage:
        stage.load([plain], folder)
        assert not stage.learning
        np.testing.assert_equal(stage.program.fitted["pose"].arrays, checked.fitted["pose"].arrays)
        stage.learn([plain.preset], folder)
        until(lambda: stage.poll(0.05) and not stage.learning)
        np.testing.assert_equal(stage.program.fitted["pose"].arrays, checked.fitted["pose"].arrays)


def test_only_a_ready_verdict_locks_and_recording_is_then_refused(profile, concert, phrase, tmp_path):
    folder = shutil.copytree(profile.folder, tmp_path / "me")
    check = ("check", "concert", phrase, "--profile", folder)
    assert flexor(*check, "--lock").returncode == 3
    assert "READY. Locked" in flexor(*check, "--lock", "--expect", "thumb middle little spread lift").stdout
    assert "--unlock" in flexor("record", folder / "thumb", "--source", "simulator", "--seconds", 1).stderr
    assert flexor(*check, "--unlock").stdout == "Unlocked.\n"
