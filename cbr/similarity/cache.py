"""Keeping what was worked out for each case, until that case changes."""

from collections.abc import Callable, Sequence

import numpy as np

from casebase.features import Learned
from cbr.library import Library


def stamps(library: Library, rows: np.ndarray) -> np.ndarray:
    """A number for each case that changes whenever the case does."""
    found: np.ndarray = library["id"][rows].astype(np.int64) << 32 | library["changed_in"][rows]
    return found


def places_in(earlier: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Where each stamp stands among the earlier ones, or -1."""
    if not len(earlier):
        return np.full(len(now), -1)
    order = np.argsort(earlier, kind="stable")
    found = order[np.searchsorted(earlier, now, sorter=order).clip(max=len(order) - 1)]
    return np.where(earlier[found] == now, found, -1)


def continues(later: Learned, earlier: Learned) -> bool:
    """Whether the later cases begin with the earlier ones, unchanged."""
    return np.array_equal(later["stamps"][: len(earlier["stamps"])], earlier["stamps"])


def placed_cases(
    library: Library,
    rows: np.ndarray,
    saved: Learned | None,
    place: Callable[[np.ndarray], list[np.ndarray]],
    batch: int,
) -> Learned:
    """A matrix for each view, with a row for each case; `place` makes those that `saved` lacks."""
    current = {"stamps": stamps(library, rows)}
    if saved and np.array_equal(current["stamps"], saved["stamps"]):
        return saved
    like = saved["views"] if saved else place(rows[:1])
    views = [np.empty((len(rows), each.shape[1]), each.dtype) for each in like]
    new = np.arange(len(rows))
    if saved:
        old: slice | np.ndarray = np.s_[: len(saved["stamps"])]
        source, new = old, new[len(saved["stamps"]) :]
        if not continues(current, saved):
            places = places_in(saved["stamps"], current["stamps"])
            old, source, new = places >= 0, places[places >= 0], np.flatnonzero(places < 0)
        for view, earlier in zip(views, saved["views"], strict=True):
            view[old] = earlier[source]
    for start in range(0, len(new), batch):
        part = new[start : start + batch]
        for view, placed in zip(views, place(rows[part]), strict=True):
            view[part] = placed
    return current | {"views": views}


def remembered(library: Library, rows: np.ndarray, vectors: Sequence[np.ndarray]) -> Learned:
    """A vector of any length for each case, so that later queries need not read its file."""
    return {
        "stamps": stamps(library, rows),
        "ends": np.cumsum([0, *map(len, vectors)]),
        "values": np.concatenate([np.zeros(0), *vectors]),
    }


def recalled(
    memory: Learned, library: Library, rows: np.ndarray, compute: Callable[[int], np.ndarray]
) -> list[np.ndarray]:
    """The remembered vectors, and those of new and changed cases computed from their row."""
    ends, places = memory["ends"], places_in(memory["stamps"], stamps(library, rows))
    return [
        compute(row) if at < 0 else memory["values"][ends[at] : ends[at + 1]]
        for row, at in zip(rows.tolist(), places.tolist(), strict=True)
    ]
