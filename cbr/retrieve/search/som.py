"""A self-organising map: cases on a grid on which neighbouring cells hold similar cases."""

from collections.abc import Mapping
from math import ceil, sqrt

import numpy as np
from numpy.typing import ArrayLike

from casebase.errors import InputError
from cbr.retrieve.search.checks import as_count, as_table
from cbr.retrieve.search.members import widen

LONGEST_SIDE = 32
STEPS_PER_CELL = 10
LEAST_STEPS = 1000
GAPS_AT_ONCE = 1 << 22


class SelfOrganisingMap:
    """Cells are numbered row by row, and cases in the order in which they were placed.

    Parameters
    ----------
    weights
        Of the shape (grid rows, grid columns, features). `train` finds them.
    members
        The cell of each case.

    Examples
    --------
    >>> som = SelfOrganisingMap.train([[0, 0], [0, 0.1], [1, 1], [1, 0.9]], (1, 2), sigma=0.5)
    >>> som.candidates([0.9, 0.9], 2).tolist()
    [2, 3]
    """

    def __init__(self, weights: np.ndarray, members: np.ndarray) -> None:
        self.weights = weights
        self.members = members

    @classmethod
    def train(
        cls, X: ArrayLike, shape: tuple[int, int] | None = None, sigma: float | None = None
    ) -> "SelfOrganisingMap":
        """Train a map and place the cases on it. The result is repeatable.

        Parameters
        ----------
        X
            A row for each case. The features must share a scale.
        shape
            Rows and columns of the grid; by default a square of about 5√n cells.
        sigma
            How far, in cells, a case pulls at first; it shrinks to a third. The default, a quarter
            of the side, orders the map. Less fits the cases more closely.
        """
        from minisom import MiniSom

        table = as_table(X, "X")
        if not len(table):
            raise InputError("X has no rows. A map needs at least one case.")
        side = min(LONGEST_SIDE, ceil(sqrt(5 * sqrt(len(table)))))
        rows, columns = (as_count(length, "shape", 1) for length in shape or (side, side))
        sigma = sigma or max(1.0, min(rows, columns) / 4)
        som = MiniSom(rows, columns, table.shape[1], sigma=sigma, random_seed=0)
        steps = max(LEAST_STEPS, STEPS_PER_CELL * rows * columns)
        # MiniSom would only ever see the first `steps` rows of a longer table.
        sample = table[np.random.default_rng(0).permutation(len(table))[:steps]]
        som.random_weights_init(sample)
        som.train(sample, steps, random_order=True)
        trained = cls(som.get_weights(), np.empty(0, np.int64))
        trained.add(table)
        return trained

    @property
    def shape(self) -> tuple[int, int]:
        return self.weights.shape[0], self.weights.shape[1]

    @property
    def centres(self) -> np.ndarray:
        return self.weights.reshape(-1, self.weights.shape[2])

    def cells(self, X: ArrayLike) -> np.ndarray:
        """The nearest cell of each row. `divmod(cell, shape[1])` is its place on the grid.

        Parameters
        ----------
        X
            A row for each case.
        """
        table = as_table(X, "X", self.weights.shape[2])
        batches = np.array_split(table, 1 + len(table) * len(self.centres) // GAPS_AT_ONCE)
        return np.concatenate([self._ranks(batch).argmin(axis=1) for batch in batches])

    def add(self, X: ArrayLike) -> np.ndarray:
        """Place further cases without moving the map, and return their cells.

        Parameters
        ----------
        X
            A row for each case.
        """
        cells = self.cells(X)
        self.members = np.concatenate([self.members, cells])
        return cells

    def candidates(self, x: ArrayLike, k: int) -> np.ndarray:
        """The nearest cell's cases, widened to the next nearest cells until there are k.

        Parameters
        ----------
        x
            The features of one case.
        k
            The fewest cases to return.
        """
        ranks = self._ranks(as_table([x], "x", self.weights.shape[2]))[0]
        return widen(self.members, np.argsort(ranks, kind="stable"), k)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays, from which `from_arrays` makes it again."""
        return {"weights": self.weights, "members": self.members}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "SelfOrganisingMap":
        """A saved map.

        Parameters
        ----------
        arrays
            What `to_arrays` gave.
        """
        return cls(arrays["weights"], arrays["members"])

    def _ranks(self, table: np.ndarray) -> np.ndarray:
        """Squared distances to the cells, less a constant for each row."""
        middle = self.centres.mean(axis=0)
        centres = self.centres - middle
        return (centres**2).sum(axis=1) - 2 * (table - middle) @ centres.T
