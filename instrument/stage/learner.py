"""Learning and reloading in the background, while the old models play."""

from collections.abc import Sequence
from pathlib import Path

from instrument.errors import FlexorError
from instrument.fitting.learn import Learned, Learning
from instrument.messages import Notice
from instrument.preset.schema import Preset
from instrument.stage.choice import Choice
from instrument.stage.link import Child
from instrument.takes.take import Take


class Learner:
    """It runs one fitter at a time: the latest request wins."""

    def __init__(self, take: Take | None) -> None:
        self._take = take
        self.fitter: Child | None = None
        self.progress: Learning | None = None
        self.saved = ""  # the files being reloaded

    def learn(self, presets: Sequence[Preset], profile: Path, sync: Path | None) -> None:
        self.stop()
        self.saved, self.progress = "", Learning("the gestures", 0, 1)
        self.fitter = Child("fitter", "instrument.stage.fitter:fit", presets, profile, sync, self._take)

    def reload(self, choice: Choice, profile: Path, saved: Sequence[Path]) -> None:
        self.stop()
        self.saved, self.progress = ", ".join(file.name for file in saved), Learning("the changes", 0, 1)
        self.fitter = Child("fitter", "instrument.stage.fitter:reload", choice, profile, self._take)

    def stop(self) -> None:
        if self.fitter:
            self.fitter.stop(patience_seconds=0)
        self.fitter = self.progress = None

    def success(self, learned: Learned) -> Notice:
        reloaded = [f"Reloaded {self.saved}."] if self.saved else []
        return Notice("learning", " ".join([*reloaded, *learned.remarks]))

    def failure(self, error: FlexorError, *, plays_on: bool) -> Notice:
        still = f" The last {'version plays' if self.saved else 'models play'} on." if plays_on else ""
        return Notice("learning", f"{error}{still}", is_fault=True)
