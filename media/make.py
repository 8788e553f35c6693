"""Makes the demo's sound example and its picture: `make media`."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
from matplotlib.figure import Figure

from instrument.cli.demo import demo
from instrument.simulator.piece import PIECE, PIECE_SECONDS
from instrument.simulator.player import Player
from instrument.takes.take import EMG

MEDIA = Path(__file__).parent

with tempfile.TemporaryDirectory() as scratch:
    demo(wav=Path(scratch, "demo.wav"))
    sound, rate = soundfile.read(Path(scratch, "demo.wav"))
soundfile.write(MEDIA / "demo.mp3", sound, rate)

figure = Figure(figsize=(10, 5), layout="constrained")
muscles, spectrogram = figure.subplots(2, sharex=True, height_ratios=(1, 2))
seconds, emg = Player().perform(PIECE, PIECE_SECONDS).streams[EMG]
muscles.plot(seconds, emg / 160 + np.arange(1, 9), color="black", linewidth=0.3)
muscles.set(ylabel="EMG channel", yticks=range(1, 9), title="flexor demo: a simulated arm, and the sound that it plays")
floor = np.random.default_rng(0).normal(0, 1e-8, len(sound))  # silence has no level in decibels
spectrogram.specgram(sound.mean(1) + floor, NFFT=4096, Fs=rate, noverlap=3584, cmap="magma", vmin=-100, vmax=-35)
spectrogram.set(xlabel="Seconds", ylabel="Hz", ylim=(0, 2000), xlim=(0, len(sound) / rate))
figure.savefig(MEDIA / "demo.png", dpi=90)
