"""Runs every protocol that the files allow."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from instrument.errors import FlexorError
from instrument.study.hand_poses import rows, unseen
from instrument.study.hand_poses.models import Classes
from instrument.takes.uci import UciFile

SECOND, STRANGER, SYNCED = "second file", "unseen person", "unseen person after a sync"


class Results(NamedTuple):
    matrices: dict[str, dict[str, Classes]]  # by protocol, then by model
    people: dict[str, unseen.Matrices]  # by protocol, of those that do not leak
    copied: dict[str, float]  # by protocol, of those on single rows
    repeats: float
    files: int
    remarks: list[str]


def experiment(files: Sequence[UciFile], on_progress: Callable[[float], object]) -> Results:
    if len(rows.classes_in(files)) < 2:
        raise FlexorError(f"The study needs two poses of {rows.ROWS_A_CLASS} marked rows each. Give it whole files.")
    people = unseen.people_in(files)
    folds, on_rows = unseen.folds(people), (rows.RANDOM, rows.SHUFFLED, rows.IN_ORDER)
    costs = len(people) + 2 * 4 * len(folds) + rows.DRAWS * len(on_rows)  # a fold takes as long as four people
    shares = iter(np.arange(1, costs + 1) / costs)

    def done(cost: int) -> None:
        on_progress([float(next(shares)) for _ in range(cost)][-1])

    found: dict[str, unseen.Matrices] = {}
    draws: dict[str, list[rows.Draw]] = {protocol: [] for protocol in on_rows}
    with threadpool_limits(1):
        for first, second in people:
            found.setdefault(SECOND, {}).update(unseen.tested([first], [second]))
            done(1)
        for protocol, test in ((STRANGER, unseen.on_strangers), (SYNCED, unseen.on_synced_strangers)):
            for fold in folds:
                found.setdefault(protocol, {}).update(test(*fold))
                done(4)
        for protocol in on_rows:
            for seed in range(rows.DRAWS):
                draws[protocol].append(rows.draw(files, protocol, seed))
                done(1)
    matrices = {protocol: pooled(each.values()) for protocol, each in found.items()}
    matrices |= {protocol: pooled(draw.matrices for draw in each) for protocol, each in draws.items()}
    copied = {protocol: float(np.mean([draw.copied for draw in each])) for protocol, each in draws.items()}
    return Results(matrices, found, copied, rows.repeats(files), len(files), _remarks(files, people))


def pooled(parts: Iterable[dict[str, Classes]]) -> dict[str, Classes]:
    every = list(parts)
    return {model: np.sum([part[model] for part in every], axis=0) for model in every[0]}


def _remarks(files: Sequence[UciFile], people: Sequence[unseen.Person]) -> list[str]:
    remarks = [remark for file in files for remark in file.take.remarks]
    if left_out := sorted({file.person for file in files} - {each.first.person for each in people}):
        remarks.append(
            f"Left out of the figures that do not leak: {', '.join(left_out)}. "
            "Each person needs a folder with exactly two marked files."
        )
    if len(people) == 1:
        remarks.append("There is no figure for an unseen person, which needs two people.")
    return remarks
