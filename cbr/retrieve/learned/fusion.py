"""Joining what several kinds of evidence say into one weight per case."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.retrieve.learned.sense import normalised

VOTERS = 25
# No kind of evidence rules a diagnosis out altogether.
SMALLEST_RATIO = 0.03


@dataclass(frozen=True)
class Testimony:
    """What one kind of evidence says."""

    weights: np.ndarray  # per case; they sum to 1
    seen: np.ndarray  # a mask of the cases that it could compare
    trust: float  # from 0 to 1


def fused(testimonies: Sequence[Testimony], labels: np.ndarray) -> np.ndarray:
    """Each kind multiplies the odds of the diagnoses, so two that each leave a doubt can settle it.

    A kind says nothing about a diagnosis whose cases lack it. Within a diagnosis, the cases that
    are closest get the weight.
    """
    if len(testimonies) == 1:
        return testimonies[0].weights
    count = labels.max() + 1
    seen = np.logical_or.reduce([each.seen for each in testimonies])
    chances = normalised(np.bincount(labels, seen, count))
    for each in testimonies:
        usual = normalised(np.bincount(labels, each.seen, count))
        voted = np.bincount(labels, each.weights, count)
        ratio = np.divide(voted, usual, out=np.ones(count), where=usual > 0)
        chances *= (ratio + SMALLEST_RATIO) ** each.trust
    closeness = sum((each.trust * each.weights for each in testimonies), np.zeros(len(labels)))
    per_diagnosis = np.maximum(np.bincount(labels, closeness, count), 1e-300)
    return normalised(closeness / per_diagnosis[labels] * chances[labels])
