"""The DTW's second opinion: a small network that says whether any finger has just landed."""

import numpy as np

from instrument.features.strike import StrikeFrame
from instrument.gestures.gesture import Arrays
from instrument.gestures.models.model import SEED
from instrument.gestures.models.networks import export_network
from instrument.gestures.strikes.splice import Splicer, Variety
from instrument.gestures.strikes.track import frames_at
from instrument.takes.take import Layout

NOTHING, FALLING, LANDED = range(3)
FALLING_SECONDS, LANDED_SECONDS = -0.065, 0.055  # how long before and after the landing each lasts
UNCLEAR_SECONDS = 0.01  # a landing is not found more exactly, so the steps at the edges teach nothing
VARIETY = Variety(effort=0.28, electrodes=0.15, motion=0.5, tilt=0.25, pace=0.15)
ROUNDS, TAPS_A_ROUND, NOTHING_KEPT = 8, 1400, 0.35
NODES, LEARNING_RATE = 96, 3e-3


def fit_landing(splicer: Splicer, frame: StrikeFrame, layout: Layout) -> Arrays:
    """Each round learns from a fresh splice, so the network never sees an example twice."""
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier((NODES,), alpha=0.2, batch_size=256, random_state=SEED, learning_rate_init=LEARNING_RATE)
    random = np.random.default_rng(SEED)
    for number in range(ROUNDS):
        track, labels, since = splicer.splice(TAPS_A_ROUND, VARIETY)
        near = (labels >= 0) & (since > FALLING_SECONDS) & (since < LANDED_SECONDS + UNCLEAR_SECONDS)
        unclear = near & ((np.abs(since + UNCLEAR_SECONDS) < UNCLEAR_SECONDS / 2) | (since > LANDED_SECONDS))
        phases = np.where(near, np.where(since < -UNCLEAR_SECONDS, FALLING, LANDED), NOTHING)
        steps = np.flatnonzero(np.where(near, ~unclear, random.random(len(near)) < NOTHING_KEPT))
        frames = frames_at(track, steps, frame, layout)
        if number == 0:
            centre, scale = frames.mean(0), frames.std(0) + 0.01
        if number == ROUNDS - 1:
            network._optimizer.learning_rate_init /= 4  # smaller last steps settle the weights
        network.partial_fit((frames - centre) / scale, phases[steps], classes=[NOTHING, FALLING, LANDED])
    network.coefs_[0] /= scale[:, None]
    network.intercepts_[0] -= centre @ network.coefs_[0]
    return export_network(network)
