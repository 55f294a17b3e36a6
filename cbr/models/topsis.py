"""TOPSIS with vector normalisation, as in Sun, Huang and Yeh (2022)."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from casebase.errors import InputError

SWEEP_SHARES = tuple(step / 10 for step in range(10, -1, -1))


def closeness(values: ArrayLike, weights: ArrayLike, costs: ArrayLike) -> np.ndarray:
    """Per row, from 0 (worst in every column) to 1. In the `costs` columns, less is better."""
    values, weights = np.asarray(values, float), checked_weights(weights)
    # Shrinking first keeps the squares of huge values finite.
    values = values / _or_one(np.abs(values).max(axis=0))
    scaled = values / _or_one(np.linalg.norm(values, axis=0)) * (weights / weights.max())
    scaled = np.where(np.asarray(costs, bool), -scaled, scaled)
    to_ideal = np.linalg.norm(scaled - scaled.max(axis=0), axis=1)
    to_worst = np.linalg.norm(scaled - scaled.min(axis=0), axis=1)
    total = to_ideal + to_worst
    return np.where(total > 0, to_worst / _or_one(total), 0.5)


def checked_weights(weights: ArrayLike) -> np.ndarray:
    weights = np.asarray(weights, float)
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise InputError("Give weights of 0 or more, and at least one above 0.")
    return weights


def ranks(scores: np.ndarray) -> np.ndarray:
    """1 for the highest score. Ties keep their order."""
    return np.argsort(np.argsort(-scores.round(12), kind="stable")) + 1


def sweep(values: ArrayLike, weights: ArrayLike, costs: ArrayLike) -> np.ndarray:
    """Closeness, a row for each of SWEEP_SHARES: the benefits' share of the weight.

    The costs get the rest. Each side keeps its proportions, or is equal if it had no weight.
    """
    weights, costs = checked_weights(weights), np.asarray(costs, bool)
    if costs.all() or not costs.any():
        raise InputError("A sweep trades benefits against costs, so it needs a column of each.")
    sides = [weights * side if weights[side].any() else 1.0 * side for side in (~costs, costs)]
    benefit, cost = (side / side.sum() for side in sides)
    return np.array([closeness(values, s * benefit + (1 - s) * cost, costs) for s in SWEEP_SHARES])


def sweep_table(names: Sequence[str], swept: np.ndarray, side: str) -> tuple[list[str], list]:
    """Who wins as the weight moves from the benefits, called `side`, to the costs."""
    rows = []
    winners = zip(SWEEP_SHARES, (row.argmax() for row in swept), strict=False)
    for winner, run in groupby(winners, lambda each: each[1]):
        first, *others = (f"{share:.0%}" for share, _ in run)
        rows.append([f"{first} to {others[-1]}" if others else first, names[winner]])
    return [f"Weight on {side}", "Winner"], rows


def _or_one(divisor: np.ndarray) -> np.ndarray:
    return np.where(divisor > 0, divisor, 1.0)
