"""Scoring a query by the learned local similarities of its kinds of evidence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.kinds import KINDS
from cbr.library import Library
from cbr.retrieve.learned.fusion import KindWeights, favouring_twins, fused, trust_by_skill
from cbr.retrieve.learned.validation import measures_for
from cbr.retrieve.parts.protocols import Masks, Scorer, Scores
from cbr.reuse.calibration import SURE, Calibration
from cbr.reuse.vote import Retrieval
from cbr.similarity.local import Comparison, Explanation, KindScores, Validated, normalised

ENOUGH_JOINT_ANSWERS = 10  # to calibrate several kinds together; else the best one's curve serves


class LearnedScorer:
    def __init__(self, learned: Learned, library: Library, earlier: Scorer | None) -> None:
        self._library, self._learned = library, learned
        before = earlier.measures if isinstance(earlier, LearnedScorer) else {}
        self.measures: dict[str, Validated] = {}
        for name, (measure, rows) in measures_for(library).items():
            if about := learned["measures"].get(name):
                last = before[name].similarity if name in before else None
                self.measures[name] = Validated(
                    measure.bind(about["state"], library, rows, last), about
                )

    def placed(self) -> Learned:
        """The learned state, with the places of today's cases."""
        measures = {
            name: each.about
            | {"state": each.about["state"] | {"placed": each.similarity.placements()}}
            for name, each in self.measures.items()
        }
        return self._learned | {"measures": self._learned["measures"] | measures}

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        studied, labels = self._learned["studied"], self._library.labels
        found = {
            kind: each
            for kind, allowed in masks.items()
            if (
                each := KINDS[kind].scores(
                    query, self._library, allowed, self.measures, studied.get(kind, {})
                )
            )
        }
        if not (trust := trust_by_skill({kind: each.skill for kind, each in found.items()})):
            return Scores()
        kinds, trusts = [found[kind] for kind in trust], np.array([*trust.values()])
        twins = np.logical_and.reduce([each.comparison.twins for each in kinds])
        weights = [KindWeights(found[k].comparison.weights, found[k].seen, trust[k]) for k in trust]

        @cache
        def explained(rows: bytes) -> _Explained:
            return _Explained(kinds, trusts, np.frombuffer(rows, int))

        def similarities(rows: np.ndarray) -> np.ndarray:
            alike = explained(rows.tobytes()).parts.sum(axis=0)
            return np.where(twins[rows], 1, np.minimum(alike, 0.9999))

        def judge(found: Retrieval) -> Retrieval:
            shares = normalised(np.bincount(labels[found.rows], found.votes))
            novel = [not twins.any() and each.is_novel(shares) for each in kinds]
            return replace(
                found,
                unknown=bool(np.average(novel, weights=trusts) >= 0.5),
                doubtful=any(novel) or all(each.comparison.faint for each in kinds),
                warnings=[*found.warnings, *(n for each in kinds for n in each.comparison.notes)],
                new_machine=any(each.new_machine for each in kinds),
                calibration=self._calibration(kinds, shares),
                unjudged=frozenset.intersection(*(each.unjudged for each in kinds)),
                aspects=[aspect for each in kinds for aspect in each.aspects],
                signs={name: sign for each in kinds for name, sign in each.signs.items()},
            )

        values = favouring_twins(fused(weights, labels, self._library["stands_for"]), twins)
        return Scores(
            values,
            lambda rows: explained(rows.tobytes()).reasons(),
            similarities,
            judge,
            twins,
            pooled=all(measure.pooled for kind in trust for measure in KINDS[kind].measures),
        )

    def _calibration(self, kinds: Sequence[KindScores], shares: np.ndarray) -> Calibration:
        source = max(kinds, key=lambda each: each.skill).about
        if len(kinds) > 1 and self._learned["validated_together"] >= ENOUGH_JOINT_ANSWERS:
            source = self._learned
        usual = Calibration.load(source["calibration"])
        usual = replace(usual, intercept=usual.intercept - self._learned["overconfidence"])
        most = max(_most_supported(each.comparison) for each in kinds)
        usual = replace(usual, ceiling=min(usual.ceiling, most))
        if all(each.comparison.partial for each in kinds):
            return usual.lowered()  # validation saw fuller queries
        winner, top = self._library.diagnoses[shares.argmax()], shares.max()[None]
        for label, right in filter(None, (each.repeats for each in kinds)):
            # The same fault again on the same machine, which validation across machines undersells.
            again = Calibration(1, 1, right)
            sure = usual.confidences(winner, top)[0] < SURE <= again.confidences(winner, top)[0]
            if sure and label == shares.argmax():
                return again
        return usual


def _most_supported(comparison: Comparison) -> float:
    """Validation of all the cases vouches for little where only a few have the query's values."""
    if (labels := comparison.comparable) is None:
        return 1
    tested = len(labels) if len(np.unique(labels)) > 1 else 0  # a lone diagnosis had to win
    return (tested + 1) / (tested + 2)


class _Explained:
    """Each kind's part in each case's similarity. A case scores nothing for what it lacks."""

    def __init__(self, kinds: Sequence[KindScores], trusts: np.ndarray, rows: np.ndarray) -> None:
        self._found: list[tuple[np.ndarray, Explanation]] = []
        self.parts = np.zeros((len(kinds), len(rows)))
        for part, each, trust in zip(self.parts, kinds, normalised(trusts), strict=True):
            has = np.flatnonzero(each.seen[rows])
            self._found.append((has, explanation := each.comparison.explain(rows[has])))
            part[has] = trust * explanation.similarities.astype(float)

    def reasons(self) -> list[list[Reason]]:
        reasons: list[list[Reason]] = [[] for _ in self.parts.T]
        for shares, (has, explanation) in zip(normalised(self.parts.T).T, self._found, strict=True):
            for position, at in enumerate(has):
                reasons[at] += explanation.reasons(position, shares.item(at))
        return reasons
