"""Each case's nearest other cases: all that the pruning rules need to know of a similarity."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

NOBODY = -1


@dataclass(frozen=True, eq=False)
class NeighbourLists:
    """A line of neighbours per case, nearest first. A short line is padded with NOBODY."""

    rows: np.ndarray
    distances: np.ndarray
    votes: np.ndarray

    @classmethod
    def empty(cls, lines: int, length: int) -> Self:
        shape = lines, length
        return cls(
            np.full(shape, NOBODY, np.int32),
            np.full(shape, np.inf),
            np.zeros(shape),
        )

    def nearest(self, rows: np.ndarray, among: np.ndarray, count: int) -> "NeighbourLists":
        """Long lists of every case serve as `Neighbours` themselves."""
        found = NeighbourLists.empty(len(rows), count)
        wanted = np.append(among, False)  # NOBODY indexes the last place
        listed = wanted[self.rows[rows]]
        places = listed.cumsum(axis=1) - 1
        lines, at = np.nonzero(listed & (places < count))
        to, source = (lines, places[lines, at]), (rows[lines], at)
        found.rows[to] = self.rows[source]
        found.distances[to] = self.distances[source]
        found.votes[to] = self.votes[source]
        return found

    def shares(self, labels: np.ndarray) -> np.ndarray:
        """Per line, the share of the votes for each label."""
        totals = np.zeros((len(self.rows), labels.max(initial=0) + 1))
        np.add.at(totals, (np.arange(len(totals))[:, None], labels[self.rows]), self.votes)
        return totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-300)

    def winners(self, labels: np.ndarray, k: int) -> np.ndarray:
        """Per line, the label that its first k neighbours choose."""
        ballots = np.append(labels, NOBODY)[self.rows[:, :k]].tolist()
        lines = zip(ballots, self.votes[:, :k].tolist(), strict=True)
        return np.array([winner(zip(*line, strict=True)) for line in lines], int)


class Neighbours(Protocol):
    def nearest(self, rows: np.ndarray, among: np.ndarray, count: int) -> NeighbourLists:
        """For each of the rows, its `count` nearest others within the mask `among`."""


def winner(ballots: Iterable[tuple[int, float]]) -> int:
    """The label with the most votes. Ballots come nearest first, and a tie goes to the nearest."""
    totals: dict[int, float] = {}
    for label, vote in ballots:
        totals[label] = totals.get(label, 0) + vote
    return max(totals, key=totals.__getitem__, default=NOBODY)
