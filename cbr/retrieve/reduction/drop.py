"""DROP (Wilson and Martinez): remove a case if as many others are classified rightly without it."""

import numpy as np

from cbr.retrieve.reduction.neighbours import NOBODY, Neighbours

SPARE = 32  # neighbours fetched ahead for each case, to refill its list from
AT_ONCE = 1000


class Drop:
    """A shrinking set of kept cases, in memory that grows as n × k.

    Every `judged` case, kept or not, is classified by its k nearest kept cases. A case's
    associates are those that it helps to classify. Protected cases and the last of a class stay.
    """

    def __init__(
        self,
        neighbours: Neighbours,
        labels: np.ndarray,
        k: int,
        kept: np.ndarray,
        protected: np.ndarray,
        judged: np.ndarray,
        spare: int = SPARE,
    ) -> None:
        self._neighbours, self._labels, self._k = neighbours, labels, k
        self._kept = np.append(kept, False)  # NOBODY indexes the last place
        self._protected = protected
        self._class_sizes = np.bincount(labels[kept], minlength=labels.max(initial=0) + 1)
        self._ahead = np.full((len(labels), k + 1 + spare), NOBODY, np.int32)
        self._votes = np.zeros(self._ahead.shape)
        self._associates: list[list[int]] = [[] for _ in labels]
        self._right = np.zeros(len(labels), bool)
        self._fetch(rows := np.flatnonzero(judged))
        for some in np.array_split(rows, len(rows) // AT_ONCE + 1):
            voters, self._right[some] = self._classified(some)
            for row, its in zip(some.tolist(), voters.tolist(), strict=True):
                for voter in its:
                    self._associate(voter, row)

    @property
    def kept(self) -> np.ndarray:
        return self._kept[:-1]

    def filter_noise(self) -> "Drop":
        """DROP4's first pass: in input order, try the cases that are misclassified."""
        for row in np.flatnonzero(self.kept).tolist():
            if not self._right[row]:
                self._try_removing(row)
        return self

    def condense(self) -> "Drop":
        """DROP2: try every case, those farthest from another class first."""
        rows, kept = np.flatnonzero(self.kept), self.kept
        margins = np.zeros(len(kept))
        for label in np.unique(self._labels[rows]):
            its = rows[self._labels[rows] == label]
            enemies = kept & (self._labels != label)
            margins[its] = self._neighbours.nearest(its, enemies, 1).distances[:, 0]
        for row in rows[np.argsort(-margins[rows], kind="stable")].tolist():
            self._try_removing(row)
        return self

    def _try_removing(self, row: int) -> None:
        if self._protected[row] or self._class_sizes[self._labels[row]] == 1:
            return
        associates = np.array(self._associates[row], int)
        self._kept[row] = False
        voters, right = self._classified(associates)
        if ((voters[:, -1] == NOBODY) & (self._ahead[associates, -1] != NOBODY)).any():
            self._kept[row] = True
            self._fetch(self._running_low())
            self._try_removing(row)
            return
        if right.sum() < self._right[associates].sum():
            self._kept[row] = True
            return
        self._class_sizes[self._labels[row]] -= 1
        self._right[associates] = right
        # Each has gained one voter in its place: the furthest.
        for each, voter in zip(self._associates[row], voters[:, -1].tolist(), strict=True):
            self._associate(voter, each)
        self._associates[row] = []

    def _associate(self, voter: int, row: int) -> None:
        if voter != NOBODY:
            self._associates[voter].append(row)

    def _classified(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their k nearest kept cases, and whether those are right. Ties go to the nearest."""
        ahead = self._ahead[rows]
        kept = self._kept[ahead]
        at = np.argsort(~kept, axis=1, kind="stable")[:, : self._k]
        lines = np.arange(len(rows))[:, None]
        there = kept[lines, at]
        voters = np.where(there, ahead[lines, at], NOBODY)
        labels = self._labels[voters]
        cells = lines * len(self._class_sizes) + labels
        totals = np.bincount(cells.ravel(), (self._votes[rows[:, None], at] * there).ravel())
        chosen = labels[lines[:, 0], totals[cells].argmax(axis=1)]
        return voters, there[:, 0] & (chosen == self._labels[rows])

    def _running_low(self) -> np.ndarray:
        """One search for many cases costs far less than many searches for one."""
        left = self._kept[self._ahead].sum(axis=1) - self._k
        return np.flatnonzero((left < SPARE // 2) & (self._ahead[:, -1] != NOBODY))

    def _fetch(self, rows: np.ndarray) -> None:
        found = self._neighbours.nearest(rows, self.kept, self._ahead.shape[1])
        self._ahead[rows], self._votes[rows] = found.rows, found.votes
