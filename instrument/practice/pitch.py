"""What each frame holds: its pitch, how clear that is, and its energy."""

import numpy as np
from scipy import fft
from scipy.signal.windows import hann

from instrument.practice.frames import HOP, RATE, WIDTH

FRAME = np.dtype([(name, "f4") for name in ("pitch", "clarity", "energy_db")])
LOWEST_HZ, HIGHEST_HZ = 37, 3400
SIZE = 2 * WIDTH
FINE = 4  # lags for each sample, since a high note's period is only five samples
LAGS = np.arange(FINE * RATE // HIGHEST_HZ, FINE * RATE // LOWEST_HZ)
WINDOW = hann(WIDTH, sym=False).astype("f4")
TINY = 1e-30


def measure(frames: np.ndarray) -> np.ndarray:
    """A FRAME for each of (channel, frame, sample). Channels add as powers, so their phases do not matter."""
    frames = frames - frames.mean(axis=2, keepdims=True)
    power = (np.abs(fft.rfft(frames * WINDOW, SIZE)) ** 2).mean(axis=0)
    result = np.zeros(len(power), FRAME)
    hertz, result["clarity"] = _fundamental(power)
    result["pitch"] = 69 + 12 * np.log2(hertz / 440)
    middle = frames[..., WIDTH // 2 - HOP : WIDTH // 2 + HOP]
    result["energy_db"] = 10 * np.log10((middle**2).mean(axis=(0, 2)) + 1e-16)
    return result


def _correlation(power: np.ndarray) -> np.ndarray:
    correlation = fft.irfft(power, FINE * SIZE)
    return correlation[..., LAGS] / (correlation[..., :1] + TINY)


TAPER = _correlation(np.abs(fft.rfft(WINDOW, SIZE)) ** 2)


def _fundamental(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first autocorrelation peak that is nearly the highest (McLeod and Wyvill, 2005)."""
    curve = _correlation(power) / TAPER
    before, at, after = curve[:, :-2], curve[:, 1:-1], curve[:, 2:]
    peaks = np.where((at > before) & (at >= after), at.clip(max=1), 0)
    best = np.argmax(peaks >= 0.9 * peaks.max(axis=1, keepdims=True), axis=1)
    rows = np.arange(len(best))
    left, top, right = before[rows, best], at[rows, best], after[rows, best]
    shift = (0.5 * (left - right) / np.minimum(left - 2 * top + right, -TINY)).clip(-1, 1)
    return FINE * RATE / (LAGS[best + 1] + shift), peaks[rows, best]
