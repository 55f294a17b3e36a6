"""The one retriever. Every method, the default included, is a recipe for it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from casebase.errors import InputError
from casebase.features import Learned
from cbr.features.extract import Query
from cbr.kinds import KINDS
from cbr.library import Library
from cbr.retrieve.method import Method
from cbr.retrieve.parts.features import Stored
from cbr.retrieve.parts.matching import FeatureMatcher
from cbr.retrieve.parts.protocols import (
    Features,
    Index,
    Matcher,
    Retention,
    Reuse,
    Scorer,
    Similarity,
)
from cbr.retrieve.parts.similarities import Euclidean
from cbr.retrieve.parts.votes import ByCloseness
from cbr.retrieve.ranking import best_rows, pooled_rows
from cbr.reuse.vote import Retrieval
from cbr.similarity.reasons import strongest


@dataclass(frozen=True)
class Pipeline:
    """Masks the cases, scores them, takes the best, and gives their votes and reasons.

    Parameters
    ----------
    features
        Turns cases into rows of numbers.
    similarity
        Compares those rows.
    index
        Narrows the search down; without one, every case is compared.
    reuse
        Gives each retrieved case its vote.
    retention
        Chooses the cases to search.
    k
        How many cases vote.
    searched
        An index's cells are visited until they hold this many cases.
    case_weights
        By case number; 0 leaves a case out.
    name
        In answers and warnings.
    matcher
        Scores the cases in place of `features`, `similarity`, `index` and `retention`.
    least_vote
        A case with a smaller share of the vote is dropped, unless the query gives its k.

    Examples
    --------
    >>> from cbr import CaseBasedClassifier
    >>> from cbr.retrieve.parts.votes import Majority
    >>> model = CaseBasedClassifier(method=Pipeline(reuse=Majority(), k=1))
    >>> model.fit([[20.0], [22.0], [90.0]], ["fine", "fine", "hot"]).predict([[85.0]]).tolist()
    ['hot']
    """

    features: Features = field(default_factory=Stored)
    similarity: Similarity = field(default_factory=Euclidean)
    index: Index | None = None
    reuse: Reuse = field(default_factory=ByCloseness)
    retention: Retention | None = None
    k: int = 3
    searched: int = 1
    case_weights: dict[int, float] = field(default_factory=dict)
    name: str = "pipeline"
    matcher: Matcher | None = None
    least_vote: float = 0.0

    def __post_init__(self) -> None:
        if self.k < 1:
            raise InputError(f"k must be 1 or more, not {self.k}.")
        for role in ("features", "similarity", "index", "reuse", "retention", "matcher"):
            if isinstance(part := getattr(self, role), str | type):
                raise InputError(f"{role} takes an instance of a part, not {part!r}.")

    @property
    def matching(self) -> Matcher:
        parts = self.features, self.similarity, self.index, self.retention, self.searched
        return self.matcher or FeatureMatcher(*parts)

    def learn(self, library: Library) -> Learned:
        fitted = self.matching.fit(library)
        return {"fitted": bool(fitted), **fitted}

    def bind(self, learned: Learned, library: Library) -> "BoundPipeline":
        return BoundPipeline(self, learned, library, None)


def as_method(given: Any, name: str = "") -> Method:
    """A method as it is; a similarity or a matcher in a pipeline of its own."""

    def has(*functions: str) -> bool:
        return all(hasattr(given, each) for each in functions)

    name = name or type(given).__name__
    if has("learn", "bind"):
        method: Method = given
        return method
    if has("learn", "compare"):
        return Pipeline(similarity=given, name=name)
    if has("kinds", "fit", "scorer"):
        return Pipeline(matcher=given, name=name)
    raise InputError(
        f"{name} is neither a similarity (with learn and compare), a matcher (with kinds,"
        " fit and scorer) nor a method (with learn and bind)."
    )


class BoundPipeline:
    def __init__(
        self, pipeline: Pipeline, learned: Learned, library: Library, earlier: Scorer | None
    ) -> None:
        self._pipeline, self._learned, self._library = pipeline, learned, library
        self._matcher = matcher = pipeline.matching
        # If no case had its evidence then, some may have now.
        fitted = learned if learned.get("fitted") else matcher.fit(library)
        self._scorer = matcher.scorer(fitted, library, earlier if fitted is learned else None)
        self._weights = np.ones(len(library))
        for case_id, weight in pipeline.case_weights.items():
            self._weights[library["id"] == case_id] = weight

    def updated(self, library: Library) -> "BoundPipeline":
        """For a later state of the library, at less than the cost of binding anew."""
        return BoundPipeline(self._pipeline, self._learned, library, self._scorer)

    def placed(self) -> Learned:
        """The learned state, with whatever spares the next process work on today's cases."""
        placed = getattr(self._scorer, "placed", None)
        return placed() if placed and self._learned.get("fitted") else self._learned

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        pipeline, library, kinds = self._pipeline, self._library, self._matcher.kinds
        allowed = allowed & (self._weights > 0) if pipeline.case_weights else allowed
        masks = {
            kind: allowed & KINDS[kind].comparable(query, library)
            for kind in query.kinds
            if kind in kinds
        }
        warnings = self._notes(query)
        if not masks:
            return Retrieval(warnings=warnings)
        scores = self._scorer.scores(query, masks, k or pipeline.k)
        warnings += scores.warnings
        chosen = pooled_rows if scores.pooled and k is None else best_rows
        rows, stands_for = chosen(scores.values, library.labels, k or pipeline.k)
        if not len(rows):
            return Retrieval(warnings=warnings, verdict=scores.verdict)
        weights = stands_for * self._weights[rows]
        votes = pipeline.reuse.votes(scores.values[rows], library.labels[rows], weights)
        if k is None and pipeline.least_vote:
            counts = votes >= pipeline.least_vote * votes.sum()
            counts |= False if scores.twins is None else scores.twins[rows]
            rows, votes = rows[counts], votes[counts]
        found = Retrieval(
            rows,
            scores.similarities(rows) if scores.similarities else scores.values[rows],
            votes,
            list(map(strongest, scores.reasons(rows))) if explain else (),
            verdict=scores.verdict,
            warnings=warnings,
        )
        return scores.judge(found)

    def _notes(self, query: Query) -> list[str]:
        name, kinds = self._pipeline.name, self._matcher.kinds
        unused = [kind for kind in query.kinds if kind not in kinds]
        if len(unused) == len(query.kinds) and len(kinds) < len(KINDS):
            needed = " or ".join(KINDS[kind].hint for kind in kinds)
            return [f"The {name} method needs {needed}. Add that, or choose another method."]
        return [f"The {name} method leaves out the {' and '.join(unused)}."] if unused else []
