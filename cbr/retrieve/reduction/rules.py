"""The pruning rules as plain functions of a table X and its labels y.

Each returns the rows to keep, ascending, and never erases a class.
"""

import warnings
from collections.abc import Callable, Collection
from textwrap import dedent

import numpy as np
from numpy.typing import ArrayLike

from casebase.errors import InputError
from cbr.retrieve.reduction.confidence import ACCEPT_Z, DROP_Z, is_acceptable, is_poor
from cbr.retrieve.reduction.distances import Space
from cbr.retrieve.reduction.drop import Drop
from cbr.retrieve.reduction.editing import edited, with_every_class
from cbr.retrieve.reduction.neighbours import Neighbours

# From the neighbours, labels, k, and masks of all cases and of the protected, a mask of the kept.
Rule = Callable[[Neighbours, np.ndarray, int, np.ndarray, np.ndarray], np.ndarray]
_PARAMETERS = """

Parameters
----------
X, y
    A row of numbers for each case, with NaN for what is missing, and its label.
k
    How many neighbours vote.
metric
    "hvdm", "heom" or "euclidean".
nominal
    The numbers of the columns that hold category codes.
protected
    The numbers of the rows that always stay.
"""


def _on_arrays(rule: Rule, meaning: str, example: str = "") -> Callable[..., np.ndarray]:
    def rows_kept(
        X: ArrayLike,
        y: ArrayLike,
        k: int = 3,
        metric: str = "hvdm",
        nominal: Collection[int] = (),
        protected: Collection[int] = (),
    ) -> np.ndarray:
        if k < 1:
            raise InputError(f"k is the number of cases that vote: 1 or more, not {k}.")
        space = Space.of(X, y, metric, nominal)
        everything = np.ones(len(space.labels), bool)
        staying = ~everything
        staying[list(protected)] = True
        return np.flatnonzero(rule(space, space.labels, k, everything, staying))

    rows_kept.__doc__ = meaning + _PARAMETERS + dedent(example)
    return rows_kept


enn = _on_arrays(
    lambda near, y, k, every, stay: edited(near, y, [k], every, stay),
    "Wilson's editing: the rows that their k nearest neighbours classify rightly.",
    """
    Examples
    --------
    >>> enn([[0], [1], [2], [3], [7], [8], [9]], list("aababbb")).tolist()
    [0, 1, 3, 4, 5, 6]
    """,
)
all_knn = _on_arrays(
    lambda near, y, k, every, stay: edited(near, y, range(1, k + 1), every, stay),
    "Tomek's rule: the rows that their 1, 2, … k nearest neighbours all classify rightly.",
)
drop2 = _on_arrays(
    lambda near, y, k, every, stay: Drop(near, y, k, every, stay, every).condense().kept,
    "The rows that others need in order to be classified rightly.",
)
drop3 = _on_arrays(
    lambda near, y, k, every, stay: (
        Drop(near, y, k, edited(near, y, [k], every, stay), stay, every).condense().kept
    ),
    "ENN, then DROP2.",
)
drop4 = _on_arrays(
    lambda near, y, k, every, stay: (
        Drop(near, y, k, every, stay, every).filter_noise().condense().kept
    ),
    "Misclassified rows go unless others need them; then DROP2.",
)


def ib3(
    X: ArrayLike,
    y: ArrayLike,
    metric: str = "hvdm",
    nominal: Collection[int] = (),
    accept_z: float = ACCEPT_Z,
    drop_z: float = DROP_Z,
    seed: int = 0,
) -> np.ndarray:
    """The rows with a good record, to be used with 1-NN. Rows arrive in order: shuffle them.

    Parameters
    ----------
    X, y
        A row of numbers for each case, with NaN for what is missing, and its label.
    metric
        "hvdm", "heom" or "euclidean".
    nominal
        The numbers of the columns that hold category codes.
    accept_z, drop_z
        How sure, as a z-score, a record must be for its row to be accepted, or dropped.
    seed
        For the neighbour that is drawn while no row is acceptable.
    """
    space, random = Space.of(X, y, metric, nominal), np.random.default_rng(seed)
    labels, size = space.labels, len(space.labels)
    right, used, seen = np.zeros(size), np.zeros(size), np.zeros(labels.max(initial=0) + 1)
    stored = np.zeros(size, bool)

    def acceptable(rows: np.ndarray) -> np.ndarray:
        return is_acceptable(right[rows], used[rows], seen[labels[rows]], seen.sum(), accept_z)

    for row, label in enumerate(labels):
        rows = np.flatnonzero(stored)
        stored[row] = True
        if len(rows):
            [distances] = space.distances(np.array([row]), rows)
            good = np.flatnonzero(acceptable(rows))
            chosen = good[distances[good].argmin()] if len(good) else random.integers(len(rows))
            stored[row] = labels[rows[chosen]] != label
            near = rows[distances <= distances[chosen]]
            used[near] += 1
            right[near] += labels[near] == label
            stored[near] = ~is_poor(right[near], used[near], seen[labels[near]], row, drop_z)
        seen[label] += 1
    kept = stored & acceptable(np.arange(size))
    if not kept.any():
        warnings.warn("No case has an acceptable record, so all are kept.", stacklevel=2)
        return np.arange(size)
    return np.flatnonzero(with_every_class(kept, np.ones(size, bool), labels, used - 2 * right))
