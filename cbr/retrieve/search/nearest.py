"""Exact nearest cases, by weighted Euclidean distance or by dynamic time warping."""

from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from casebase.errors import InputError
from cbr.parallel import usable_cores
from cbr.retrieve.search.art import ArtNetwork
from cbr.retrieve.search.best import Neighbours, nearest_first
from cbr.retrieve.search.checks import as_count, as_series_list, as_table, as_weights
from cbr.retrieve.search.dtw import as_radius
from cbr.retrieve.search.dtw_search import DtwSearch
from cbr.retrieve.search.indexes import build_search
from cbr.retrieve.search.som import SelfOrganisingMap
from cbr.retrieve.search.threads import Search, search_in_threads

INDEXES = {"euclidean": ("auto", "scan", "art", "som"), "dtw": ("auto", "scan")}
_ADDING = Lock()  # Shared by all, since a lock of its own would stop an instance being copied.


class NearestCases:
    """The same neighbours as an exhaustive float64 search, with ties going to the earlier row.

    `kneighbors` and `add` may be called from several threads at once.

    Parameters
    ----------
    metric
        "euclidean" is sqrt(sum(weights * difference**2)) between rows; "dtw" warps series.
    weights
        One for each feature, or for each channel.
    radius
        The warping band in samples, as in tslearn. None allows any warping.
    index
        Changes the speed only: "scan", "art", "som", or "auto" for ART cells where they pay. A
        trained `ArtNetwork` or `SelfOrganisingMap` lends its nodes as the cells.
    threads
        The most that one call may use. None means every core.

    Examples
    --------
    >>> search = NearestCases().fit([[0, 0], [3, 4], [9, 9]])
    >>> distances, rows = search.kneighbors([[3, 4]], 2)
    >>> distances.tolist(), rows.tolist()
    ([[0.0, 5.0]], [[1, 0]])
    """

    def __init__(
        self,
        metric: str = "euclidean",
        weights: ArrayLike | None = None,
        radius: int | None = None,
        index: str | ArtNetwork | SelfOrganisingMap = "auto",
        threads: int | None = None,
    ) -> None:
        if metric not in INDEXES:
            raise InputError(f"metric must be one of {tuple(INDEXES)}, not {metric!r}.")
        trained = metric == "euclidean" and isinstance(index, ArtNetwork | SelfOrganisingMap)
        if not trained and index not in INDEXES[metric]:
            raise InputError(f"index must be one of {INDEXES[metric]} for {metric}, not {index!r}.")
        if radius is not None and metric != "dtw":
            raise InputError('radius is a warping band. Leave it out, or pass metric="dtw".')
        self.metric, self.weights, self.radius, self.index = metric, weights, radius, index
        self.threads = usable_cores() if threads is None else as_count(threads, "threads", 1)
        self._radius = as_radius(radius)
        self._segments: tuple[Search, ...] = ()

    def __len__(self) -> int:
        return sum(len(segment.cases) for segment in self._segments)

    def fit(self, X: Any) -> Self:
        """Search a copy of these cases from now on.

        Parameters
        ----------
        X
            A row for each case. For DTW, an array (n, length[, channels]) or a list of series.
        """
        cases = self._checked(X, "X", None)
        if not len(cases):
            raise InputError("X has no rows. Pass at least one case.")
        self._weights = as_weights(self.weights, cases[0].shape[-1])
        self._segments = (self._build(cases, self.index),)
        return self

    def add(self, X: Any) -> Self:
        """Append cases, numbered after those already there. The fitted ones are not touched.

        Parameters
        ----------
        X
            Cases, as for `fit`.
        """
        with _ADDING:
            if not self._segments:
                return self.fit(X)
            cases, segments = self._checked(X, "X", len(self._weights)), list(self._segments)
            if not len(cases):
                return self
            # Added segments merge like the digits of a binary counter, so that they stay few.
            while len(segments) > 1 and len(segments[-1].cases) < 2 * len(cases):
                older = segments.pop().cases
                cases = older + cases if self.metric == "dtw" else np.concatenate([older, cases])
            index = "scan" if self.index == "scan" else "auto"
            self._segments = (*segments, self._build(cases, index))
        return self

    def kneighbors(self, Q: Any, k: int) -> Neighbours:
        """Distances and row numbers, nearest first, each of shape (queries, min(k, cases)).

        Parameters
        ----------
        Q
            Queries, shaped like the cases.
        k
            How many neighbours each gets.
        """
        segments, k = self._segments, as_count(k, "k", 1)
        if not segments:
            raise InputError("There are no cases to search. Call fit first.")
        queries = self._checked(Q, "Q", len(self._weights))
        found, first_row = [], 0
        for segment in segments:
            size = len(segment.cases)
            costs, rows = search_in_threads(segment, queries, min(k, size), self.threads)
            found.append((costs, rows + first_row))
            first_row += size
        costs, rows = nearest_first(found, k)
        return np.sqrt(costs), rows

    def _checked(self, values: Any, name: str, width: int | None) -> Any:
        return (as_series_list if self.metric == "dtw" else as_table)(values, name, width)

    def _build(self, cases: Any, index: str | ArtNetwork | SelfOrganisingMap) -> Search:
        if self.metric == "dtw":
            return DtwSearch.build(cases, self._weights, self._radius)
        if isinstance(index, str):
            return build_search(cases, self._weights, index, self.threads)
        centres = as_table(index.centres, "index", len(self._weights))
        return build_search(cases, self._weights, centres, self.threads)


def nearest_others(X: Any, k: int, **options: Any) -> Neighbours:
    """Each case's k nearest other cases, in memory that grows as n × k.

    Parameters
    ----------
    X
        Cases, as for `NearestCases.fit`.
    k
        How many neighbours each gets.
    **options
        Those of `NearestCases`.
    """
    distances, rows = NearestCases(**options).fit(X).kneighbors(X, as_count(k, "k", 1) + 1)
    others = rows != np.arange(len(rows))[:, None]
    others[others.all(axis=1), -1] = False  # Earlier duplicates crowded the case itself out.
    shape = len(rows), rows.shape[1] - 1
    return distances[others].reshape(shape), rows[others].reshape(shape)
