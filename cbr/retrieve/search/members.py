"""Which node of an ART network or a map holds each case."""

import numpy as np

from cbr.retrieve.search.checks import as_count


def widen(members: np.ndarray, nodes_in_order: np.ndarray, k: int) -> np.ndarray:
    """The cases of the first nodes that together hold at least k, in the order of learning."""
    held = np.cumsum(np.bincount(members, minlength=len(nodes_in_order))[nodes_in_order])
    needed = np.searchsorted(held, as_count(k, "k", 1)) + 1
    return np.flatnonzero(np.isin(members, nodes_in_order[:needed]))
