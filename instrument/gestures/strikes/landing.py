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
FALLING_SECONDS, LANDED_SECONDS = (-0.06, -0.01), (0.0, 0.06)
VARIETY = Variety(effort=0.28, electrodes=0.15, motion=0.5, tilt=0.25, pace=0.15)
ROUNDS, TAPS_A_ROUND, NOTHING_KEPT = 4, 1400, 0.35
NODES, LEARNING_RATE = 96, 3e-3


def fit_landing(splicer: Splicer, frame: StrikeFrame, layout: Layout) -> Arrays:
    """Each round learns from a fresh splice, so the network never sees an example twice."""
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier((NODES,), alpha=0.2, batch_size=256, random_state=SEED, learning_rate_init=LEARNING_RATE)
    random = np.random.default_rng(SEED)
    for number in range(ROUNDS):
        track, labels, since = splicer.splice(TAPS_A_ROUND, VARIETY)
        falling, landed = (np.round(np.array(span) * layout.step_rate) for span in (FALLING_SECONDS, LANDED_SECONDS))
        near = (labels >= 0) & (since >= falling[0]) & (since <= landed[1])
        phases = np.select(
            [~near, since < falling[1], since < landed[0], since < landed[1]], [NOTHING, FALLING, -1, LANDED], -1
        )
        steps = np.flatnonzero((phases > NOTHING) | (~near & (random.random(len(near)) < NOTHING_KEPT)))
        frames = frames_at(track, steps, frame, layout)
        if number == 0:
            centre, scale = frames.mean(0), frames.std(0) + 0.01
        if number == ROUNDS - 1:
            network._optimizer.learning_rate_init /= 4  # smaller last steps settle the weights
        network.partial_fit((frames - centre) / scale, phases[steps], classes=[NOTHING, FALLING, LANDED])
    network.coefs_[0] /= scale[:, None]
    network.intercepts_[0] -= centre @ network.coefs_[0]
    return export_network(network)
