"""Asking a method about stored cases, each without itself."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from casebase.features import Learned
from cbr.folds import evidence_numbers
from cbr.kinds import KINDS
from cbr.library import Library
from cbr.retrieve.learned.fusion import VOTERS, KindWeights, favouring_twins, fused, trust_by_skill
from cbr.retrieve.learned.method import LearnedSimilarity
from cbr.retrieve.learned.scorer import LearnedScorer
from cbr.retrieve.method import Method, Retriever
from cbr.retrieve.ranking import best_rows, pooled_rows
from cbr.reuse.vote import Retrieval, count_votes
from cbr.similarity.local import normalised, spread_over

# A batch is left out as a whole, so that no case finds itself. It is this share of the library.
BATCH_SHARE, LARGEST_BATCH = 0.01, 50


class OneByOne:
    """As queries are answered."""

    def __init__(self, method: Method, learned: Learned, library: Library) -> None:
        self._method, self._learned, self._library = method, learned, library

    def retrievals(
        self, rows: np.ndarray, allowed: np.ndarray, k: int | None
    ) -> Iterator[Retrieval]:
        """For each row, the cases that would vote, nearest first."""
        for row in rows.tolist():
            others = allowed & (np.arange(len(allowed)) != row)
            found = self._retriever.retrieve(self._library.query(row), others, k, explain=False)
            yield count_votes(found, self._library).retrieval

    @cached_property
    def _retriever(self) -> Retriever:
        return self._method.bind(self._learned, self._library)


class InBatches(OneByOne):
    """As the default method validates itself, which is many times faster.

    A case's weight stands in for its similarity. Recordings, whose kind chooses among several
    measures for each query, still go one by one.
    """

    def retrievals(
        self, rows: np.ndarray, allowed: np.ndarray, k: int | None
    ) -> Iterator[Retrieval]:
        library = self._library
        size = min(int(BATCH_SHARE * allowed.sum()) + 1, LARGEST_BATCH)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            said = self._said(batch, allowed & ~np.isin(np.arange(len(library)), batch))
            for row in batch.tolist():
                if not said[row] or self._by_itself[row]:
                    yield from super().retrievals(np.array([row]), allowed, k)
                    continue
                twins = (self._twins == self._twins[row]) & allowed
                twins[row] = False
                weights = favouring_twins(self._fused(said[row]), twins)
                chosen = best_rows if k else pooled_rows
                found, stands_for = chosen(weights, library.labels, k or VOTERS)
                alike = np.where(twins[found], 1, weights[found])
                votes = normalised(weights[found] * stands_for * library["influence"][found])
                order = np.argsort(-alike, kind="stable")
                yield Retrieval(found[order], alike[order], votes[order])

    def _said(self, batch: np.ndarray, allowed: np.ndarray) -> dict[int, dict[str, KindWeights]]:
        """By row and kind. Until they are fused, a kind's trust is its skill."""
        library = self._library
        said: dict[int, dict[str, KindWeights]] = {row: {} for row in batch.tolist()}
        for kind, measure in self._scorer.measures.items():
            similarity, blend = measure.similarity, measure.about["blend"]
            asked = batch[np.isin(batch, similarity.rows) & ~self._by_itself[batch]]
            if len(asked):
                views = similarity.view_weights(similarity.inputs(library, asked), allowed)
                blend = blend if len(blend) == len(views) else blend[blend > 0]
                blended = normalised(np.tensordot(blend.astype(views.dtype), views, 1))
                seen = spread_over(library, similarity.rows, allowed[similarity.rows])
                weights = spread_over(library, similarity.rows, blended)
                for row, its in zip(asked.tolist(), weights, strict=True):
                    if its.any():
                        said[row][kind] = KindWeights(
                            its.astype(float), seen, measure.about["skill"]
                        )
        return said

    def _fused(self, kinds: dict[str, KindWeights]) -> np.ndarray:
        trust = trust_by_skill({kind: each.trust for kind, each in kinds.items()})
        trusted = [replace(kinds[kind], trust=value) for kind, value in trust.items()]
        return fused(trusted, self._library.labels)

    @cached_property
    def _scorer(self) -> LearnedScorer:
        return LearnedScorer(self._learned, self._library, None)

    @cached_property
    def _twins(self) -> np.ndarray:
        return evidence_numbers(self._library)

    @cached_property
    def _by_itself(self) -> np.ndarray:
        found = np.zeros(len(self._library), bool)
        for kind, rows in self._library.kinds.items():
            found[rows] |= len(KINDS[kind].measures) > 1
        return found


def asker(method: Method, learned: Learned, library: Library, many: bool) -> OneByOne:
    in_batches = many and isinstance(method, LearnedSimilarity)
    return (InBatches if in_batches else OneByOne)(method, learned, library)
