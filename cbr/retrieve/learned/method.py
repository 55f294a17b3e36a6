"""Learning the similarity from a library."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import compress
from typing import ClassVar

import numpy as np

from casebase.features import Learned
from cbr.folds import stratified_sample
from cbr.kinds import KINDS
from cbr.library import Library
from cbr.retrieve.learned.full_size import overconfidence
from cbr.retrieve.learned.fusion import VOTERS, KindWeights, fused, trust_by_skill
from cbr.retrieve.learned.scorer import LearnedScorer
from cbr.retrieve.learned.validation import FoldFit, Outcomes, best_blend, fold_fits, measures_for
from cbr.retrieve.parts.protocols import Scorer
from cbr.retrieve.parts.votes import ByScore
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe
from cbr.reuse.calibration import calibrated
from cbr.similarity.local import CLEAR_VOTE, Measure

SAMPLE = 3000  # cases per measure, which keeps learning to seconds
# A large base fills each leaf with many cases, so fewer trees give as steady a vote.
MOST_TREES, FEWEST_TREES, SMALL_BASE = 300, 20, 500
# A query is unknown when it is more novel than the first share of held-out cases and the vote is
# split, or more so than the second share whatever the vote.
KNOWN_SHARES = (0.9, 0.99)
LEAST_VOTE = 0.002  # a case with less is not worth showing


@dataclass(frozen=True)
class LearnedSimilarity(Recipe):
    name: ClassVar[str] = "learned"

    @property
    def kinds(self) -> Sequence[str]:
        return list(KINDS)

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(
            matcher=self, reuse=ByScore(), k=VOTERS, least_vote=LEAST_VOTE, name=self.name
        )

    def fit(self, library: Library) -> Learned:
        everyone = measures_for(library)
        sampled = _sample(library, (rows for _, rows in everyone.values()))
        sample = library.take(sampled)
        done: defaultdict[str, dict[int, FoldFit]] = defaultdict(dict)
        for name, fold, fit in fold_fits(sample):
            done[name][fold] = fit
        about = {
            name: _validated(measure, list(done[name].values()), sample)
            for name, (measure, _) in everyone.items()
        }
        pooled = all(measure.pooled for measure, _ in everyone.values())
        together = Outcomes.of(_fused_answers(done, about, sample), sample.labels, pooled)
        learned = _fitted_views(library, sampled, about) | {
            "validated_together": len(together.truths),
            "calibration": _calibration(together, sample),
            "overconfidence": 0.0,
        }
        excess = overconfidence(self, learned | {"fitted": True}, library, sampled)
        return learned | {"overconfidence": excess}

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        return LearnedScorer(learned, library, earlier)


@dataclass(frozen=True, eq=False)
class AlreadyValidated(LearnedSimilarity):
    """Fits only the views, and takes all else from what was `learned` on like cases."""

    learned: Learned = field(repr=False)

    def fit(self, library: Library) -> Learned:
        sampled = _sample(library, (rows for _, rows in measures_for(library).values()))
        return self.learned | _fitted_views(library, sampled, self.learned["measures"])


def _fitted_views(library: Library, sampled: np.ndarray, validated: Learned) -> Learned:
    about, similarities = {}, {}
    for name, (measure, rows) in measures_for(library).items():
        if found := validated.get(name):
            trees = np.clip(MOST_TREES * (SMALL_BASE / len(rows)) ** 0.5, FEWEST_TREES, MOST_TREES)
            views = np.flatnonzero(found["blend"]).tolist()
            state = measure.fit(library, np.intersect1d(rows, sampled), int(trees), views)
            similarities[name] = measure.bind(state, library, rows, None)
            about[name] = found | {"state": state | {"placed": similarities[name].placements()}}
    studied = {kind: KINDS[kind].study(library, similarities) for kind in library.kinds}
    return {"measures": about, "studied": studied}


def _sample(library: Library, everyone: Iterable[np.ndarray]) -> np.ndarray:
    """A bounded sample for each measure, which misses none of the features."""
    chosen = [rows[stratified_sample(library.labels[rows], SAMPLE)] for rows in everyone]
    for table in library.tables.values():
        if len(table.rows) > SAMPLE:
            known = ~np.isnan(table.values)[table.slots[table.rows]]
            chosen += [table.rows[np.flatnonzero(has)[:50]] for has in known.T if has.mean() < 0.05]
    return np.unique(np.concatenate([np.zeros(0, int), *chosen]))


def _validated(measure: Measure, done: Sequence[FoldFit], library: Library) -> Learned:
    labels = library.labels
    outcomes_of = partial(Outcomes.of, labels=labels, pooled=measure.pooled)
    blend = best_blend(done, library, measure.usual_blend)
    answers, novelty, all_scores = [], [], []
    for fit in done:
        answers += (its := list(zip(fit.held, fit.blended(blend), strict=True)))
        if measure.threshold_range:
            scores = fit.similarity.novelty(fit.inputs, outcomes_of(its).winners.tolist())
            all_scores += scores.tolist()
            novelty += scores[np.isin(labels[fit.held], labels[fit.similarity.rows])].tolist()
    # The fewer cases there are, the more the next one may exceed them all.
    thresholds = np.quantile(novelty, KNOWN_SHARES) * (1 + 5 / len(novelty)) if novelty else 0
    limits = np.clip(thresholds, *measure.threshold_range) if measure.threshold_range else None
    outcomes = known = outcomes_of(answers)
    if limits is not None and measure.novel_is_a_guess:
        limit = np.where(outcomes.shares >= CLEAR_VOTE, limits[1], limits[0])
        known = outcomes_of(compress(answers, np.array(all_scores) <= limit))
    return {
        "blend": blend,
        "skill": outcomes.skill,
        "thresholds": limits,
        "calibration": _calibration(known, library),
    }


def _calibration(outcomes: Outcomes, library: Library) -> Learned:
    answered = outcomes.winners >= 0
    rows, shares = outcomes.rows[answered], outcomes.shares[answered]
    winners = [library.diagnoses[label] for label in outcomes.winners[answered]]
    return asdict(calibrated(library, rows, winners, shares))


def _fused_answers(
    done: Mapping[str, Mapping[int, FoldFit]], about: Learned, library: Library
) -> Iterator[tuple[int, np.ndarray]]:
    """The held-out cases that have several kinds of evidence, by each kind's best measure."""
    skills: dict[str, float] = {}
    for kind in library.kinds:
        its = {
            m.name: about[m.name]["skill"] for m in KINDS[kind].whole_measures if m.name in about
        }
        skills |= dict(sorted(its.items(), key=lambda pair: pair[1])[-1:])
    said: defaultdict[int, dict[str, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)
    for name in skills if len(skills) > 1 else ():
        for fit in done[name].values():
            seen = np.isin(np.arange(len(library)), fit.similarity.rows)
            for row, weights in zip(fit.held, fit.blended(about[name]["blend"]), strict=True):
                if weights.any():
                    said[row][name] = weights, seen
    for row, by_name in said.items():
        trust = trust_by_skill({name: skills[name] for name in by_name})
        if len(trust) > 1:
            yield row, fused([KindWeights(*by_name[n], trust[n]) for n in trust], library.labels)
