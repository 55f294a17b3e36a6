"""The ART-Kohonen learning rule, apart from the network so that a query needs no compiler."""

import numpy as np

from cbr.retrieve.search.compiled import summing_kernel


@summing_kernel
def learn_rows(
    centres: np.ndarray, counts: np.ndarray, table: np.ndarray, vigilance: float
) -> np.ndarray:
    """Learn rows in order, in place, until the spare nodes (count 0) run out. Gives their nodes."""
    nodes, features = int(np.count_nonzero(counts)), table.shape[1]
    norms = (centres * centres).sum(axis=1)
    joined = np.empty(len(table), np.int64)
    for row in range(len(table)):
        winner, least = -1, np.inf
        for node in range(nodes):
            gap = 0.0
            for f in range(features):
                gap += (centres[node, f] - table[row, f]) ** 2
            ratio = gap / norms[node] if norms[node] > 0 else np.sign(gap)
            if ratio < least:
                winner, least = node, ratio
        if winner < 0 or 1 - np.sqrt(least) < vigilance:
            if nodes == len(centres):
                return joined[:row]
            winner, nodes = nodes, nodes + 1
        counts[winner] += 1
        norms[winner] = 0.0
        for f in range(features):
            # A running mean in this form stays exactly on a repeated case.
            centres[winner, f] += (table[row, f] - centres[winner, f]) / counts[winner]
            norms[winner] += centres[winner, f] ** 2
        joined[row] = winner
    return joined
