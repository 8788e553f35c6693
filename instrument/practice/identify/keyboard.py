"""MIDI is judged by its style, with a whole performance as one example."""

import numpy as np

from instrument.practice.identify.model import Examples, Guess
from instrument.practice.style import rank_by_style


def guess_by_style(known: Examples, unknown: Examples) -> Guess:
    own = {str(player): list(known[known.players == player].inputs[0]) for player in np.unique(known.players)}
    scores = rank_by_style(own, list(unknown.inputs[0]))
    return Guess(scores - scores.mean(axis=1, keepdims=True))
