"""Matching rows of features, by a similarity and perhaps through an index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from casebase.errors import InputError
from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.folds import stratified_sample
from cbr.kinds import describe
from cbr.library import Library
from cbr.retrieve.parts.novelty import is_beyond, usual_threshold
from cbr.retrieve.parts.protocols import (
    Features,
    Index,
    Masks,
    Retention,
    Scorer,
    Scores,
    Similarity,
)
from cbr.retrieve.parts.similarities import UnitScale
from cbr.retrieve.search.members import widen
from cbr.reuse.vote import INCOMPLETE, Retrieval
from cbr.similarity.cache import places_in, stamps
from cbr.similarity.reasons import SHOWN, feature_reason, rounded

THRESHOLD_CASES, THRESHOLD_PROBES = 5000, 100  # bound the time that the novelty threshold takes
ROUNDING = 1e-6  # by which a similarity may pass 0 or 1
ENOUGH_FEATURES = 0.75  # of those that a stored case usually has


@dataclass(frozen=True)
class FeatureMatcher:
    features: Features
    similarity: Similarity
    index: Index | None = None
    retention: Retention | None = None
    searched: int = 1

    @property
    def kinds(self) -> Sequence[str]:
        return self.features.kinds

    def fit(self, library: Library) -> Learned:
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
            "threshold": self._threshold(similarity, values[kept], library.labels[kept]),
            "dropped": stamps(library, np.setdiff1d(rows, kept)),
            "indexed": stamps(library, kept if self.index else kept[:0]),
            "index": self.index.learn(scale.points(values[kept])) if self.index else {},
        }

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        return _Rows(self, learned, library)

    def compare(self, learned: Learned, query: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """Checked, since a user's similarity may be a distance, which would rank the worst first.

        NaN, as for two rows with no feature in common, is no likeness.
        """
        if not len(cases):
            return np.zeros(0)
        found = np.asarray(self.similarity.compare(learned, query, cases), float)
        found, name = np.where(np.isnan(found), 0, found), type(self.similarity).__name__
        if found.shape != (len(cases),):
            raise InputError(
                f"{name}.compare gave the shape {found.shape} for {len(cases):,} cases. It must"
                " give one number for each."
            )
        if len(outside := found[abs(found - 0.5) > 0.5 + ROUNDING]):
            raise InputError(
                f"{name}.compare gave {outside[0]:g}. A similarity lies between 0 and 1: for a"
                " distance d, give 1 / (1 + d)."
            )
        return found.clip(0, 1)

    def _threshold(
        self, similarity: Learned, cases: np.ndarray, labels: np.ndarray
    ) -> float | None:
        cases = cases[stratified_sample(labels, THRESHOLD_CASES)]
        probes = cases[:: -(-len(cases) // THRESHOLD_PROBES) or 1]
        return usual_threshold(self.compare(similarity, probe, cases) for probe in probes)


class _Rows:
    def __init__(self, method: FeatureMatcher, learned: Learned, library: Library) -> None:
        self.method, self.learned, self.library = method, learned, library
        if not learned:
            return
        self.values = method.features.of_cases(learned["features"], library)
        self.known = ~np.isnan(self.values)
        everyone = stamps(library, np.arange(len(library)))
        self.searchable = self.known.any(axis=1) & ~np.isin(everyone, learned["dropped"])
        self.usual_count = self.known[self.searchable].sum() / max(self.searchable.sum(), 1)
        self.scale = UnitScale(**learned["scale"])
        if method.index:
            places = places_in(learned["indexed"], everyone)
            new = np.flatnonzero((places < 0) & self.searchable & library.trusted)
            self.index = learned["index"]
            if len(new):
                self.index = method.index.add(self.index, self.scale.points(self.values[new]))
            places[new] = len(learned["indexed"]) + np.arange(len(new))
            self.cells = np.asarray(self.index["members"])[places]
            self.searchable &= places >= 0

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        method = self.method
        if not self.learned:
            return Scores()
        asked = method.features.of_query(self.learned["features"], query)
        given = ~np.isnan(asked)
        allowed = [*masks.values(), self.searchable, self.known[:, given].any(axis=1)]
        rows, novel = np.flatnonzero(np.logical_and.reduce(allowed)), False
        if method.index and len(rows):
            cells, novel = method.index.visit(self.index, self.scale.points(asked[None])[0])
            rows = rows[widen(self.cells[rows], cells, max(k, method.searched))]
        values = np.zeros(len(self.library))
        values[rows] = self._compare(asked, self.values[rows])

        def judge(found: Retrieval) -> Retrieval:
            # What the query leaves out makes it less sure, but no more novel.
            partial = bool(given.sum() < ENOUGH_FEATURES * self.usual_count)
            closest = self._compare(asked, np.where(given, self.values[found.rows], np.nan)).max()
            return replace(
                found,
                unknown=is_beyond(self.learned["threshold"], closest),
                doubtful=novel or partial,
                doubt=INCOMPLETE if partial else found.doubt,
                verdict="novel, since it fits no cell of the index"
                if novel and not partial
                else None,
            )

        return Scores(values, lambda best: [self._why(query, asked, r) for r in best], judge=judge)

    def _compare(self, asked: np.ndarray, cases: np.ndarray) -> np.ndarray:
        return self.method.compare(self.learned["similarity"], asked, cases)

    def _why(self, query: Query, asked: np.ndarray, row: int) -> list[Reason]:
        """A feature's share is the similarity lost were the case's value that of a stranger."""
        case = self.values[row]
        shared = np.flatnonzero(~np.isnan(asked) & self.known[row])
        trials = np.tile(case, (len(shared) + 1, 1))
        trials[np.arange(len(shared)), shared] = self.scale.stranger(asked)[shared]
        similarities = self._compare(asked, trials)
        losses = (similarities[-1] - similarities[:-1]).clip(0)
        shares = losses / (losses.sum() or 1)
        return [
            self._reason(query, row, shared[at], asked[shared[at]], float(shares[at]))
            for at in np.argsort(-shares)[:SHOWN]
        ]

    def _reason(self, query: Query, row: int, column: int, asked: float, share: float) -> Reason:
        name = self.learned["features"]["names"][column]
        if kind := self.learned["features"].get("kind of", {}).get(name):
            return feature_reason(self.library, query, kind, describe(kind, name), row, share)
        return Reason(name, rounded(asked), rounded(self.values[row, column]), None, share)
