"""From a lesson to templates, a learned distance, and each finger's limits."""

import numpy as np
from numpy.typing import NDArray

from instrument.errors import FlexorError
from instrument.features.strike import StrikeFrame
from instrument.gestures.gesture import Arrays, Fitted, Lesson
from instrument.gestures.held import layout_of, quoted
from instrument.gestures.strikes.landing import fit_landing
from instrument.gestures.strikes.settings import DtwSettings
from instrument.gestures.strikes.splice import Splicer, Variety
from instrument.gestures.strikes.taps import find_taps
from instrument.gestures.strikes.touch import fit_touch
from instrument.gestures.strikes.track import frames_at, track_of
from instrument.labels import SILENT
from instrument.takes.take import Array, Layout

TEMPLATE_SECONDS = (-0.07, 0.03)  # around the landing
VARIETY = Variety(effort=0.15, electrodes=0.15, motion=0.5, tilt=0.0, pace=0.12)
TAPS, SHRINKAGE = 1200, 0.5
SHORTEST_SECONDS = 0.5  # of a take


def fit(settings: DtwSettings, lesson: Lesson) -> Fitted:
    lesson = {
        label: long for label, takes in lesson.items() if (long := [t for t in takes if t.seconds > SHORTEST_SECONDS])
    }
    asked = [label for label in dict.fromkeys(settings.labels) if label not in SILENT]
    taught = [label for label in asked if label in lesson]
    if not taught:
        raise FlexorError(f"None of its labels is taught. Record some taps under {quoted(asked)}.")
    layout = layout_of(lesson)
    imu = settings.imu and all(take.has_motion for label in taught for take in lesson[label])
    tracks = {label: track_of(takes, imu=imu) for label, takes in lesson.items()}
    landings, flexors = find_taps({label: tracks[label] for label in taught}, layout)
    labels = [label for label in taught if len(landings[label])]
    if not labels:
        raise FlexorError(f"No taps were found under {quoted(taught)}. Check the band, and tap firmly.")
    remarks = []
    if missing := [label for label in asked if label not in labels]:
        remarks.append(f"It plays without {quoted(missing)}. Record some taps of each.")

    taps = [(tracks[label], landings[label]) for label in labels]
    ignored = [track for label, track in tracks.items() if label not in asked]
    splicer, frame = Splicer(taps, ignored, flexors, layout), StrikeFrame(layout, imu=imu)
    arrays = {
        "imu": np.array(imu),
        **fit_landing(splicer, frame, layout),
        **_fit_templates(*_examples(splicer, frame, layout), len(labels)),
        **fit_touch(taps, tracks.get("rest"), frame, layout),
    }
    return Fitted(tuple(labels), layout, arrays, tuple(remarks))


def _examples(splicer: Splicer, frame: StrikeFrame, layout: Layout) -> tuple[Array, NDArray[np.intp]]:
    """Frames of shape (taps, frames, features), and the label of each tap."""
    track, labels, since = splicer.splice(TAPS, VARIETY)
    landings = np.flatnonzero((since == 0) & (labels >= 0))[1:-1]
    offsets = np.arange(-layout.steps(-TEMPLATE_SECONDS[0]), layout.steps(TEMPLATE_SECONDS[1]))
    frames = frames_at(track, np.add.outer(landings, offsets).ravel(), frame, layout)
    return frames.reshape(len(landings), len(offsets), -1), labels[landings]


def _fit_templates(examples: Array, labels: NDArray[np.intp], count: int) -> Arrays:
    """Distances are measured against how one finger's taps differ among themselves."""
    means = np.array([examples[labels == label].mean(0) for label in range(count)])
    scale = examples.std((0, 1)) + 0.01
    strays = ((examples - means[labels]) / scale).reshape(-1, len(scale))
    spread = strays.T @ strays / len(strays)
    spread = (1 - SHRINKAGE) * spread + (SHRINKAGE * np.trace(spread) / len(spread) + 1e-6) * np.eye(len(spread))
    whitener = np.linalg.cholesky(np.linalg.inv(spread)) / scale[:, None]
    return {"whitener": whitener.astype(np.float32), "templates": (means @ whitener).astype(np.float32)}
