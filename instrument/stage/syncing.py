"""The sync command: three prompted poses, and then the correction."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from instrument.errors import FlexorError
from instrument.fitting.sync import find_sync, sync_poses
from instrument.messages import Command, Notice
from instrument.sources.source import Buzz, Reading
from instrument.stage.prompts import SYNC_PROMPTS, Prompter
from instrument.takes.profile import Profile
from instrument.takes.take import Take

if TYPE_CHECKING:
    from instrument.stage.stage import Stage


class Syncing(Prompter):
    """It disarms, or the poses would play. Once it succeeds, the `Sync` is among the stage's news."""

    def __init__(self, stage: "Stage") -> None:
        super().__init__(SYNC_PROMPTS, stage.layout)
        self._stage, self._takes = stage, dict[str, list[Take]]()
        stage.obey(Command("disarm"))
        self._go_on()

    def hear(self, readings: Sequence[Reading]) -> None:
        for prompt, take in self.feed(readings):
            self._takes[prompt.label] = [take]
            self._go_on()

    def _go_on(self) -> None:
        stage = self._stage
        stage.ask_source(Buzz(1))
        if self.prompt:
            stage.ask_source(self.prompt)
            stage.notify(Notice("sync", f"Sync: {self.prompt.words}."))
            return
        stage.syncing = None
        try:
            if not stage.profile:
                raise FlexorError("There is no profile to sync with.")
            stage.set_sync(sync := find_sync(sync_poses(Profile(stage.profile)), self._takes))
        except (FlexorError, OSError) as error:
            stage.notify(Notice("sync", str(error), is_fault=True))
        else:
            stage.notify(Notice("sync", " ".join([f"Synced: {sync}. Arm to play.", *sync.remarks]), bool(sync.remarks)))
            stage.news.append(sync)
