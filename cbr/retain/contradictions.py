"""Cases with the same evidence, or nearly, and different diagnoses; and which is the odd one."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from cbr.retain.graph import NeighbourGraph
from cbr.retrieve.reduction.neighbours import NOBODY

JURY = 15
REST_COUNTS_AS = 2.5  # cases, so that a wrong one which was entered twice is still outvoted


@dataclass(frozen=True, eq=False)
class Contradiction:
    rows: np.ndarray
    agreeing: np.ndarray  # the rows that nothing outweighs
    odd: np.ndarray  # the rows that those outweigh


def contradictions(graph: NeighbourGraph) -> list[Contradiction]:
    """Identical cases that disagree; then each other's nearest, if closer than most that agree."""
    library, labels, twins = graph.library, graph.library.labels, graph.twins
    groups = [rows for rows in repeated(twins, library.active) if np.ptp(labels[rows])]
    lists = graph.nearest(1, library.active)
    nearest, distances, rows = lists.rows[:, 0], lists.distances[:, 0], np.arange(len(labels))
    distinct = library.active & (nearest != NOBODY) & (twins[nearest] != twins)
    agree = labels[nearest] == labels
    if (distinct & agree).any():
        close = distances <= np.median(distances[distinct & agree])
        pairs = rows[distinct & ~agree & close & (nearest[nearest] == rows)]
        ordered = (sorted([row, nearest[row]]) for row in pairs[np.argsort(distances[pairs])])
        groups += map(np.array, dict.fromkeys(map(tuple, ordered)))
    return [_weighed(graph, group) for group in groups]


def _weighed(graph: NeighbourGraph, rows: np.ndarray) -> Contradiction:
    """Each would outvote the other, being so close. So the cases around them decide."""
    labels, others = graph.library.labels, np.ones(len(graph.library), bool)
    others[rows] = False
    around = graph.lists.nearest(rows[:JURY], others, JURY).shares(labels).mean(axis=0)
    scores = (np.bincount(labels[rows], minlength=len(around)) + REST_COUNTS_AS * around).round(9)
    agrees = scores[labels[rows]] == scores.max()
    return Contradiction(rows, rows[agrees], rows[~agrees & agrees.any()])


def repeated(keys: np.ndarray, among: np.ndarray) -> list[np.ndarray]:
    """The rows of each key that occurs more than once, the largest set first."""
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(among).tolist():
        groups[keys[row]].append(row)
    return sorted((np.array(rows) for rows in groups.values() if rows[1:]), key=len, reverse=True)
