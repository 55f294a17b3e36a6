"""Each case's neighbours under a retrieval method that was fitted without that case's label."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from casebase.features import Learned
from cbr.folds import assign_folds, evidence_numbers
from cbr.library import Library
from cbr.progress import Progress
from cbr.retain.asking import asker
from cbr.retrieve.method import Method
from cbr.retrieve.reduction.neighbours import NOBODY, NeighbourLists
from cbr.reuse.vote import Retrieval

FOLDS = 3
HALVES_FROM = 10_000  # cases, of which one half is plenty to fit on
COUNTED = 25  # answers that show how many cases the method lets vote
# A larger library is dealt into parts, and a case is compared within its part. That keeps the time
# in proportion to the number of cases, and errs towards keeping too many.
PART_SIZE = 5000
LISTED = 64  # neighbours of each case; a case with none of them left counts as unsolved
FEW = 5  # cases; fewer are outvoted whether they are right or not


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    library: Library
    lists: NeighbourLists
    voters: int  # how many cases the method lets vote
    parts: np.ndarray
    twins: np.ndarray  # equal for cases with identical evidence
    learned: Learned  # by the last of the fits

    @classmethod
    def of(
        cls, method: Method, library: Library, progress: Progress, unseen: np.ndarray | bool = False
    ) -> Self:
        """`unseen` masks the cases that no fit may see."""
        size, labels, twins = len(library), library.labels, evidence_numbers(library)
        folds = assign_folds(labels, twins, FOLDS if size < HALVES_FROM else 2)
        parts = assign_folds(labels, twins, -(-size // PART_SIZE), seed=1)
        lists = NeighbourLists.empty(size, LISTED)
        voters: list[int] = []
        fitted = part_fold = None
        for row in progress(np.lexsort((parts, folds)), "Judging cases", size):
            if fitted != folds[row]:
                fitted = folds[row]
                # When all cases are identical there is nothing to hold out, nor to memorise.
                seen = ((folds != fitted) | ~folds.any()) & np.logical_not(unseen)
                learned = method.learn(library.take(seen))
            if part_fold != (parts[row], fitted):
                part_fold, members = (parts[row], fitted), np.flatnonzero(parts == parts[row])
                part, everyone = library.take(members), np.ones(len(members), bool)
                asking = asker(method, learned, part, many=size > PART_SIZE)
                asked = np.flatnonzero(folds[members] == fitted)
                usual = asking.retrievals(asked[: COUNTED - len(voters)], everyone, None)
                voters += [len(found.rows) for found in usual]
                retrievals = asking.retrievals(asked, everyone, LISTED)
            _write(lists, row, next(retrievals), members)
        return cls(library, lists, max(1, int(np.median(voters))), parts, twins, learned)

    def take(self, kept: np.ndarray) -> Self:
        """As if the library held only the cases in this mask."""
        lists = self.lists.nearest(np.flatnonzero(kept), kept, LISTED)
        lists.rows[:] = np.append(np.cumsum(kept) - 1, NOBODY)[lists.rows]
        library, parts, twins = self.library.take(kept), self.parts[kept], self.twins[kept]
        return replace(self, library=library, lists=lists, parts=parts, twins=twins)

    def nearest(self, count: int, among: np.ndarray | None = None) -> NeighbourLists:
        everyone = np.ones(len(self.library), bool)
        rows = np.flatnonzero(everyone)
        return self.lists.nearest(rows, everyone if among is None else among, count)

    @cached_property
    def peers(self) -> np.ndarray:
        """Equal for cases that can stand in for each other.

        They share a diagnosis and their kinds of evidence, and are all real or all simulated.
        """
        library = self.library
        kinds = map(library.has, library.kinds)
        traits = np.column_stack([library.labels, library["simulated"], self.parts, *kinds])
        return np.unique(traits, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def protected(self) -> np.ndarray:
        """A mask of the cases that are pinned, or have too few peers or neighbours to be judged."""
        few = np.bincount(self.peers)[self.peers] < FEW
        return np.asarray(self.library["pinned"] | few | (self.lists.rows[:, 0] == NOBODY))


def _write(lists: NeighbourLists, row: int, found: Retrieval, members: np.ndarray) -> None:
    count = min(len(found.rows), lists.rows.shape[1])
    lists.rows[row, :count] = members[found.rows[:count]]
    lists.distances[row, :count] = 1 - found.similarities[:count]
    lists.votes[row, :count] = found.votes[:count]
