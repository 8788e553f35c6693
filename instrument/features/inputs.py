"""The table of what a classifier or a continuous model can read."""

from dataclasses import dataclass

from instrument.takes.take import EMG, ORIENTATION


@dataclass(frozen=True)
class Input:
    stream: str


INPUTS = {"emg": Input(EMG), "mav": Input(EMG), "pitch": Input(ORIENTATION)}
