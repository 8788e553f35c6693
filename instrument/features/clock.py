"""Turns arriving samples into steps, each with a window on the recent past.

A feature is a function of a window. It is written over any leading axes, so the same code serves one live step
(`Clock`) and every step of a take at once (`windows`).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from instrument.features.pitch import pitch_degrees
from instrument.takes.take import ACCELEROMETER, EMG, GYRO, ORIENTATION, Array, Layout, Take

WINDOW_SECONDS = 0.5


class Window(NamedTuple):
    """The newest reading is last. Before a stream's first reading, its values are zero."""

    emg: Array  # (..., rows, channels)
    motion: Array  # (..., steps, 6): the acceleration and gyro reading in force at each step
    pitch: Array  # (..., 1), in degrees


class History:
    """The last rows of a stream, as one contiguous view."""

    def __init__(self, rows: int, columns: int) -> None:
        self._buffer = np.zeros((8 * rows, columns), np.float32)
        self._rows = self._end = rows

    def push(self, values: Sequence[float] | Array) -> None:
        if self._end == len(self._buffer):
            self._buffer[: self._rows] = self.view()
            self._end = self._rows
        self._buffer[self._end] = values
        self._end += 1

    def view(self) -> Array:
        return self._buffer[self._end - self._rows : self._end]


def steps_after(rows: int | Array, layout: Layout) -> float | Array:
    """How many steps that many rows of the clock's stream complete."""
    return (rows * (layout.step_rate / layout.rate) + 1e-6) // 1  # a rounding error must not lose a step


class Clock:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.heard: set[str] = set()  # the streams that have had a reading
        self._rows = 0
        self._emg = History(layout.rows(WINDOW_SECONDS), layout.channels)
        self._motion = History(layout.steps(WINDOW_SECONDS), 6)
        self._reading = np.zeros(6, np.float32)
        self._pitch = np.zeros(1, np.float32)

    @property
    def seconds(self) -> float:
        """The time of the newest row."""
        return max(0, self._rows - 1) / self.layout.rate

    def forget(self) -> None:
        """After a gap, what came before must not join what follows into one movement."""
        self._emg.view()[:] = self._motion.view()[:] = 0
        self.heard.clear()

    def feed(self, stream: str, values: Sequence[float]) -> Window | None:
        """Take one reading. Where it completes a step, returns a window that is valid until the next reading."""
        self.heard.add(stream)
        if stream == EMG:
            if self.layout.channels:
                self._emg.push(values)
        elif stream == ACCELEROMETER:
            self._reading[:3] = values
        elif stream == GYRO:
            self._reading[3:] = values
        else:
            self._pitch[0] = pitch_degrees(*values)
        if stream != self.layout.clock:
            return None
        self._rows += 1
        if steps_after(self._rows, self.layout) == steps_after(self._rows - 1, self.layout):
            return None
        self._motion.push(self._reading)
        return Window(self._emg.view(), self._motion.view(), self._pitch)


def step_rows(take: Take) -> Array:
    """The row of the clock's stream that completes each step."""
    counts = np.arange(len(take.streams[take.layout.clock].seconds) + 1.0)
    return np.flatnonzero(np.diff(steps_after(counts, take.layout)))  # type: ignore[return-value]


def windows(take: Take) -> Window:
    """The window of every step of a take, with the steps as the first axis."""
    layout, rows = take.layout, step_rows(take).astype(int)

    def in_force(stream: str, columns: int) -> Array:
        seconds, values = take.streams.get(stream, (np.empty(0), np.empty((0, columns))))
        return np.vstack([np.zeros(columns), values])[seconds.searchsorted(rows / layout.rate, "right")]

    emg = take.streams[EMG].values if layout.channels else np.empty((rows.max(initial=0) + 1, 0))
    motion = np.hstack([in_force(ACCELEROMETER, 3), in_force(GYRO, 3)])
    # Windows overlap, so a copy is fifty times the take's size. Evenly spaced ones need none.
    stride = layout.rate / layout.step_rate
    at_steps = slice(int(stride) - 1, None, int(stride)) if stride % 1 == 0 and layout.channels else rows
    return Window(
        trailing(emg, layout.rows(WINDOW_SECONDS))[at_steps],
        trailing(motion, layout.steps(WINDOW_SECONDS)),
        pitch_degrees(*in_force(ORIENTATION, 4).T).astype(np.float32)[:, None],
    )


def trailing(values: Array, length: int) -> Array:
    """For each row of (rows, columns), the `length` rows that end with it."""
    padded = np.pad(values.astype(np.float32), ((length, 0), (0, 0)))
    return sliding_window_view(padded, length, axis=0)[1:].swapaxes(1, 2)
