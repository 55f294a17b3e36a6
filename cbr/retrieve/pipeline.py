"""A method put together from features, a similarity, an index, a reuse and a retention rule.

Parts see arrays with a row per case and NaN for what is missing. What they learn is kept in the
base, so it must be plain data: dicts, lists, numbers, text and numeric arrays. Make parts frozen
dataclasses, since their `repr` is the name under which it is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from casebase.features import Learned
from casebase.model import RECORDING
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.folds import stratified_sample
from cbr.library import Library
from cbr.retrieve.parts.evidence import evidence_notes, places_in, stamps
from cbr.retrieve.parts.features import Stored
from cbr.retrieve.parts.novelty import is_beyond, usual_reach
from cbr.retrieve.parts.similarities import Euclidean, UnitScale
from cbr.retrieve.parts.votes import ByCloseness
from cbr.retrieve.ranking import best_rows
from cbr.retrieve.reasons import SHOWN, feature_reason, rounded, strongest
from cbr.retrieve.search.members import widen
from cbr.reuse.vote import Retrieval

REACH_CASES, REACH_PROBES = 5000, 100
ENOUGH_FEATURES = 0.75  # of those that a stored case usually has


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


@dataclass(frozen=True)
class Pipeline:
    """Without an index every case is compared; with one, the cells of `searched` cases or more."""

    features: Features = field(default_factory=Stored)
    similarity: Similarity = field(default_factory=Euclidean)
    index: Index | None = None
    reuse: Reuse = field(default_factory=ByCloseness)
    retention: Retention | None = None
    k: int = 3
    searched: int = 1
    case_weights: dict[int, float] = field(default_factory=dict)  # by case number
    name: str = "pipeline"

    def learn(self, library: Library) -> Learned:
        features = self.features.learn(library)
        values = self.features.of_cases(features, library)
        rows = np.flatnonzero(~np.isnan(values).all(axis=1))
        if not len(rows):
            return {}
        cases, labels = values[rows], library.labels[rows]
        similarity = self.similarity.learn(cases, labels, features)
        scale = UnitScale.of(cases, features["categorical"])
        kept = rows[self.retention.keep(cases, labels, features)] if self.retention else rows
        return {
            "features": features,
            "similarity": similarity,
            "scale": vars(scale),
            "reach": self._reach(similarity, values[kept], library.labels[kept]),
            "dropped": stamps(library, np.setdiff1d(rows, kept)),
            "indexed": stamps(library, kept if self.index else kept[:0]),
            "index": self.index.learn(scale.points(values[kept])) if self.index else {},
        }

    def bind(self, learned: Learned, library: Library) -> "_Bound":
        if "features" not in learned:  # no case had these features then
            learned = self.learn(library)
        return _Bound(self, learned, library)

    def _reach(self, similarity: Learned, cases: np.ndarray, labels: np.ndarray) -> float | None:
        cases = cases[stratified_sample(labels, REACH_CASES)]
        probes = cases[:: -(-len(cases) // REACH_PROBES) or 1]
        return usual_reach(self.similarity.compare(similarity, probe, cases) for probe in probes)


class _Bound:
    def __init__(self, method: Pipeline, learned: Learned, library: Library) -> None:
        self.method, self.learned, self.library = method, learned, library
        if not learned:
            return
        self.values = method.features.of_cases(learned["features"], library)
        self.known = ~np.isnan(self.values)
        everyone = stamps(library, np.arange(len(library)))
        self.searchable = self.known.any(axis=1) & ~np.isin(everyone, learned["dropped"])
        self.usual_count = self.known[self.searchable].sum() / max(self.searchable.sum(), 1)
        self.scale = UnitScale(**learned["scale"])
        self.weights = np.ones(len(library))
        for case_id, weight in method.case_weights.items():
            self.weights[library["id"] == case_id] = weight
        if method.index:
            places = places_in(learned["indexed"], everyone)
            new = np.flatnonzero((places < 0) & self.searchable & library.trusted)
            self.index = learned["index"]
            if len(new):
                self.index = method.index.add(self.index, self.scale.points(self.values[new]))
            places[new] = len(learned["indexed"]) + np.arange(len(new))
            self.cells = np.asarray(self.index["members"])[places]
            self.searchable &= places >= 0

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        method, library, k = self.method, self.library, k or self.method.k
        usable, warnings = evidence_notes(method.name, method.features.kinds, query)
        if not usable or not self.learned:
            return Retrieval(warnings=warnings)
        asked = method.features.of_query(self.learned["features"], query)
        given = ~np.isnan(asked)
        allowed = allowed & self.searchable & (self.weights > 0) & self.known[:, given].any(axis=1)
        if RECORDING in method.features.kinds and RECORDING in query.kinds:
            alike = library.comparable_recordings(query.features[RECORDING].sensors)
            allowed &= alike | (library.tables[RECORDING].slots < 0)
        rows, novel = np.flatnonzero(allowed), False
        if method.index and len(rows):
            cells, novel = method.index.visit(self.index, self.scale.points(asked[None])[0])
            rows = rows[widen(self.cells[rows], cells, max(k, method.searched))]
        similarities = self._compare(asked, self.values[rows])
        best, stands_for = best_rows(similarities, library.labels[rows], k)
        rows, similarities = rows[best], similarities[best]
        if not len(rows):
            return Retrieval(warnings=warnings)
        # What the query leaves out makes it less sure, but no stranger.
        partial = bool(given.sum() < ENOUGH_FEATURES * self.usual_count)
        closest = self._compare(asked, np.where(given, self.values[rows], np.nan)).max()
        return Retrieval(
            rows,
            similarities,
            method.reuse.votes(similarities, library.labels[rows], stands_for * self.weights[rows]),
            [self._why(query, asked, row) for row in rows] if explain else (),
            unknown=is_beyond(self.learned["reach"], closest),
            doubtful=novel or partial,
            verdict="novel, since it fits no cell of the index" if novel and not partial else None,
            warnings=warnings,
        )

    def _compare(self, asked: np.ndarray, cases: np.ndarray) -> np.ndarray:
        return self.method.similarity.compare(self.learned["similarity"], asked, cases)

    def _why(self, query: Query, asked: np.ndarray, row: int) -> list[Reason]:
        """A feature's share is the similarity lost were the case's value that of a stranger."""
        case = self.values[row]
        shared = np.flatnonzero(~np.isnan(asked) & self.known[row])
        trials = np.tile(case, (len(shared) + 1, 1))
        trials[np.arange(len(shared)), shared] = self.scale.stranger(asked)[shared]
        similarities = self._compare(asked, trials)
        losses = (similarities[-1] - similarities[:-1]).clip(0)
        shares = losses / (losses.sum() or 1)
        return strongest(
            self._reason(query, row, shared[at], asked[shared[at]], float(shares[at]))
            for at in np.argsort(-shares)[:SHOWN]
        )

    def _reason(self, query: Query, row: int, column: int, asked: float, share: float) -> Reason:
        name = self.learned["features"]["names"][column]
        if kind := self.learned["features"].get("kind of", {}).get(name):
            return feature_reason(self.library, query, kind, name, row, share)
        return Reason(name, rounded(asked), rounded(self.values[row, column]), None, share)
