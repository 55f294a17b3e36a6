"""The k best rows so far: a heap with the worst on top. Ties go to the earlier row."""

import numpy as np

from cbr.retrieve.search.compiled import kernel

Neighbours = tuple[np.ndarray, np.ndarray]
NO_ROW = np.iinfo(np.int64).max


def nothing_found(queries: int, k: int) -> Neighbours:
    return np.full((queries, k), np.inf), np.full((queries, k), NO_ROW)


def nearest_first(found: list[Neighbours], k: int) -> Neighbours:
    """The k best of several unsorted results for the same queries."""
    costs, rows = (np.concatenate(side, axis=1) for side in zip(*found, strict=True))
    best = np.arange(len(rows))[:, None], np.lexsort((rows, costs))[:, :k]
    return costs[best], rows[best]


@kernel
def offer(costs: np.ndarray, rows: np.ndarray, query: int, cost: float, row: int) -> None:
    """Keep the row if it beats the query's worst, `costs[query, 0]`."""
    if (cost, row) >= (costs[query, 0], rows[query, 0]):
        return
    k, place, child = costs.shape[1], 0, 1
    while child < k:
        if child + 1 < k and (costs[query, child + 1], rows[query, child + 1]) > (
            costs[query, child],
            rows[query, child],
        ):
            child += 1
        if (costs[query, child], rows[query, child]) < (cost, row):
            break
        costs[query, place], rows[query, place] = costs[query, child], rows[query, child]
        place, child = child, 2 * child + 1
    costs[query, place], rows[query, place] = cost, row
