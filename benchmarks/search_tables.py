"""Simulated rows for the search benchmarks."""

from collections.abc import Callable

import numpy as np

K = 10
FEATURES = 32
WEIGHTS = np.random.default_rng(1).uniform(0.2, 2, FEATURES)


def simulated_rows(count: int, clusters: int, spread: float = 3) -> np.ndarray:
    """Unit Gaussian noise, around centres, if any, whose standard deviation is `spread`."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count, FEATURES))
    if clusters:
        rows += rng.normal(0, spread, (clusters, FEATURES))[rng.integers(clusters, size=count)]
    return rows


def one_by_one(search: Callable[[np.ndarray, int], object], queries: np.ndarray) -> None:
    for query in queries:
        search(query[None], K)
