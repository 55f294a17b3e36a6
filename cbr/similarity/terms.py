"""The local similarity of evidence that is a set of terms: fault codes and text."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.spelling import Spelling
from cbr.features.tokens import terms_of
from cbr.library import Library
from cbr.similarity.cache import placed_cases
from cbr.similarity.fit_numbers import plain_data
from cbr.similarity.kernel import neighbour_weights
from cbr.similarity.local import (
    Comparison,
    Explanation,
    LocalSimilarity,
    normalised,
    prior_weights,
    spread_over,
)
from cbr.similarity.projection import Projection, ridge_axes
from cbr.similarity.term_index import TermIndex, idf, term_reasons

MOST_TERMS = 5000  # in the projection, whose cost grows with them; the cosine uses all
BATCH = 500
USUAL_GAP = 0.2  # between neighbours, as 1 - cosine

Terms = dict[str, str]


@dataclass(frozen=True)
class TermMeasure:
    """`noun` is what a reason calls a term. With `spelling`, a query's words may be misspelt."""

    name: str
    noun: str
    spelling: bool = False
    views = range(2)
    # As 1 over the best cosine: under 0.15 only stray terms are shared, and over 0.3 real ones.
    threshold_range = ((1 / 0.3, 1 / 0.3), 1 / 0.15)

    def rows(self, library: Library) -> np.ndarray:
        return library.kinds[self.name]

    def fit(
        self, library: Library, rows: np.ndarray, trees: int, views: Collection[int]
    ) -> Learned:
        cases = [terms_of(evidence) for evidence in library[self.name][rows]]
        counts = Counter(term for terms in cases for term in terms)
        vocabulary = sorted(counts, key=lambda term: (-counts[term], term))[:MOST_TERMS]
        idfs = idf(np.array([counts[term] for term in vocabulary]), len(cases))
        values = _vectors(cases, {term: at for at, term in enumerate(vocabulary)}, idfs)
        labels = np.unique(library.labels[rows], return_inverse=True)[1]
        projection = Projection.along(ridge_axes(values, labels), values)
        return {"vocabulary": vocabulary, "idfs": idfs, "projection": plain_data(projection)}

    def bind(
        self, state: Learned, library: Library, rows: np.ndarray, earlier: LocalSimilarity | None
    ) -> "TermSimilarity":
        return TermSimilarity(self, state, library, rows, earlier)


class TermSimilarity:
    """Two views: the cosine between today's terms, and a projection of those that were learned."""

    def __init__(
        self,
        measure: TermMeasure,
        state: Learned,
        library: Library,
        rows: np.ndarray,
        earlier: LocalSimilarity | None = None,
    ) -> None:
        self.library, self.rows, self._kind, self._noun = library, rows, measure.name, measure.noun
        self._vocabulary, self._idfs = state["vocabulary"], state["idfs"]
        self._columns = {term: at for at, term in enumerate(self._vocabulary)}
        self._index = TermIndex(map(terms_of, library[self._kind][rows]))
        self._spelling = Spelling(library[self._kind][rows] if measure.spelling else ())
        self._projection = Projection(**state["projection"])
        saved = earlier.placements() if earlier else state.get("placed")
        self._placed = placed_cases(library, rows, saved, self._place, BATCH)
        self._view = self._projection.over(self._placed["views"][0], np.ones(0))

    def placements(self) -> Learned:
        return self._placed

    def inputs(self, library: Library, rows: np.ndarray) -> list[Terms]:
        return [self._terms(evidence) for evidence in library[self._kind][rows]]

    def view_weights(self, inputs: Sequence[Terms], allowed: np.ndarray) -> np.ndarray:
        prior = prior_weights(self.library, self.rows, allowed)
        cosines = np.array([self._index.cosines(terms) for terms in inputs])
        plain = neighbour_weights(1 - cosines, prior, USUAL_GAP)
        projected = self._view.weights(self._vectors(inputs), prior)
        # A case that shares no term with the query is no evidence, wherever it is projected.
        weights = normalised(np.array([plain, projected]) * (cosines > 0))
        weights[1] *= np.array([self._learned_share(terms) for terms in inputs])[:, None]
        return weights.astype(np.float32)

    def novelty(self, inputs: Sequence[Terms], labels: Sequence[int]) -> np.ndarray:
        """1 over the best cosine, so 1 for a twin."""
        return np.array([1 / (self._index.cosines(terms).max() + 1e-3) for terms in inputs])

    def compare(self, query: Query, allowed: np.ndarray, blend: np.ndarray) -> Comparison:
        asked = self._terms(query.contents[self._kind])
        weights = normalised(blend @ self.view_weights([asked], allowed)[:, 0])
        twins = (self._index.cosines(asked) > 1 - 1e-9) & allowed[self.rows]
        return Comparison(
            spread_over(self.library, self.rows, weights),
            spread_over(self.library, self.rows, twins),
            False,
            partial(self._explain, asked, normalised(blend * [1, self._learned_share(asked)])),
            lambda label: float(self.novelty([asked], [label])[0]),
        )

    def _terms(self, evidence: str | Sequence[str]) -> Terms:
        return self._spelling.terms(evidence) if isinstance(evidence, str) else terms_of(evidence)

    def _vectors(self, cases: Sequence[Terms]) -> np.ndarray:
        return _vectors(cases, self._columns, self._idfs)

    def _place(self, rows: np.ndarray) -> list[np.ndarray]:
        return [self._projection.place(self._vectors(self.inputs(self.library, rows)))]

    def _learned_share(self, terms: Terms) -> float:
        """Low when the terms that the query shares with cases came after the projection's fit."""
        shared = {term: self._index.weight(term) for term in terms if term in self._index}
        learned = sum(weight for term, weight in shared.items() if term in self._columns)
        return (learned / sum(shared.values())) ** 4 if shared else 0

    def _explain(self, asked: Terms, blend: np.ndarray, rows: np.ndarray) -> Explanation:
        cases, stored = np.searchsorted(self.rows, rows), self.inputs(self.library, rows)
        plain = blend[0] * self._index.cosines(asked)[cases]
        projected, parts = self._view.explain(
            self._vectors([asked])[0], cases, self._vectors(stored)
        )
        projected, parts = blend[1] * projected, normalised(parts)
        weights = {term: self._index.weight(term) for term in asked}

        def reasons(at: int, total: float) -> list[Reason]:
            shared = [term for term in asked if term in stored[at]]
            shares = plain[at] * normalised(np.array([weights[term] for term in shared]))
            columns = np.array([self._columns.get(term, -1) for term in shared], int)
            shares += projected[at] * np.where(columns < 0, 0, parts[at, columns])
            by_term = dict(zip(shared, (total * normalised(shares)).tolist(), strict=True))
            return term_reasons(self._noun, asked, stored[at], by_term)

        return Explanation(plain + projected, reasons)


def _vectors(
    cases: Sequence[Collection[str]], columns: dict[str, int], idfs: np.ndarray
) -> np.ndarray:
    """Of unit length, with rare terms weighing more."""
    values = np.zeros((len(cases), len(columns)), np.float32)
    for row, terms in zip(values, cases, strict=True):
        present = [columns[term] for term in terms if term in columns]
        row[present] = idfs[present] / (np.linalg.norm(idfs[present]) or 1)
    return values
