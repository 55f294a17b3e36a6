"""The parts from which a pipeline is put together.

They see arrays with a row per case and NaN for what is missing. What they learn is kept in the
base, so it must be plain data: dicts, lists, numbers, text and numeric arrays. Make parts frozen
dataclasses, since their `repr` is the name under which it is kept.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.library import Library
from cbr.reuse.vote import Retrieval

# For each kind that is to be compared, a mask of the cases that it may be compared with.
Masks = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Scores:
    """One query against the library. The highest `values` vote, and 0 never does."""

    values: np.ndarray = field(default_factory=lambda: np.zeros(0))
    # For the rows that vote: their reasons, and their similarities if those are not `values`.
    reasons: Callable[[np.ndarray], list[list[Reason]]] = lambda rows: []
    similarities: Callable[[np.ndarray], np.ndarray] | None = None
    # Adds what the voters say of the query: whether it is unknown or doubtful.
    judge: Callable[[Retrieval], Retrieval] = lambda found: found
    twins: np.ndarray | None = None  # a mask of cases with the very same evidence
    warnings: Sequence[str] = ()
    verdict: str | None = None
    pooled: bool = False  # unless the query gives its k; see `pooled_rows`


class Scorer(Protocol):
    """Immutable, so that threads may share it."""

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        """Only the best `k` need a value."""


@dataclass(frozen=True)
class Unscored:
    """The scorer while no case has a matcher's evidence."""

    verdict: str | None = None

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        return Scores(verdict=self.verdict)


class Matcher(Protocol):
    """The local similarities of a method, and how they combine."""

    @property
    def kinds(self) -> Sequence[str]:
        """The kinds of evidence that are read."""

    def fit(self, library: Library) -> Learned:
        """Empty while no case has its evidence. It may hold a "calibration"."""

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        """`earlier` is of the same learned state, and may save work."""


class Features(Protocol):
    @property
    def kinds(self) -> Sequence[str]:
        """The kinds of evidence that are read."""

    def learn(self, library: Library) -> Learned:
        """It holds at least the features' "names", and whether each is "categorical"."""

    def of_cases(self, learned: Learned, library: Library) -> np.ndarray: ...

    def of_query(self, learned: Learned, query: Query) -> np.ndarray: ...


class Similarity(Protocol):
    def learn(self, cases: np.ndarray, labels: np.ndarray, features: Learned) -> Learned:
        """`features` is what the features learned, with their names."""

    def compare(self, learned: Learned, query: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """From 0, which is never retrieved, to 1 for a case that equals the query."""


class Index(Protocol):
    """Sorts points, which are scaled to [0, 1] and have no gaps, into cells."""

    def learn(self, points: np.ndarray) -> Learned:
        """It holds at least each point's cell, as "members"."""

    def add(self, learned: Learned, points: np.ndarray) -> Learned:
        """A copy that has taken in further points."""

    def visit(self, learned: Learned, point: np.ndarray) -> tuple[np.ndarray, bool]:
        """Every cell, the most promising first, and whether none of them fits the point."""


class Reuse(Protocol):
    def votes(
        self, similarities: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The vote of each retrieved case. Votes also weigh severities within a diagnosis."""


class Retention(Protocol):
    def keep(self, cases: np.ndarray, labels: np.ndarray, features: Learned) -> np.ndarray:
        """The rows to search. The others stay in the base, and newer cases count at once."""
