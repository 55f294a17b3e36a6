"""Competence (Smyth and McKenna): which cases solve which."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cbr.retrieve.reduction.distances import Space

Reach = Sequence[np.ndarray]  # per case, the rows that solve it


def reachability(
    X: ArrayLike, y: ArrayLike, metric: str = "hvdm", nominal: Collection[int] = ()
) -> Reach:
    """A case is solved by itself, and by those of its class that are nearer than any other.

    Parameters
    ----------
    X, y
        A row of numbers for each case, with NaN for what is missing, and its label.
    metric
        "hvdm", "heom" or "euclidean".
    nominal
        The numbers of the columns that hold category codes.

    Examples
    --------
    >>> reach = reachability([[0], [1], [9]], ["wear", "wear", "leak"])
    >>> pivotal(reach).tolist(), compact_base(reach).tolist()
    ([2], [0, 2])
    """
    space = Space.of(X, y, metric, nominal)
    rows, reach = np.arange(len(space.labels)), []
    for row, distances in enumerate(space.distances(rows, rows)):
        enemy = distances[space.labels != space.labels[row]].min(initial=np.inf)
        reach.append(np.flatnonzero((distances < enemy) | (rows == row)))
    return reach


def relative_coverage(reach: Reach) -> np.ndarray:
    """Each case shares one point among the cases that solve it.

    Parameters
    ----------
    reach
        What `reachability` gave.
    """
    coverage = np.zeros(len(reach))
    for solvers in reach:
        coverage[solvers] += 1 / len(solvers)
    return coverage


def pivotal(reach: Reach) -> np.ndarray:
    """The rows that nothing else solves.

    Parameters
    ----------
    reach
        What `reachability` gave.
    """
    return np.flatnonzero([len(solvers) == 1 for solvers in reach])


def compact_base(reach: Reach) -> np.ndarray:
    """Rows that together solve every case, taken by falling relative coverage.

    Parameters
    ----------
    reach
        What `reachability` gave.
    """
    kept = np.zeros(len(reach), bool)
    for row in np.argsort(-relative_coverage(reach), kind="stable"):
        kept[row] = not kept[reach[row]].any()
    return np.flatnonzero(kept)
