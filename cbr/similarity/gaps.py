"""Plain local similarities, for weighted k-NN: how much of an unrelated case's gap is saved."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.features.table import vector
from cbr.library import Library
from cbr.similarity.plain import UNRELATED
from cbr.similarity.reasons import SHOWN, feature_reason
from cbr.similarity.term_search import Asked, TermSearch


class Gaps(Protocol):
    def saved(self, query: Query) -> tuple[np.ndarray, np.ndarray, float]:
        """For the cases of this kind: the gap saved, whether they compare; and the total weight."""

    def parts(self, query: Query, row: int) -> dict[str, float]:
        """What each feature or term saves for one case."""

    def reasons(self, query: Query, row: int, shares: dict[str, float]) -> list[Reason]: ...


class NumberGaps:
    """In standard deviations, with a weight for each feature."""

    def __init__(
        self, library: Library, kind: str, describe: Callable[[str], Feature], weights: np.ndarray
    ) -> None:
        self._library, self._kind, self._describe, self._weights = library, kind, describe, weights
        self._table = table = library.tables[kind]
        self._values = table.matrix(table.rows)
        self._scales = np.ma.filled(np.ma.masked_invalid(self._values).std(axis=0), 0)

    def saved(self, query: Query) -> tuple[np.ndarray, np.ndarray, float]:
        asked = vector(query.features[self._kind], self._table.names)
        parts, weight = self._parts(asked, self._values), self._weights[~np.isnan(asked)].sum()
        return np.nansum(parts, axis=1), ~np.isnan(parts).all(axis=1), float(weight)

    def parts(self, query: Query, row: int) -> dict[str, float]:
        asked = vector(query.features[self._kind], self._table.names)
        [parts] = self._parts(asked, self._table.matrix(np.array([row])))
        return {name: part for name, part in zip(self._table.names, parts, strict=True) if part > 0}

    def reasons(self, query: Query, row: int, shares: dict[str, float]) -> list[Reason]:
        return [
            feature_reason(self._library, query, self._kind, self._describe(key), row, shares[key])
            for key in sorted(shares, key=shares.__getitem__, reverse=True)[:SHOWN]
        ]

    def _parts(self, asked: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """Per case and feature; NaN if unknown."""
        gaps, table = cases - asked, self._table
        # A category, or a feature that never varied, is simply equal or not.
        exact = (self._scales == 0) | np.array([name in table.categories for name in table.names])
        scaled = (gaps / np.where(exact, 1, self._scales)) ** 2
        squared = np.where(exact, UNRELATED * np.abs(np.sign(gaps)), scaled)
        return np.where(self._weights > 0, self._weights * (UNRELATED - squared), np.nan)


class TermGaps:
    """By the cosine, with one weight for the kind."""

    def __init__(self, search: TermSearch, weight: float) -> None:
        self._search, self._weight = search, weight

    def saved(self, query: Query) -> tuple[np.ndarray, np.ndarray, float]:
        gains = self._weight * UNRELATED * self._search.cosines(self._asked(query))
        return gains, gains > 0, self._weight

    def parts(self, query: Query, row: int) -> dict[str, float]:
        asked = self._asked(query)
        whole = sum((self._search.index.weight(term) ** 2 for term in asked.alike), 1e-9)
        scale = self._weight * UNRELATED / whole
        return {word.term: scale * part for word, part in self._search.parts(asked, row).items()}

    def reasons(self, query: Query, row: int, shares: dict[str, float]) -> list[Reason]:
        asked = self._asked(query)
        words = {word.term: word for word in asked.words}
        return self._search.reasons(asked, row, {words[term]: shares[term] for term in shares})

    def _asked(self, query: Query) -> Asked:
        return self._search.asked(query.contents[self._search.kind])
