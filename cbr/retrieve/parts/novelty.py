"""Telling that a query lies much further from the cases than they lie from each other."""

from collections.abc import Iterable

import numpy as np

LEAST_PROBES = 10  # fewer say nothing about what is usual
MARGIN = 2.0  # the threshold is of stored cases, and a sound query may lie further out


def remoteness(similarities: np.ndarray | float) -> np.ndarray:
    """The distance d of a similarity 1 / (1 + d)."""
    distances: np.ndarray = 1 / np.maximum(similarities, 1e-300) - 1
    return distances


def usual_threshold(probes: Iterable[np.ndarray]) -> float | None:
    """From some cases' similarities to the others; None if they are too few to tell."""
    nearest = [each[each < 1 - 1e-9].max(initial=0) for each in probes]
    gaps = remoteness(np.array([similarity for similarity in nearest if similarity > 0]))
    return float(np.quantile(gaps, 0.99)) if len(gaps) >= LEAST_PROBES else None


def is_beyond(threshold: float | None, best_similarity: float) -> bool:
    return threshold is not None and bool(remoteness(best_similarity) > MARGIN * threshold)
