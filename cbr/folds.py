"""Holding cases out so that a method cannot score by recognising the machine or the recording."""

from collections.abc import Hashable, Iterable

import numpy as np

from casebase.model import name_key, spelling_key
from cbr.library import Library

# A few identical cases are copies, and stay together. Evidence that recurs more often, as a code
# list does, will recur in queries too.
MOST_COPIES = 3


def numbered(keys: Iterable[Hashable]) -> np.ndarray:
    """Equal keys get equal numbers; None gets -1."""
    seen: dict[Hashable, int] = {None: -1}
    return np.array([seen.setdefault(key, len(seen) - 1) for key in keys], int)


def machine_numbers(library: Library) -> np.ndarray:
    return numbered(name and name_key(name) for name in library["machine"])


def evidence_numbers(library: Library) -> np.ndarray:
    """Equal numbers for cases with identical evidence."""
    rows = np.arange(len(library))
    packed = [map(bytes, table.matrix(rows)) for table in library.tables.values()]
    terms = (
        [spelling_key(each) if isinstance(each, str) else each for each in library[kind]]
        for kind in library.term_kinds
    )
    return numbered(zip(*packed, *terms, strict=True))


def varies_within_diagnosis(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A mask of the cases whose diagnosis has several of these numbers."""
    pairs = np.unique(np.c_[labels, numbers][numbers >= 0], axis=0)
    return np.bincount(pairs[:, 0], minlength=labels.max(initial=0) + 1)[labels] > 1


def joined(*groupings: np.ndarray) -> np.ndarray:
    """Groups of cases that are linked through any of the groupings; -1 links nothing."""
    groups = np.arange(len(groupings[0]))
    while True:
        before = groups.copy()
        for numbers in groupings:
            linked = numbers >= 0
            lowest = np.full(numbers.max(initial=0) + 1, len(groups))
            np.minimum.at(lowest, numbers[linked], groups[linked])
            groups[linked] = lowest[numbers[linked]]
        if (groups == before).all():
            return groups


def validation_groups(library: Library) -> np.ndarray:
    """Per diagnosis: by machine if it has several, else by source, else by row."""
    machines, sources = machine_numbers(library), numbered(library["source"])
    by_machine = varies_within_diagnosis(library.labels, machines) & (machines >= 0)
    by_source = varies_within_diagnosis(library.labels, sources)
    twins = evidence_numbers(library)
    twins[by_machine | (np.bincount(twins)[twins] > MOST_COPIES)] = -1
    return joined(np.where(by_machine, machines, -1), np.where(by_source, sources, -1), twins)


def diagnoses_across_machines(library: Library) -> list[str]:
    """The diagnoses that `validation_groups` tests on other machines."""
    several = varies_within_diagnosis(library.labels, machine_numbers(library))
    return sorted(set(library["diagnosis"][several]))


def assign_folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """A fold for each case: groups stay whole, and each diagnosis is spread over the folds."""
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    members = [members[at] for at in np.random.default_rng(seed).permutation(len(members))]
    share = 1 / np.maximum(np.bincount(labels), 1)
    held = np.zeros((count, len(share)))
    sizes, folds = np.zeros(count), np.zeros(len(labels), int)
    for rows in sorted(members, key=len, reverse=True):
        fold = np.lexsort((sizes, held[:, labels[rows]].sum(axis=1).round(9)))[0]
        np.add.at(held[fold], labels[rows], share[labels[rows]])
        sizes[fold] += len(rows)
        folds[rows] = fold
    return folds


def stratified_sample(labels: np.ndarray, limit: int, seed: int = 0) -> np.ndarray:
    """At most `limit` rows, in proportion, but with a few of each diagnosis while there is room."""
    if len(labels) <= limit:
        return np.arange(len(labels))
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    counts = np.bincount(labels)
    rank = np.empty(len(labels))
    rank[order] = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    few = min(10, limit // (2 * int(np.count_nonzero(counts))))
    urgency = np.where(rank < few, -1, (rank + 0.5) / counts[labels])
    return np.sort(shuffled[np.argsort(urgency[shuffled], kind="stable")[:limit]])
