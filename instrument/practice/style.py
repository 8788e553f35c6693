"""Telling players apart by their style. All that it weighs is learned from the performances that it is given."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from instrument.errors import FlexorError
from instrument.practice.performance import Performance
from instrument.practice.style_measures import measure
from instrument.takes.take import Array

LEAST_NOTES = 12
SAME_PIECE = 0.8  # the cosine between two performances' counts of pairs of notes
SHRINKAGE = 0.5


def rank_by_style(known: Mapping[str, Sequence[Performance]], unknown: Sequence[Performance]) -> np.ndarray:
    """Scores of (unknown, player), with players in the order of `known`. Higher is likelier."""
    performances = [*(each for own in known.values() for each in own), *unknown]
    for each in performances:
        if len(each.notes) < LEAST_NOTES:
            raise FlexorError(f"{each.name} has {len(each.notes)} notes. A style needs at least {LEAST_NOTES}.")
    players = np.repeat(np.arange(len(known)), [len(own) for own in known.values()])
    return score_styles(table_of(performances), pieces_of(performances), players)


def table_of(performances: Sequence[Performance]) -> Array:
    """(performance, measure), with NaN for what could not be measured."""
    measured = [measure(each) for each in performances]
    names = sorted({name for each in measured for name in each})
    return np.array([[each.get(name, np.nan) for name in names] for each in measured])


def pieces_of(performances: Sequence[Performance]) -> np.ndarray:
    """A number for each performance, shared by those of one piece: they have the same notes near each other."""
    counts = np.zeros((len(performances), 128, 128), np.float32)
    for count, each in zip(counts, performances, strict=True):
        keys = each.notes["pitch"].round().clip(0, 127).astype(int)
        for lag in (1, 2, 3):
            np.add.at(count, (keys[:-lag], keys[lag:]), 1)
    prints = np.sqrt(counts + counts.transpose(0, 2, 1)).reshape(len(counts), -1)
    prints /= np.linalg.norm(prints, axis=1, keepdims=True).clip(1e-9)
    return connected_components(prints @ prints.T > SAME_PIECE)[1]


def score_styles(table: Array, pieces: np.ndarray, players: np.ndarray) -> Array:
    """The first rows are known, and `players` numbers them."""
    z = np.zeros_like(table)
    for piece in set(pieces):
        own = np.ma.masked_invalid(table[pieces == piece])
        z[pieces == piece] = ((own - own.mean(0)) / own.std(0)).filled(0)
    means = np.array([z[: len(players)][players == player].mean(0) for player in range(players.max() + 1)])
    return -((z[len(players) :, None] - means) ** 2).sum(2)
