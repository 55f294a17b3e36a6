"""DROP (Wilson and Martinez): remove a case if as many others are classified rightly without it."""

import numpy as np

from cbr.retrieve.reduction.neighbours import NOBODY, Neighbours, winner

SPARE = 32  # neighbours fetched ahead for each case, to refill its list from


class Drop:
    """A shrinking set of kept cases, in memory that grows as n × k.

    Every `judged` case, kept or not, lists its k + 1 nearest kept cases. A case's associates are
    those that list it. Protected cases and the last of a class stay.
    """

    def __init__(
        self,
        neighbours: Neighbours,
        labels: np.ndarray,
        k: int,
        kept: np.ndarray,
        protected: np.ndarray,
        judged: np.ndarray,
    ) -> None:
        self._neighbours, self._labels, self._k = neighbours, labels, k
        self._label: list[int] = labels.tolist()
        self._kept = np.append(kept, False)  # NOBODY indexes the last place
        self._protected = protected
        self._class_sizes = np.bincount(labels[kept], minlength=labels.max(initial=0) + 1)
        self._ahead = np.full((len(labels), k + 1 + SPARE), NOBODY, np.int32)
        self._votes = np.zeros(self._ahead.shape)
        self._next = [0] * len(labels)
        self._lists: list[dict[int, float]] = [{} for _ in labels]  # votes, nearest first
        self._associates: list[list[int]] = [[] for _ in labels]
        self._right = [False] * len(labels)
        self._fetch(np.flatnonzero(judged))
        for row in np.flatnonzero(judged).tolist():
            self._refill(row)
            self._right[row] = self._is_right(row)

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
        if self._protected[row] or self._class_sizes[self._label[row]] == 1:
            return
        associates = self._associates[row]
        without = [self._is_right(each, without=row) for each in associates]
        if sum(without) < sum(self._right[each] for each in associates):
            return
        self._kept[row] = False
        self._class_sizes[self._label[row]] -= 1
        self._associates[row] = []
        for each, right in zip(associates, without, strict=True):
            del self._lists[each][row]
            self._right[each] = right
            self._refill(each)

    def _is_right(self, row: int, without: int = NOBODY) -> bool:
        label = self._label
        ballots = [(label[each], v) for each, v in self._lists[row].items() if each != without]
        return winner(ballots[: self._k]) == label[row]

    def _refill(self, row: int) -> None:
        listed = self._lists[row]
        while len(listed) <= self._k:
            if self._next[row] == self._ahead.shape[1]:
                self._fetch(self._running_low())
            at = self._next[row]
            candidate = self._ahead.item(row, at)
            if candidate == NOBODY:
                return
            self._next[row] += 1
            if self._kept[candidate] and candidate not in listed:
                listed[candidate] = self._votes.item(row, at)
                self._associates[candidate].append(row)

    def _running_low(self) -> np.ndarray:
        """One search for many cases costs far less than many searches for one."""
        left = self._kept[self._ahead].sum(axis=1) - self._k
        return np.flatnonzero((left < SPARE // 2) & (self._ahead[:, -1] != NOBODY))

    def _fetch(self, rows: np.ndarray) -> None:
        found = self._neighbours.nearest(rows, self.kept, self._ahead.shape[1])
        self._ahead[rows], self._votes[rows] = found.rows, found.votes
        for row in rows.tolist():
            self._next[row] = 0
