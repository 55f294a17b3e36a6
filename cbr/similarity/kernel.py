"""From distances to weights and similarities."""

import numpy as np

NEIGHBOURS, MOST_NEIGHBOURS = 15, 80


def neighbours_for(cases_per_diagnosis: float) -> int:
    """More cases buy both a closer neighbourhood and a steadier vote."""
    return int(np.clip(3 * cases_per_diagnosis**0.5, NEIGHBOURS, MOST_NEIGHBOURS))


def neighbour_weights(
    squared: np.ndarray, prior: np.ndarray, usual_gap: float, neighbours: int = NEIGHBOURS
) -> np.ndarray:
    """A row of weights for each row of squared distances, on its nearest few cases.

    The width follows the neighbourhood, but never so far that a distant crowd outvotes one close
    case. `usual_gap` is the cases' `median_gap`.
    """
    squared = np.where(prior > 0, squared, np.inf)
    weights = np.zeros(squared.shape)
    count = min(neighbours, squared.shape[1] - 1)
    nearest = np.partition(squared, count, axis=1)[:, : count + 1]
    first = nearest.min(axis=1)
    last = np.where(np.isfinite(nearest), nearest, -1).max(axis=1)
    askers, cases = np.divmod(np.flatnonzero(squared <= last[:, None] * (1 + 1e-6)), len(prior))
    width = np.minimum((last - first) / 2, np.maximum(first, usual_gap))[askers]
    beyond = squared[askers, cases] - first[askers]
    weights[askers, cases] = prior[cases] * np.exp(-beyond / (width + 1e-5))
    return weights


def squared_distances(queries: np.ndarray, cases: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`lengths` are the cases' squared lengths."""
    squared: np.ndarray = lengths - 2 * queries @ cases.T + (queries**2).sum(axis=1, keepdims=True)
    return np.maximum(squared, 0)


def median_gap(points: np.ndarray, neighbours: int = NEIGHBOURS) -> float:
    """The usual squared distance to the nearest other point; a later one, for more neighbours."""
    rank = min(1 + (neighbours - NEIGHBOURS) // 3, len(points) - 1)
    some = points[:: len(points) // 300 + 1]
    squared = squared_distances(some, points, (points**2).sum(axis=1))
    return float(np.median(np.sort(squared, axis=1)[:, rank]))


def likeness(squared: np.ndarray, unrelated: float) -> np.ndarray:
    """1 for no distance, and about 0.14 at the squared distance between unrelated cases."""
    return np.exp(-2 * squared / max(unrelated, 1e-12))
