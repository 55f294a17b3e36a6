"""Nearest neighbours, by Euclidean distance or by dynamic time warping."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cbr.models.kinds.lookup import looked_up

if TYPE_CHECKING:
    from cbr.retrieve.search.nearest import NearestCases


@dataclass(frozen=True, eq=False)
class NeighbourModel:
    rows: np.ndarray  # input, row
    lengths: np.ndarray  # squared
    classes: np.ndarray  # one-hot
    k: int

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        distances = self.lengths - 2 * (x.astype(float) @ self.rows)
        # As 32-bit numbers, equal rows tie in every runtime, and the earlier one wins.
        nearest = np.argsort(distances.astype(np.float32), axis=1, kind="stable")[:, : self.k]
        return _vote(self.classes, nearest)


@dataclass(frozen=True, eq=False)
class WarpedNeighbours:
    series: np.ndarray  # row, channel, sample
    classes: np.ndarray
    k: int
    radius: int | None

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        _, nearest = self._search.kneighbors(np.asarray(x).transpose(0, 2, 1), self.k)
        return _vote(self.classes, nearest)

    @cached_property
    def _search(self) -> "NearestCases":
        from cbr.retrieve.search.nearest import NearestCases

        search = NearestCases("dtw", radius=self.radius, threads=1)
        return search.fit(self.series.transpose(0, 2, 1))


def train_neighbours(x: np.ndarray, labels: np.ndarray, seed: int, k: int = 5) -> NeighbourModel:
    rows = x.T.astype(float, order="C")
    return NeighbourModel(rows, np.square(rows).sum(axis=0), np.eye(labels.max() + 1)[labels], k)


def train_warped(
    x: np.ndarray, labels: np.ndarray, seed: int, k: int = 3, band: float | None = 0.1
) -> WarpedNeighbours:
    """`band` is the most warping, as a share of the length. None allows any."""
    radius = None if band is None else round(band * x.shape[2])
    return WarpedNeighbours(x, np.eye(labels.max() + 1)[labels], k, radius)


def _vote(classes: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """Equal votes, but for a trace that gives a tie to the class with the nearest member."""
    votes = 1 + 1e-3 * 0.5 ** np.arange(nearest.shape[1])
    return (looked_up(classes, nearest) * (votes / votes.sum())[:, None]).sum(axis=1)
