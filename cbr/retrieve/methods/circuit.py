"""Circuit diagnosis after Pous, Colomer and Melendez (2004)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from casebase.errors import InputError
from casebase.features import Learned
from casebase.model import MEASUREMENTS
from cbr.features.extract import Query
from cbr.folds import joined, stratified_sample
from cbr.library import Library
from cbr.retrieve.parts.features import Stored
from cbr.retrieve.parts.matching import FeatureMatcher
from cbr.retrieve.parts.protocols import Masks, Scorer, Scores
from cbr.retrieve.parts.similarities import Euclidean
from cbr.retrieve.parts.votes import Majority
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe, option
from cbr.reuse.vote import Retrieval, count_votes

SAMPLE, NEIGHBOURS, LEAST_CASES = 1000, 5, 10
MINGLED = 1 / 3  # as often among each other's neighbours as among their own


@dataclass(frozen=True)
class Circuit(Recipe):
    """The majority of the nearest cases, by Euclidean distance in each measurement's range."""

    k: int = option(3, 1)
    case_weight: Mapping[str, float] = option({})  # by case number
    name: ClassVar[str] = "circuit"

    @property
    def pipeline(self) -> Pipeline:
        weights = {int(case): weight for case, weight in self.case_weight.items()}
        matcher = _Grouping(Stored((MEASUREMENTS,)), Euclidean())
        return Pipeline(
            matcher=matcher, reuse=Majority(), k=self.k, case_weights=weights, name=self.name
        )

    def check(self, library: Library) -> None:
        if absent := self.case_weight.keys() - set(map(str, library["id"].tolist())):
            raise InputError(f"There is no case {min(absent)} to weight. See `cbr list`.")


class _Grouping(FeatureMatcher):
    """Says so when the answer is only one of several that the measurements cannot separate."""

    def fit(self, library: Library) -> Learned:
        learned = super().fit(library)
        return learned and learned | {"groups": self._inseparable(learned, library)}

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        return _Grouped(super().scorer(learned, library, None), learned.get("groups", []), library)

    def _inseparable(self, learned: Learned, library: Library) -> list[list[str]]:
        """Groups of diagnoses whose cases lie mingled."""
        sample = library.take(library.tables[MEASUREMENTS].rows)
        sample = sample.take(stratified_sample(sample.labels, SAMPLE))
        cases, labels = self.features.of_cases(learned["features"], sample), sample.labels
        counts = np.bincount(labels)
        met = np.zeros((len(counts), len(counts)))
        for row in np.flatnonzero(counts[labels] >= LEAST_CASES):
            similarities = self.similarity.compare(learned["similarity"], cases[row], cases)
            similarities[row] = -1
            near = labels[similarities >= np.partition(similarities, -NEIGHBOURS)[-NEIGHBOURS]]
            np.add.at(met[labels[row]], near, 1 / len(near))
        rates = met / counts
        mingled = rates > MINGLED * rates.diagonal()[:, None]
        mingled &= mingled.T
        groups = joined(np.arange(len(counts)), *np.where(mingled, 0, -1))
        found = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        return [[sample.diagnoses[label] for label in group] for group in found if len(group) > 1]


@dataclass(frozen=True, eq=False)
class _Grouped:
    plain: Scorer
    groups: list[list[str]]
    library: Library

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        scores = self.plain.scores(query, masks, k)
        return replace(scores, judge=lambda found: self._judge(scores.judge(found)))

    def _judge(self, found: Retrieval) -> Retrieval:
        best = self.library.diagnoses[count_votes(found, self.library).labels[0]]
        for group in () if found.unknown else self.groups:
            if best in group:
                verdict = f"one of {', '.join(group)}, which these measurements cannot separate"
                return replace(found, doubtful=True, doubt=f"It is {verdict}.", verdict=verdict)
        return found
