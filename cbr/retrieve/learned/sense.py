"""What the senses, one for each kind of evidence, have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.library import Library

# A textbook case gives way wherever a real one is as close.
SIMULATED_WEIGHT = 0.25


@dataclass(frozen=True)
class Explanation:
    similarities: np.ndarray
    # The reasons for one of the rows, by its position, with shares of a given total.
    reasons: Callable[[int, float], list[Reason]]


@dataclass(frozen=True)
class Comparison:
    """One query against the library, by one sense. Arrays have a value per library row."""

    weights: np.ndarray  # sum to 1, or all 0 when nothing can be compared
    twins: np.ndarray  # a mask of the cases with the very same evidence
    partial: bool  # the query has much less than the stored cases have
    explain: Callable[[np.ndarray], Explanation]  # for some rows
    # How unlike the cases of a diagnosis, given by its label, the query is.
    strangeness: Callable[[int], float]


class Sense(Protocol):
    """Fitted views of one kind of evidence, with a library's cases placed in them."""

    library: Library
    rows: np.ndarray  # the library's rows that have this evidence

    def inputs(self, library: Library, rows: np.ndarray) -> Any:
        """Stored cases in the form that `view_weights` and `strangeness` take."""

    def view_weights(self, inputs: Any, allowed: np.ndarray) -> np.ndarray:
        """Views × queries × `rows`. Each row sums to at most 1: less if the view cannot judge."""

    def strangeness(self, inputs: Any, labels: Sequence[int]) -> np.ndarray: ...

    def compare(self, query: Query, allowed: np.ndarray, blend: np.ndarray) -> Comparison: ...

    def placements(self) -> Learned:
        """Where the cases are in each view, so that opening a base need not work it out again."""


def prior_weights(library: Library, rows: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    weights: np.ndarray = allowed[rows] * np.where(library["simulated"][rows], SIMULATED_WEIGHT, 1)
    return weights


def normalised(weights: np.ndarray) -> np.ndarray:
    shares: np.ndarray = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30)
    return shares


def spread_over(library: Library, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values for some rows as values for all of them."""
    if len(rows) == len(library):
        return values
    whole = np.zeros((*values.shape[:-1], len(library)), values.dtype)
    whole[..., rows] = values
    return whole


def placed_cases(
    library: Library,
    rows: np.ndarray,
    saved: Learned | None,
    place: Callable[[np.ndarray], list[np.ndarray]],
    batch: int,
) -> Learned:
    """Each view's placements of the rows. Saved ones are reused for cases that are unchanged."""
    ids, changes = library["id"][rows], library["changed_in"][rows]
    current = {"ids": ids, "changes": changes}
    shapes = [(each.shape[1], each.dtype) for each in place(rows[:1])]
    views = [np.empty((len(rows), width), kind) for width, kind in shapes]
    old = np.zeros(len(rows), bool)
    if saved and continues(current, saved):
        if len(saved["ids"]) == len(ids):
            return saved
        old[: len(saved["ids"])] = True
        for view, earlier in zip(views, saved["views"], strict=True):
            view[: len(earlier)] = earlier
    elif saved:
        order = np.argsort(saved["ids"], kind="stable")
        found = order[np.searchsorted(saved["ids"], ids, sorter=order).clip(max=len(order) - 1)]
        old = (saved["ids"][found] == ids) & (saved["changes"][found] == changes)
        for view, earlier in zip(views, saved["views"], strict=True):
            view[old] = earlier[found[old]]
    new = np.flatnonzero(~old)
    for start in range(0, len(new), batch):
        part = new[start : start + batch]
        for view, placed in zip(views, place(rows[part]), strict=True):
            view[part] = placed
    return current | {"views": views}


def continues(later: Learned, earlier: Learned) -> bool:
    """Whether the later placements begin with the earlier ones' cases, unchanged."""
    count = len(earlier["ids"])
    return all(np.array_equal(later[key][:count], earlier[key]) for key in ("ids", "changes"))
