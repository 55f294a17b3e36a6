"""Noise filters, which drop the cases that their own neighbours outvote. Each returns a mask."""

from collections.abc import Iterable

import numpy as np

from cbr.retrieve.reduction.neighbours import Neighbours


def edited(
    neighbours: Neighbours,
    labels: np.ndarray,
    voters: Iterable[int],
    kept: np.ndarray,
    protected: np.ndarray,
) -> np.ndarray:
    """The kept cases that each number of voters gets right: ENN for [k], All-KNN for 1…k."""
    voters, rows = list(voters), np.flatnonzero(kept)
    lists = neighbours.nearest(rows, kept, max(voters))
    errors = np.zeros(len(labels))
    errors[rows] = sum(lists.winners(labels, k) != labels[rows] for k in voters)
    return with_every_class(kept & (protected | (errors == 0)), kept, labels, errors)


def with_every_class(
    kept: np.ndarray, before: np.ndarray, classes: np.ndarray, badness: np.ndarray
) -> np.ndarray:
    """A class that would be erased keeps its least bad case."""
    kept = kept.copy()
    for erased in np.setdiff1d(classes[before], classes[kept]):
        rows = np.flatnonzero(before & (classes == erased))
        kept[rows[badness[rows].argmin()]] = True
    return kept
