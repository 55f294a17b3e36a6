"""Simulated rows for the search benchmarks."""

from collections.abc import Callable

import numpy as np

K = 10
FEATURES = 32
WEIGHTS = np.random.default_rng(1).uniform(0.2, 2, FEATURES)


def simulated_rows(count: int, clusters: int) -> np.ndarray:
    """Unit Gaussian noise, around centres that are spread three times as widely, if any."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count, FEATURES))
    if clusters:
        rows += rng.normal(0, 3, (clusters, FEATURES))[rng.integers(clusters, size=count)]
    return rows


def one_by_one(search: Callable[[np.ndarray, int], object], queries: np.ndarray) -> None:
    for query in queries:
        search(query[None], K)
