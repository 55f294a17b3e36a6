"""Choose the cells of an exact Euclidean search. The choice changes its speed, never its result."""

from math import isqrt

import numpy as np

from cbr.retrieve.search.art_learning import learn_rows
from cbr.retrieve.search.cells import CellSearch
from cbr.retrieve.search.som import SelfOrganisingMap
from cbr.retrieve.search.threads import search_in_threads

LEAST_ROWS = 50_000  # A scan of fewer takes a fraction of a millisecond.
ROWS_PER_NODE = 10
PROBES = 64
WORTHWHILE_SHARE = 0.5


def build_search(
    table: np.ndarray, weights: np.ndarray, index: str | np.ndarray, threads: int
) -> CellSearch:
    if isinstance(index, np.ndarray):
        return _around(index, table, weights, threads)
    if index == "scan" or (index == "auto" and len(table) < LEAST_ROWS) or not weights.any():
        return CellSearch.flat(table, weights)
    nodes = 2 * isqrt(len(table))
    size = min(len(table), ROWS_PER_NODE * nodes)
    sample = table[np.random.default_rng(0).choice(len(table), size, replace=False)]

    # One scale for all features keeps the weighted distances in proportion.
    low, roots = sample.min(axis=0), np.sqrt(weights)
    scale = roots / (((sample - low) * roots).max() or 1.0)
    scaled = (sample - low) * scale
    learned = _som_nodes(scaled, nodes) if index == "som" else _art_nodes(scaled, nodes)
    centres = low + np.divide(learned, scale, out=np.zeros_like(learned), where=scale > 0)

    if index == "auto":
        trial = _around(centres, sample[:-PROBES], weights, threads)
        if trial.share_read(sample[-PROBES:], 1) > WORTHWHILE_SHARE:
            return CellSearch.flat(table, weights)
    return _around(centres, table, weights, threads)


def _around(
    centres: np.ndarray, table: np.ndarray, weights: np.ndarray, threads: int
) -> CellSearch:
    _, nearest = search_in_threads(CellSearch.flat(centres, weights), table, 1, threads)
    return CellSearch.grouped(table, weights, centres, nearest[:, 0])


def _som_nodes(sample: np.ndarray, most: int) -> np.ndarray:
    # Tight cells matter here, and the order of the map does not.
    return SelfOrganisingMap.train(sample, (isqrt(most), isqrt(most)), sigma=0.5).centres


def _art_nodes(sample: np.ndarray, most: int) -> np.ndarray:
    """The nodes at the strictest vigilance that needs no more than `most`, found by bisection."""
    best = sample.mean(axis=0, keepdims=True)
    strict, lax = 1e-4, 2.0  # Bounds on 1 - vigilance.
    for _ in range(7):
        tolerance = (strict * lax) ** 0.5
        centres, counts = np.zeros((most, sample.shape[1])), np.zeros(most, np.int64)
        if len(learn_rows(centres, counts, sample, 1 - tolerance)) == len(sample):
            best, lax = centres[counts > 0], tolerance
        else:
            strict = tolerance
    return best
