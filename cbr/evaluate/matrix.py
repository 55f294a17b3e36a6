"""All of a library's features as one numeric matrix, for models that need one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from casebase.features import FeatureValues, category_code
from casebase.model import MEASUREMENTS
from cbr.features.extract import Query
from cbr.features.table import vector
from cbr.features.tokens import terms_of
from cbr.kinds import KINDS
from cbr.library import Library

MOST_TERMS = 2000
MOST_LEVELS = 50


@dataclass(frozen=True)
class FeatureMatrix:
    """The columns, as chosen on training cases. Its fields are plain JSON data.

    Numbers come first, then a 0/1 column per level of a category, per code and per run of letters.
    """

    numbers: dict[str, list[str]]  # by kind of evidence
    levels: dict[str, list[str]]  # by categorical measurement
    terms: dict[str, list[str]]  # by kind of evidence
    medians: list[float]  # of the numbers

    @classmethod
    def fit(cls, library: Library) -> Self:
        numbers: dict[str, list[str]] = {}
        levels, medians = {}, []
        for kind, table in library.tables.items():
            for name, column in zip(table.names, table.matrix(table.rows).T, strict=True):
                known = ~np.isnan(column)
                if known.any() and name in table.categories:
                    levels[name] = _levels(library, table.rows[known], column[known])
                elif known.any():
                    numbers.setdefault(kind, []).append(name)
                    medians.append(float(np.median(column[known])))
        terms = {
            kind: _commonest(library[kind]) for kind in library.term_kinds if kind in library.kinds
        }
        return cls(numbers, levels, terms, medians)

    @property
    def names(self) -> list[str]:
        names = [KINDS[kind].title(name) for kind, its in self.numbers.items() for name in its]
        names += [f"{name}={level}" for name, its in self.levels.items() for level in its]
        return names + [KINDS[kind].title(term) for kind, its in self.terms.items() for term in its]

    def transform(self, library: Library) -> np.ndarray:
        """A row per case. A missing number is NaN; see `filled`."""
        rows = np.arange(len(library))
        return self._joined(
            [library.tables[kind].matrix(rows, names) for kind, names in self.numbers.items()],
            library.tables[MEASUREMENTS].matrix(rows, list(self.levels)),
            [library[kind].tolist() for kind in self.terms],
        )

    def transform_query(self, query: Query) -> np.ndarray:
        """A matrix of one row."""

        def row(kind: str, names: list[str]) -> np.ndarray:
            return vector(query.features.get(kind, FeatureValues()), names)[None]

        return self._joined(
            [row(kind, names) for kind, names in self.numbers.items()],
            row(MEASUREMENTS, list(self.levels)),
            [[query.contents.get(kind)] for kind in self.terms],
        )

    def filled(self, matrix: np.ndarray) -> np.ndarray:
        """With the training cases' medians for what is missing."""
        medians = np.pad(self.medians, (0, matrix.shape[1] - len(self.medians)))
        return np.where(np.isnan(matrix), medians, matrix)

    def _joined(
        self, numbers: list[np.ndarray], categories: np.ndarray, tokens: Sequence[Sequence]
    ) -> np.ndarray:
        levels = [
            column[:, None] == [category_code(level) for level in its]
            for column, its in zip(categories.T, self.levels.values(), strict=True)
        ]
        terms = map(_presence, tokens, self.terms.values())
        return np.hstack([np.zeros((len(categories), 0)), *numbers, *levels, *terms])


def _levels(library: Library, rows: np.ndarray, codes: np.ndarray) -> list[str]:
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    commonest = first[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
    texts = {
        category_code(value): value
        for row in rows[commonest]
        for each in library.evidence(row).observations
        if each.kind == MEASUREMENTS
        for value in map(str, each.content.values())
    }
    return sorted(texts[code] for code in codes[commonest].tolist())


def _commonest(cases: Iterable) -> list[str]:
    counts = Counter(term for case in cases for term in terms_of(case))
    return sorted(sorted(counts, key=lambda term: (-counts[term], term))[:MOST_TERMS])


def _presence(cases: Sequence, terms: list[str]) -> np.ndarray:
    columns = {term: column for column, term in enumerate(terms)}
    present = np.zeros((len(cases), len(terms)), bool)
    for row, case in enumerate(cases):
        present[row, [columns[term] for term in terms_of(case) if term in columns]] = True
    return present
