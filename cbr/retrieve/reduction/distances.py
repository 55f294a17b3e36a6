"""HEOM and HVDM: distances between rows that mix numbers, categories and missing values."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from casebase.errors import InputError
from cbr.retrieve.reduction.neighbours import NeighbourLists

METRICS = ("hvdm", "heom", "euclidean")
PAIRS_AT_ONCE = 1 << 21
INDEX_PAYS_FROM = 1000  # rows asked about at once


@dataclass(frozen=True, eq=False)
class Distance:
    """Every feature is a point in a space of its own. A missing value is 1 away from any other.

    Parameters
    ----------
    weights
        Of each feature's squared gap. `fit` finds them.
    nominal
        Per nominal column, its sorted values and their points. The last is for an unseen value.

    Examples
    --------
    >>> Distance.fit([[0], [10]], ["wear", "leak"], "heom").between([[0]], [[5]]).tolist()
    [[0.5]]
    """

    weights: np.ndarray
    nominal: Mapping[int, tuple[np.ndarray, np.ndarray]]

    @classmethod
    def fit(
        cls, X: ArrayLike, y: ArrayLike, metric: str = "hvdm", nominal: Collection[int] = ()
    ) -> Self:
        """The distance that suits these cases.

        Parameters
        ----------
        X, y
            A row of numbers for each case, with NaN for what is missing, and its label.
        metric
            "hvdm", "heom" or "euclidean".
        nominal
            The numbers of the columns that hold category codes.
        """
        table, labels = as_cases(X, y)
        if metric not in METRICS:
            raise InputError(f"metric must be one of {METRICS}, not {metric!r}.")
        if not set(nominal) <= set(range(table.shape[1])):
            raise InputError(f"nominal must number columns of X, from 0 to {table.shape[1] - 1}.")
        weights, points = np.zeros(table.shape[1]), {}
        for column, cells in enumerate(table.T):
            known = ~np.isnan(cells)
            values, codes = np.unique(cells[known], return_inverse=True)
            if len(values) < 2:
                continue
            if column not in nominal:
                scales = {"hvdm": 4 * cells[known].std(), "heom": np.ptp(values), "euclidean": 1.0}
                weights[column] = scales[metric] ** -2.0
            elif metric == "hvdm":
                counts = np.zeros((len(values) + 1, labels.max() + 1))
                np.add.at(counts, (codes, labels[known]), 1)
                weights[column] = 1
                points[column] = values, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            else:
                weights[column], points[column] = 0.5, (values, np.eye(len(values) + 1))
        return cls(weights, points)

    def between(self, A: ArrayLike, B: ArrayLike) -> np.ndarray:
        """The distance from each row of A to each row of B.

        Parameters
        ----------
        A, B
            Rows with the columns that were fitted.
        """
        A, B = np.asarray(A, float), np.asarray(B, float)
        squares = np.zeros((len(A), len(B)))
        for column in np.flatnonzero(self.weights).tolist():
            a, b = A[:, column], B[:, column]
            if column in self.nominal:
                points = self.nominal[column][1]
                table = ((points[:, None] - points) ** 2).sum(axis=2)
                gaps = table[self._codes(column, a)][:, self._codes(column, b)]
            else:
                gaps = (a[:, None] - b) ** 2
            gaps *= self.weights[column]
            gaps[np.isnan(a)] = gaps[:, np.isnan(b)] = 1
            squares += gaps
        return np.sqrt(squares)

    def _codes(self, column: int, cells: np.ndarray) -> np.ndarray:
        values = self.nominal[column][0]
        return np.where(np.isin(cells, values), np.searchsorted(values, cells), len(values))


@dataclass(frozen=True, eq=False)
class Space:
    """Labelled rows with a distance. As `Neighbours`, all vote alike and earlier rows win ties."""

    table: np.ndarray
    labels: np.ndarray
    distance: Distance

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, metric: str, nominal: Collection[int]) -> Self:
        table, labels = as_cases(X, y)
        return cls(table, labels, Distance.fit(table, labels, metric, nominal))

    def distances(self, rows: np.ndarray, others: np.ndarray) -> Iterator[np.ndarray]:
        """A line for each of the rows, computed a block at a time."""
        cases = np.asfortranarray(self.table[others])
        for block in np.array_split(rows, 1 + len(rows) * len(others) // PAIRS_AT_ONCE):
            yield from self.distance.between(self.table[block], cases)

    def nearest(self, rows: np.ndarray, among: np.ndarray, count: int) -> NeighbourLists:
        found, others = NeighbourLists.empty(len(rows), count), np.flatnonzero(among)
        if not len(others) or not len(rows):
            return found
        distances, at = self._search(rows, others, min(count + 1, len(others)))
        other = others[at] != rows[:, None]
        places = other.cumsum(axis=1) - 1
        lines, columns = np.nonzero(other & (places < count))
        where = lines, places[lines, columns]
        found.rows[where] = others[at[lines, columns]]
        found.distances[where], found.votes[where] = distances[lines, columns], 1
        return found

    def _search(self, rows: np.ndarray, others: np.ndarray, k: int) -> tuple[np.ndarray, ...]:
        plain = not self.distance.nominal and not np.isnan(self.table).any()
        if plain and len(self.table) >= INDEX_PAYS_FROM:
            from cbr.retrieve.search.nearest import NearestCases

            index = "auto" if len(rows) >= INDEX_PAYS_FROM else "scan"
            search = NearestCases(weights=self.distance.weights, index=index)
            return search.fit(self.table[others]).kneighbors(self.table[rows], k)
        distances, at = np.empty((len(rows), k)), np.empty((len(rows), k), int)
        for line, all_of_them in enumerate(self.distances(rows, others)):
            near = np.flatnonzero(all_of_them <= np.partition(all_of_them, k - 1)[k - 1])
            at[line] = near[np.argsort(all_of_them[near], kind="stable")[:k]]
            distances[line] = all_of_them[at[line]]
        return distances, at


def as_cases(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The table as floats, and the labels as numbers from 0."""
    try:
        table = np.asarray(X, float)
    except (TypeError, ValueError):
        raise InputError(
            "X must hold numbers. Give categories as codes, and list their columns in `nominal`."
        ) from None
    if table.ndim != 2 or np.shape(y) != (len(table),):
        raise InputError(
            f"X must have the shape (rows, features) and y a label a row, not {table.shape}"
            f" and {np.shape(y)}."
        )
    if np.isinf(table).any():
        raise InputError(f"X{np.argwhere(np.isinf(table))[0].tolist()} is infinite. Use NaN.")
    return table, np.unique(np.asarray(y), return_inverse=True)[1]
