"""Ways to hold a library's cases out. Windows of a recording and duplicates stay on one side."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from casebase.errors import InputError
from cbr.folds import assign_folds, evidence_numbers, joined, machine_numbers, numbered
from cbr.library import Library

FOLDS = 5
# Up to this many groups, each is held out alone.
FEW_GROUPS = 10
UNUSED, ALWAYS_TRAINING = -1, -2


@dataclass(frozen=True, eq=False)
class Split:
    """Iterating gives each fold's training rows and held-out rows.

    Parameters
    ----------
    description
        How the cases were split, in words.
    folds
        Per case, its fold from 0; or UNUSED or ALWAYS_TRAINING.
    groups
        Per case. Only cases of different groups count as independent.
    units
        Per case. Cases of one unit never stand on both sides; see `inseparable`.
    forward
        Whether to learn from earlier folds only.
    notes
        What the user should know about the split.
    """

    description: str
    folds: np.ndarray
    groups: np.ndarray
    units: np.ndarray
    forward: bool = False
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return map(self.rows, self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def numbers(self) -> list[int]:
        """The folds that are tested."""
        used: list[int] = np.unique(self.folds[self.folds >= 0]).tolist()
        return used[1:] if self.forward else used

    def rows(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        held = self.folds == fold
        others = (self.folds != UNUSED) & (self.folds < fold if self.forward else ~held)
        return np.flatnonzero(others & ~np.isin(self.units, self.units[held])), np.flatnonzero(held)

    def testable(self, labels: np.ndarray) -> np.ndarray:
        """A mask of the cases whose diagnosis is among the training cases of their fold."""
        mask = np.zeros(len(labels), bool)
        for training, held in self:
            mask[held] = np.isin(labels[held], labels[training])
        return mask

    def answerable(self, library: Library) -> np.ndarray:
        """As `testable`, but by single faults, which need not have been seen together."""
        mask, labels = np.zeros(len(library), bool), library.labels
        for training, held in self:
            known = {
                fault for label in np.unique(labels[training]) for fault in library.faults[label]
            }
            mask[held] = [known.issuperset(library.faults[label]) for label in labels[held]]
        return mask

    def within(self, mask: np.ndarray) -> "Split":
        """This split of the cases in `mask`, for a library whose other cases only ever train."""

        def spread(values: np.ndarray, others: int) -> np.ndarray:
            whole = np.full(len(mask), others)
            whole[mask] = values
            return whole

        folds = spread(self.folds, ALWAYS_TRAINING)
        return replace(
            self, folds=folds, groups=spread(self.groups, -1), units=spread(self.units, -1)
        )

    def noting(self, note: str) -> "Split":
        return replace(self, notes=(*self.notes, note))


def inseparable(library: Library) -> np.ndarray:
    """Equal numbers for windows of one recording, and for duplicates.

    The same codes or words from another machine are a new observation, not a duplicate.
    """
    measured = np.zeros(len(library), bool)
    for table in library.tables.values():
        numeric = [name for name in table.names if name not in table.categories]
        measured[table.rows] |= ~np.isnan(table.matrix(table.rows, numeric)).all(axis=1)
    machines = np.where(measured, -1, machine_numbers(library))
    twins = numbered(zip(evidence_numbers(library).tolist(), machines.tolist(), strict=True))
    return joined(numbered(library["source"]), twins)


def default_split(library: Library, folds: int | None = None, seed: int = 0) -> Split:
    """By machine where that can test anything; otherwise k-fold, with a note that says so."""
    machines = machine_numbers(library)
    why = "Fewer than two machines are named"
    if machines.max(initial=-1) > 0:
        names = [number if number >= 0 else None for number in machines.tolist()]
        split = by_group(library, names, "machine", folds, seed)
        if split.testable(library.labels).any():
            return split
        why = "No diagnosis was seen on two machines"
    return k_fold(library, folds, seed).noting(
        f"{why}, so the split is not by machine. Expect less on a machine that is not in the base."
    )


def k_fold(library: Library, folds: int | None = None, seed: int = 0) -> Split:
    units = inseparable(library)
    assigned = _assigned(library, units, FOLDS if folds is None else folds, seed)
    return Split(f"{len(set(assigned))}-fold", assigned, units, units)


def leave_one_out(library: Library) -> Split:
    units = inseparable(library)
    return Split("leave-one-out", numbered(units.tolist()), units, units)


def by_group(
    library: Library,
    values: Iterable[Hashable],
    name: str,
    folds: int | None = None,
    seed: int = 0,
) -> Split:
    """`values` holds each case's group, or None."""
    numbers, units = numbered(values), inseparable(library)
    if numbers.max(initial=-1) < 1:
        raise InputError(f"A split by {name} needs two different values of it. Group by another.")
    groups, apart = joined(numbers, units), joined(numbers)
    notes = []
    if np.bincount(groups).max() > max(len(library) / 2, np.bincount(apart).max()):
        groups = apart
        notes.append(
            f"Duplicates or windows of one recording link most values of {name}."
            " Those of a held-out case were left out of its fold's training cases."
        )
    if lacking := np.count_nonzero(numbers < 0):
        notes.append(f"Cases with no {name}, each taken as a group of its own: {lacking:,}.")
    count = len(set(groups))
    if folds is None:
        folds = count if count <= FEW_GROUPS else FOLDS
    assigned = _assigned(library, groups, folds, seed)
    description = f"by {name}, {count:,} groups in {len(set(assigned))} folds"
    return Split(description, assigned, groups, units, notes=tuple(notes))


def by_time(library: Library, folds: int | None = None) -> Split:
    """Consecutive periods of about equal size, each answered from all the periods before it."""
    dated = library["date"].astype(bool)
    dates = library["date"][dated].astype(str)
    if len(set(dates)) < 2:
        raise InputError("A split by time needs cases of two dates or more. Fill in `date`.")
    periods = _checked(FOLDS if folds is None else folds, least=1) + 1
    earlier = np.searchsorted(np.sort(dates), dates)
    assigned = np.full(len(library), UNUSED)
    assigned[dated] = earlier * periods // len(dates)
    if not assigned[dated].any():  # the last date holds nearly every case
        assigned[dated] = dates == max(dates)
    assigned[dated] = np.unique(assigned[dated], return_inverse=True)[1]
    units = inseparable(library)
    split = Split(f"by time, {assigned.max() + 1} periods", assigned, units, units, forward=True)
    undated = np.count_nonzero(~dated)
    return split.noting(f"{undated:,} cases have no date and were left out.") if undated else split


def _assigned(library: Library, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    return assign_folds(library.labels, groups, min(_checked(folds), len(set(groups))), seed)


def _checked(folds: int, least: int = 2) -> int:
    if folds < least:
        raise InputError(f"The number of folds must be {least} or more, not {folds}.")
    return folds
