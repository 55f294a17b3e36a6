"""Fault-code matching after ICARUS (Varma 1999)."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from casebase.cells.text import listed
from casebase.features import Learned
from casebase.model import CODES
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.tokens import terms_of
from cbr.library import Library
from cbr.retrieve.methods.clusters import BUDGET, Clusters
from cbr.retrieve.parts.protocols import Masks, Scorer, Scores
from cbr.retrieve.parts.votes import NearestDecides
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe, option
from cbr.similarity.local import spread_over
from cbr.similarity.reasons import SHOWN

NO_CLUSTER = (
    "No cluster of these codes singles out a diagnosis. In a small base, let a single case count:"
    " cbr settings BASE --option icarus.min_support=1"
)


@dataclass(frozen=True)
class Icarus(Recipe):
    """The case that shares the most weight of code clusters supplies the diagnosis."""

    k: int = option(3, 1)
    max_size: int = option(3, 1, 6)
    min_support: int = option(2, 1)
    threshold: float = option(0.5, 0, 1)
    budget: int = option(BUDGET, 0, 5e7)
    name: ClassVar[str] = "icarus"
    kinds = (CODES,)

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(matcher=self, reuse=NearestDecides(), k=self.k, name=self.name)

    def fit(self, library: Library) -> Learned:
        """Nothing: mining is quick, and so the weights always reflect the newest case."""
        return {}

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        return CodeMatcher(self, library)


@dataclass(frozen=True)
class LeftOut:
    """How often a case's own diagnosis was found without it, as shares of `cases`."""

    cases: int
    nearest_case: float
    three_nearest_cases: float
    three_best_diagnoses: float


@dataclass(frozen=True)
class Cluster:
    codes: list[str]
    weight: float
    cases: int
    diagnosis: str


class CodeMatcher:
    def __init__(self, method: Icarus, library: Library) -> None:
        self.method, self.library = method, library
        self.rows = np.flatnonzero(library.trusted & library.has(CODES))
        self.cases = [terms_of(library[CODES][row]) for row in self.rows]
        limits = method.max_size, method.min_support, method.threshold, method.budget
        self.clusters = Clusters(self.cases, library.labels[self.rows], *limits)

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        if not self.cases:
            return Scores()
        asked, warnings = terms_of(query.contents[CODES]), []
        if unseen := [code for term, code in asked.items() if term not in self.clusters.seen]:
            warnings.append(f"Codes left out because no stored case has them: {listed(unseen)}.")
        likeness = spread_over(self.library, self.rows, self.clusters.likeness(asked))
        return Scores(
            likeness * masks[CODES],
            lambda rows: [self._why(asked, terms_of(codes)) for codes in self.library[CODES][rows]],
            judge=lambda found: replace(found, doubtful=2 * len(unseen) >= len(asked)),
            warnings=warnings if likeness.any() else [*warnings, NO_CLUSTER],
        )

    def heaviest(self, count: int) -> list[Cluster]:
        """By the evidence behind them: a weight of 1 from two cases says less than 0.9 from 100."""
        clusters, spelled = self.clusters, {t: c for case in self.cases for t, c in case.items()}
        weights, support = clusters.weights, clusters.support
        best = np.argsort(-weights * support / (support + 2), kind="stable")[:count]
        return [
            Cluster(
                [spelled[term] for term in clusters.codes_of(at)],
                round(float(weights[at]), 6),
                int(support[at]),
                self.library.diagnoses[clusters.label_of(at)],
            )
            for at in best
            if weights[at]
        ]

    def leave_one_out(self) -> LeftOut:
        """Each case against the others, with the weights recomputed. Ties go to the earlier."""
        labels, hits = self.clusters.labels, np.zeros(3)
        for at, codes in enumerate(self.cases):
            likeness = self.clusters.likeness_without(at, codes)
            order = np.argsort(-likeness, kind="stable")[: np.count_nonzero(likeness)]
            ranked = labels[order].tolist()
            lists = ranked[:1], ranked[:3], list(dict.fromkeys(ranked))[:3]
            hits += [labels[at] in each for each in lists]
        return LeftOut(len(labels), *(hits / max(len(labels), 1)).tolist())

    def _why(self, asked: dict[str, str], stored: dict[str, str]) -> list[Reason]:
        shared = self.clusters.within(asked.keys() & stored.keys())
        weights = self.clusters.weights[shared]
        reasons = []
        for at in np.lexsort((-self.clusters.support[shared], -weights))[:SHOWN]:
            terms = self.clusters.codes_of(shared[at])
            codes = " + ".join(asked[term] for term in terms)
            name = f"code {codes}" if len(terms) == 1 else f"codes {codes}"
            # Thousands of clusters may share the weight; those named must not round to nothing.
            share = max(float(weights[at] / weights.sum()), 1e-4)
            reasons.append(Reason(name, codes, codes, None, share))
        return reasons
