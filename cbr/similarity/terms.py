"""The local similarity of evidence that is a set of terms: fault codes and text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.library import Library
from cbr.similarity.cache import placed_cases
from cbr.similarity.forest import Forest
from cbr.similarity.kernel import neighbour_weights
from cbr.similarity.local import (
    Comparison,
    Explanation,
    LocalSimilarity,
    normalised,
    prior_weights,
    spread_over,
)
from cbr.similarity.machine_types import MachineTypes, left_out, validated_bar
from cbr.similarity.projection import Projection
from cbr.similarity.sentences import Sentences
from cbr.similarity.term_forest import presence
from cbr.similarity.term_index import USUAL_GAP
from cbr.similarity.term_projection import TermVectors, fit_term_views
from cbr.similarity.term_search import REAL, STRAY, Asked, TermSearch

BATCH = 500
# Where a base repeats a few phrases, validation shows only that the projection knows them by heart.
# A query that is further from the cases than all but this share of them is in other words, and
# gives the projection no more than so much of the say.
UNUSUAL, MOST_FOR_OTHER_WORDS = 0.1, 1 / 3
PROJECTION, FOREST = FITTED = [1, 2]  # their places among the views


@dataclass(frozen=True)
class TermMeasure:
    """`noun` is what a reason calls a term. With `sentences`, the library's model is a view."""

    name: str
    noun: str
    search: type[TermSearch]
    sentences: bool = False
    novel_is_a_guess = True

    @property
    def pooled(self) -> bool:
        return True

    @property
    def threshold_range(self) -> tuple[Sequence[float], float]:
        return [1 / self.search.known_from] * 2, 1 / STRAY

    @property
    def usual_blend(self) -> Sequence[float]:
        return (1, 2, 1, 1) if self.sentences else (1, 2, 1)

    def rows(self, library: Library) -> np.ndarray:
        return library.kinds[self.name]

    def fit(
        self, library: Library, rows: np.ndarray, trees: int, views: Collection[int]
    ) -> Learned:
        search = self.search(library, self.name, self.noun, rows)
        held = search.held_out()
        best = [np.nan_to_num(cosines).max() for cosines in held.values()]
        return fit_term_views(search, trees // 2) | {
            "type_bar": validated_bar(library, rows, held),
            "usual_cosine": np.quantile(best, UNUSUAL),
        }

    def bind(
        self, state: Learned, library: Library, rows: np.ndarray, earlier: LocalSimilarity | None
    ) -> "TermSimilarity":
        return TermSimilarity(self, state, library, rows, earlier)


class TermSimilarity:
    """Its views: the cosine of today's terms, a projection and trees of older ones, sentences."""

    def __init__(
        self,
        measure: TermMeasure,
        state: Learned,
        library: Library,
        rows: np.ndarray,
        earlier: LocalSimilarity | None = None,
    ) -> None:
        self.library, self.rows, self._kind = library, rows, measure.name
        saved = (earlier.placements() if earlier else state.get("placed")) or {}
        self._search = measure.search(library, measure.name, measure.noun, rows, saved.get("index"))
        self._types, self._bar = MachineTypes(library), state["type_bar"]
        self._usual_cosine = state["usual_cosine"]
        self._vectors = TermVectors(self._search, state)
        self._projection = Projection(**state["projection"])
        self._forest, self._telling = Forest(**state["forest"]), state["telling"]
        self._placed = placed_cases(library, rows, saved or None, self._place, BATCH)
        self._view = self._projection.over(self._placed["views"][0], np.ones(0))
        usual = prior_weights(library, rows, library.active)
        self._trees = self._forest.over(self._placed["views"][1], usual)
        self._sentences = None
        if measure.sentences:
            self._sentences = Sentences(library, measure.name, rows, saved.get("sentences"))

    def placements(self) -> Learned:
        sentences = self._sentences and self._sentences.placed
        return self._placed | {"index": self._search.saved(), "sentences": sentences}

    def inputs(self, library: Library, rows: np.ndarray) -> list[Asked]:
        types, contents = MachineTypes(library), library[self._kind]
        return [self._search.asked(contents[row], types.of_case(row)) for row in rows.tolist()]

    def view_weights(self, inputs: Sequence[Asked], allowed: np.ndarray) -> np.ndarray:
        prior = prior_weights(self.library, self.rows, allowed)
        fitted = zip(inputs, self._by_trees(inputs, prior), strict=True)
        weights = [self._weights(each, self._likeness(each), prior, its) for each, its in fitted]
        return np.stack(weights, axis=1)

    def novelty(self, inputs: Sequence[Asked], labels: Sequence[int]) -> np.ndarray:
        return np.array([self._novelty(asked, self._likeness(asked)) for asked in inputs])

    def compare(self, query: Query, allowed: np.ndarray, blend: np.ndarray) -> Comparison:
        asked = self._search.asked(query.contents[self._kind], query.evidence.machine_type)
        likeness, prior = self._likeness(asked), prior_weights(self.library, self.rows, allowed)
        closest = likeness.max(axis=0) * (prior > 0)
        compared = (prior > 0) & ~self._of_other_types(asked, closest)
        twins = self._search.twins(asked, likeness[0]) & compared
        if reworded := bool(likeness[0, compared].max(initial=0) < self._usual_cosine):
            blend = _with_less_projection(blend)
        [by_trees] = self._by_trees([asked], prior)
        weights = normalised(blend @ self._weights(asked, likeness, prior, by_trees))
        shares = blend.copy()
        shares[FITTED] *= self._learned(asked) * np.array([1, by_trees.any()])
        best = closest[compared].max(initial=0)
        by_chance = self._search.shares_by_chance(asked, likeness[0].max())
        return Comparison(
            spread_over(self.library, self.rows, weights),
            spread_over(self.library, self.rows, twins),
            reworded,
            partial(self._explain, asked, likeness, normalised(shares)),
            lambda label: self._novelty(asked, likeness, by_chance),
            faint=reworded and bool(best < REAL),
            notes=[self._note(asked, closest)] if closest.max() > best + REAL else [],
        )

    def _likeness(self, asked: Asked) -> np.ndarray:
        """To each case, by terms and then by sentences."""
        sentences = [self._sentences.likeness(asked.content)] if self._sentences else []
        return np.array([self._search.cosines(asked), *sentences])

    def _novelty(self, asked: Asked, likeness: np.ndarray, by_chance: bool = False) -> float:
        """1 for a twin. A held-out case is on the topic, so it shares no term `by_chance`."""
        by_terms = 0 if by_chance else self._search.familiar(asked, likeness[0].max())
        return float(1 / (likeness[1:].max(initial=by_terms) + 1e-3))

    def _of_other_types(self, asked: Asked, closest: np.ndarray) -> np.ndarray:
        if not asked.machine_type:
            return np.zeros(len(closest), bool)
        return left_out(self._types.others(asked.machine_type, self.rows), closest, self._bar)

    def _note(self, asked: Asked, closest: np.ndarray) -> str:
        row = self.rows[closest.argmax()]
        return (
            f"Case {self.library['id'][row]} is closer, but its machine is of the type"
            f" {self._types.of_case(row)}, not {asked.machine_type}, so it does not vote."
        )

    def _by_trees(self, inputs: Sequence[Asked], prior: np.ndarray) -> np.ndarray:
        """Queries × cases. Trees cannot judge a query that has none of their features."""
        present = presence(self._vectors([asked.words for asked in inputs]), self._telling)
        has_any = present.max(axis=1, keepdims=True, initial=0)
        weights: np.ndarray = self._trees.weights(present, prior) * has_any
        return weights

    def _weights(
        self, asked: Asked, likeness: np.ndarray, prior: np.ndarray, by_trees: np.ndarray
    ) -> np.ndarray:
        """Views × cases."""
        closest = likeness.max(axis=0) * (prior > 0)
        prior = prior * ~self._of_other_types(asked, closest)
        plain = neighbour_weights(1 - likeness, prior, USUAL_GAP) * (likeness > 0)
        vector = self._vectors([asked.words])
        related = self._search.related(closest) & vector.any()
        fitted = np.array([self._view.weights(vector, prior)[0], by_trees * (prior > 0)]) * related
        weights = normalised(np.insert(plain, PROJECTION, fitted, axis=0))
        weights[FITTED] *= self._learned(asked)
        return weights.astype(np.float32)

    def _place(self, rows: np.ndarray) -> list[np.ndarray]:
        cases = [self._search.words(content) for content in self.library[self._kind][rows]]
        vectors = self._vectors(cases)
        return [
            self._projection.place(vectors),
            self._forest.place(presence(vectors, self._telling)),
        ]

    def _learned(self, asked: Asked) -> float:
        """Low when the terms that the query shares with cases came after the projection's fit."""
        index = self._search.index
        shared = [word for word in asked.words if word.term in index.held]
        weights = np.array([index.weight(word.term) ** 2 for word in shared])
        known = [self._vectors.known_share(word) for word in shared]
        return float(normalised(weights) @ known) ** 4 if shared else 1

    def _explain(
        self, asked: Asked, likeness: np.ndarray, blend: np.ndarray, rows: np.ndarray
    ) -> Explanation:
        cases, search = np.searchsorted(self.rows, rows), self._search
        plain = np.delete(blend, FITTED) @ likeness[:, cases]
        stored = self._vectors([search.words(each) for each in self.library[self._kind][rows]])
        vector = self._vectors([asked.words])
        projected, parts = self._view.explain(vector[0], cases, stored)
        [present] = presence(vector, self._telling)
        by_trees, splits = self._trees.explain(present, cases, stored)
        projected, by_trees = blend[PROJECTION] * projected, blend[FOREST] * by_trees
        parts = projected[:, None] * normalised(parts)
        parts[:, self._telling] += by_trees[:, None] * normalised(splits * present)

        def reasons(at: int, total: float) -> list[Reason]:
            shared = search.parts(asked, rows[at])
            shares = plain[at] * normalised(np.array([*shared.values()]))
            pushes = [parts[at, self._vectors.entries(word)[0]].sum() for word in shared]
            shares = total * normalised(shares + np.array(pushes))
            return search.reasons(asked, rows[at], dict(zip(shared, shares.tolist(), strict=True)))

        return Explanation(plain + projected + by_trees, reasons)


def _with_less_projection(blend: np.ndarray) -> np.ndarray:
    """And no trees, which know only the very terms."""
    share, others = min(blend[FITTED].sum(), MOST_FOR_OTHER_WORDS), len(blend) - len(FITTED)
    return np.insert(np.full(others, (1 - share) / others), PROJECTION, [share, 0])
