"""Joining what several kinds of evidence say into one weight per case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cbr.similarity.local import normalised

VOTERS = 25  # they also cast the votes of the further cases; see `pooled_rows`
# No kind of evidence rules a diagnosis out altogether.
SMALLEST_RATIO = 0.03
LEAST_TRUST = 0.3  # a kind with a tenth of the best one's skill only adds noise
# Cases with the very same evidence hold a majority, so that a correction counts at once.
TWINS_SHARE = 0.7


@dataclass(frozen=True)
class KindWeights:
    """What one kind of evidence says."""

    weights: np.ndarray  # per case; they sum to 1
    seen: np.ndarray  # a mask of the cases that it could compare
    trust: float  # from 0 to 1


def trust_by_skill(skills: Mapping[str, float]) -> dict[str, float]:
    """How much each of a query's kinds counts. Those that validate poorly are left out."""
    best = max(skills.values(), default=0)
    trust = {name: (skill / best) ** 0.5 if best else 1 for name, skill in skills.items()}
    return {name: value for name, value in trust.items() if value >= LEAST_TRUST}


def favouring_twins(weights: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """Twins share their weight evenly: nothing tells them apart."""
    if not twins.any():
        return weights
    others = (1 - TWINS_SHARE) * weights * ~twins
    favoured: np.ndarray = others + twins * (1 - others.sum()) / twins.sum()
    return favoured


def fused(
    kinds: Sequence[KindWeights], labels: np.ndarray, stands_for: np.ndarray | float = 1
) -> np.ndarray:
    """Each kind multiplies the odds of the diagnoses, so two that each leave a doubt can settle it.

    A kind says nothing about a diagnosis whose cases lack it. Within a diagnosis, the cases that
    are closest get the weight.
    """
    if len(kinds) == 1:
        return kinds[0].weights
    count = labels.max() + 1
    seen = np.logical_or.reduce([each.seen for each in kinds])
    chances = normalised(np.bincount(labels, seen * stands_for, count))
    for each in kinds:
        usual = normalised(np.bincount(labels, each.seen * stands_for, count))
        voted = np.bincount(labels, each.weights, count)
        ratio = np.divide(voted, usual, out=np.ones(count), where=usual > 0)
        chances *= (ratio + SMALLEST_RATIO) ** each.trust
    closeness = sum((each.trust * each.weights for each in kinds), np.zeros(len(labels)))
    per_diagnosis = np.maximum(np.bincount(labels, closeness, count), 1e-300)
    return normalised(closeness / per_diagnosis[labels] * chances[labels])
