"""Remaining life, measured on whole lives that were left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from casebase.counting import counted
from casebase.errors import InputError
from cbr.engine.open_base import OpenBase
from cbr.engine.remaining_life import Lives
from cbr.life.estimate import remaining_life
from cbr.life.fleet import FEWEST_FAILURES, fleets_of
from cbr.life.lives import FEWEST_READINGS, Life

CUTS = (0.3, 0.5, 0.7, 0.9)  # of each life
FOLDS = 5


@dataclass(frozen=True)
class LifeScore:
    """Of one type of machine.

    Attributes
    ----------
    machine_type, unit
        Empty for machines without a type; and the unit of the errors.
    cut
        How far through each life it was asked about; None for all the cuts together.
    lives, estimates
        How many failed lives were asked about, and how many answers that gave.
    error, age_alone
        Root mean square; and that of the mean of the other lives that reached the same age.
    covered, width
        The share of the truths within the 80% range, and that range's median width.
    """

    machine_type: str
    unit: str
    cut: float | None
    lives: int
    estimates: int
    error: float
    age_alone: float
    covered: float
    width: float


def evaluate_lives(base: OpenBase, folds: int | None = None, seed: int = 0) -> list[LifeScore]:
    """Cut each failed life short, and estimate the rest from the other lives.

    Parameters
    ----------
    base
        From `cbr.open`.
    folds
        Into how many parts the failed lives are split; by default five.
    seed
        Shuffles them.
    """
    if folds is not None and folds < 2:
        raise InputError(f"Give 2 folds or more, not {folds}.")
    lives = list(Lives(base).every())
    failed = [each for each in lives if each.failed and len(each.ages) >= FEWEST_READINGS]
    order = np.random.default_rng(abs(seed)).permutation(len(failed)).tolist()
    order.sort(key=lambda at: failed[at].machine_type)  # so that each fold has some of each type
    count = min(folds or FOLDS, len(failed))
    results: dict[tuple[str, str], list[list[float]]] = {}
    for fold in base.progress(range(count), "Leaving lives out", count):
        held = {failed[at]: at for at in order[fold::count]}
        for life, row in _asked(list(held), [each for each in lives if each not in held]):
            results.setdefault((life.machine_type, life.unit), []).append([held[life], *row])
    if not results:
        has = counted(len(failed), "such life", "such lives")
        raise InputError(
            f"This needs {FEWEST_FAILURES + 1} or more lives of one type of machine that ended in a"
            f" failure, each with several readings. The base has {has} in all."
        )
    return [
        _score(*kind, cut, its)
        for kind, rows in sorted(results.items())
        for cut in (*CUTS, None)
        if (its := [row for row in rows if cut in (None, row[1])])
    ]


def _asked(held: Sequence[Life], others: Sequence[Life]) -> Iterator[tuple[Life, list[float]]]:
    fleets = fleets_of(others)
    for life in held:
        kind = life.machine_type, life.unit
        lengths = np.array(
            [e.length for e in others if e.failed and (e.machine_type, e.unit) == kind]
        )
        for cut in CUTS:
            if (read := int(np.searchsorted(life.ages, cut * life.length, "right"))) < 1:
                continue
            so_far = life.until(read)
            if (said := remaining_life(so_far, fleets)).basis == "histories":
                left = lengths[lengths > so_far.length] - so_far.length
                guesses = [said.remaining or 0, left.mean() if len(left) else 0]
                yield (
                    life,
                    [cut, life.length - so_far.length, *guesses, said.low or 0, said.high or 0],
                )


def _score(machine_type: str, unit: str, cut: float | None, rows: list[list[float]]) -> LifeScore:
    life, _, truth, ours, by_age, low, high = np.array(rows).T
    error, age_alone = (float(np.sqrt(np.mean((each - truth) ** 2))) for each in (ours, by_age))
    covered, width = np.mean((low <= truth) & (truth <= high)), np.median(high - low)
    counts = len(set(life)), len(rows)
    return LifeScore(
        machine_type, unit, cut, *counts, error, age_alone, float(covered), float(width)
    )
