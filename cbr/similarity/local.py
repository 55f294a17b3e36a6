"""What every local similarity offers, and how one is fitted."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Aspect, Query, Sign
from cbr.library import Library

# A textbook case gives way wherever a real one is as close.
SIMULATED_WEIGHT = 0.25
CLEAR_VOTE = 0.8  # from this share of the vote on, only a very high novelty score counts


@dataclass(frozen=True)
class Explanation:
    similarities: np.ndarray
    # The reasons for one of the rows, by its position, with shares of a given total.
    reasons: Callable[[int, float], list[Reason]]


@dataclass(frozen=True)
class Comparison:
    """One query against the library. Arrays have a value per library row."""

    weights: np.ndarray  # sum to 1, or all 0 when nothing can be compared
    twins: np.ndarray  # a mask of the cases with the very same evidence
    partial: bool  # the query has much less than the stored cases have
    explain: Callable[[np.ndarray], Explanation]  # for some rows
    # How unlike the cases of a diagnosis, given by its label, the query is.
    novelty: Callable[[int], float]
    faint: bool = False  # even the closest case shares little with the query
    notes: Sequence[str] = ()
    # The labels of the cases that have any of the query's values, unless all of them do.
    comparable: np.ndarray | None = None


class LocalSimilarity(Protocol):
    """Fitted views of one kind of evidence, with a library's cases placed in them."""

    library: Library
    rows: np.ndarray  # the library's rows that have this evidence

    def inputs(self, library: Library, rows: np.ndarray) -> Any:
        """Stored cases in the form that `view_weights` and `novelty` take."""

    def view_weights(self, inputs: Any, allowed: np.ndarray) -> np.ndarray:
        """Views × queries × `rows`. Each row sums to at most 1: less if the view cannot judge."""

    def novelty(self, inputs: Any, labels: Sequence[int]) -> np.ndarray: ...

    def compare(self, query: Query, allowed: np.ndarray, blend: np.ndarray) -> Comparison: ...

    def placements(self) -> Learned:
        """Where the cases are in each view, so that opening a base need not work it out again."""


class Measure(Protocol):
    """How to fit a local similarity. A kind of evidence has one or more."""

    @property
    def name(self) -> str: ...

    @property
    def usual_blend(self) -> Sequence[float]:
        """Each view's say until held-out cases show better. The first is plain distance."""

    @property
    def threshold_range(self) -> tuple[Sequence[float], float] | None:
        """The least thresholds of the novelty score, and the greatest; None if it is not used."""

    @property
    def novel_is_a_guess(self) -> bool:
        """Whether the vote on a novel query says nothing, and so must not shape the calibration."""

    @property
    def pooled(self) -> bool:
        """Whether the voters stand for all the weighted cases of their diagnoses."""

    def rows(self, library: Library) -> np.ndarray:
        """The cases that it can compare."""

    def fit(
        self, library: Library, rows: np.ndarray, trees: int, views: Collection[int]
    ) -> Learned: ...

    def bind(
        self, state: Learned, library: Library, rows: np.ndarray, earlier: LocalSimilarity | None
    ) -> LocalSimilarity: ...


@dataclass(frozen=True, eq=False)
class Validated:
    """A local similarity with what held-out cases showed: blend, skill, thresholds, calibration."""

    similarity: LocalSimilarity
    about: Learned

    def scores(self, query: Query, allowed: np.ndarray) -> "KindScores | None":
        """None if there is nothing to compare."""
        library, rows = self.similarity.library, self.similarity.rows
        if not allowed[rows].any():
            return None
        seen = spread_over(library, rows, allowed[rows])
        comparison = self.similarity.compare(query, seen, self.about["blend"])

        def is_novel(shares: np.ndarray) -> bool:
            when_split, when_clear = self.about["thresholds"]
            threshold = when_clear if shares.max() >= CLEAR_VOTE else when_split
            return bool(comparison.novelty(int(shares.argmax())) > threshold)

        return (
            KindScores(self.about, comparison, seen, is_novel) if comparison.weights.any() else None
        )


@dataclass(frozen=True, eq=False)
class KindScores:
    """What one kind of evidence says about a query."""

    about: Learned
    comparison: Comparison
    seen: np.ndarray  # a mask of the cases that it could compare
    is_novel: Callable[[np.ndarray], bool]  # given each diagnosis's share of the vote
    new_machine: bool = False
    # The label of a case that the query repeats, and how often such repeats were right.
    repeats: tuple[int, float] | None = None
    aspects: Sequence[Aspect] = ()
    signs: Mapping[str, Sign] = field(default_factory=dict)  # by diagnosis
    # Faults whose signs it did not look at. Beside others in a case, they get none of its vote.
    unjudged: frozenset[str] = frozenset()

    @property
    def skill(self) -> float:
        return float(self.about["skill"])


def prior_weights(library: Library, rows: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    weights: np.ndarray = allowed[rows] * np.where(library["simulated"][rows], SIMULATED_WEIGHT, 1)
    return weights


def normalised(weights: np.ndarray) -> np.ndarray:
    shares: np.ndarray = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30)
    return shares


def spread_over(library: Library, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values for some rows as values for all of them."""
    if len(rows) == len(library):
        return values
    whole = np.zeros((*values.shape[:-1], len(library)), values.dtype)
    whole[..., rows] = values
    return whole
