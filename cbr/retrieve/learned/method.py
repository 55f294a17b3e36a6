"""Learning the similarity from a library."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

import numpy as np

from casebase.features import Learned
from casebase.model import RECORDING
from cbr.features.extract import TOKEN_KINDS
from cbr.folds import stratified_sample
from cbr.library import Library
from cbr.retrieve.learned.fusion import Testimony, fused, trust_by_skill
from cbr.retrieve.learned.numbers import NumberSense
from cbr.retrieve.learned.retriever import LearnedRetriever
from cbr.retrieve.learned.sense import Sense
from cbr.retrieve.learned.senses import PORTABLE, bind_sense, fit_sense, sense_rows, views_of
from cbr.retrieve.learned.transfer import signature_gaps
from cbr.retrieve.learned.validation import FoldFit, Outcomes, best_blend, trials
from cbr.reuse.calibration import calibrated

SAMPLE = 3000  # cases per sense
# A large base fills each leaf with many cases, so fewer trees give as steady a vote.
MOST_TREES, FEWEST_TREES = 300, 20
SMALL_BASE = 500
# A query is unknown when it is stranger than the first share of held-out cases and the vote is
# split, or stranger than the second share whatever the vote.
KNOWN_SHARES = (0.9, 0.99)
LEAST_Z_SCORES = (4.5, 6.0)
TERM_LIMITS = (1 / 0.3, 1 / 0.15)  # 1 over the best cosine


@dataclass(frozen=True)
class LearnedSimilarity:
    name: ClassVar[str] = "learned"

    def learn(self, library: Library) -> Learned:
        everyone = sense_rows(library)
        sampled = _sample(library, everyone)
        sample = library.take(sampled)
        done: defaultdict[str, dict[int, FoldFit]] = defaultdict(dict)
        for name, fold, trial in trials(sample):
            done[name][fold] = trial
        senses = {}
        for name, rows in everyone.items():
            found = _validated(name, list(done[name].values()), sample)
            trees = int(
                np.clip(MOST_TREES * (SMALL_BASE / len(rows)) ** 0.5, FEWEST_TREES, MOST_TREES)
            )
            views = np.flatnonzero(found["blend"]).tolist()
            state = fit_sense(name, library, np.intersect1d(rows, sampled), trees, views)
            sense: Sense = bind_sense(name, state, library, rows)
            senses[name] = found | {"state": state | {"placed": sense.placements()}}
            if name == RECORDING and isinstance(sense, NumberSense):
                senses[name]["signature"] = asdict(signature_gaps(sense))
        together = Outcomes.of(_fused_answers(done, senses, sample.labels), sample.labels)
        return {
            "senses": senses,
            "validated_together": len(together.truths),
            "calibration": _calibration(together, sample),
        }

    def bind(self, learned: Learned, library: Library) -> LearnedRetriever:
        return LearnedRetriever(learned, library, {})


def _sample(library: Library, everyone: Mapping[str, np.ndarray]) -> np.ndarray:
    """A bounded sample for each sense, which misses none of the features."""
    chosen = [rows[stratified_sample(library.labels[rows], SAMPLE)] for rows in everyone.values()]
    for table in library.tables.values():
        if len(table.rows) > SAMPLE:
            known = ~np.isnan(table.values)[table.slots[table.rows]]
            chosen += [table.rows[np.flatnonzero(has)[:50]] for has in known.T if has.mean() < 0.05]
    return np.unique(np.concatenate([np.zeros(0, int), *chosen]))


def _validated(name: str, done: Sequence[FoldFit], library: Library) -> Learned:
    labels = library.labels
    blend = best_blend(done, labels, len(views_of(name)))
    answers, strangeness = [], []
    for trial in done:
        its = list(zip(trial.held, trial.blended(blend), strict=True))
        winners = Outcomes.of(its, labels).winners
        answers += its
        if name in (RECORDING, PORTABLE):  # these have a rule of their own for what is unknown
            continue
        scores = trial.sense.strangeness(trial.inputs, winners.tolist())
        strangeness += scores[np.isin(labels[trial.held], labels[trial.sense.rows])].tolist()
    outcomes = Outcomes.of(answers, labels)
    return {
        "blend": blend,
        "skill": outcomes.skill,
        "strange_beyond": _limits(name, np.array(strangeness)),
        "calibration": _calibration(outcomes, library),
    }


def _limits(name: str, held_out: np.ndarray) -> np.ndarray:
    limits = np.zeros(2)
    if len(held_out):
        # The fewer cases there are, the more the next one may exceed them all.
        limits = np.quantile(held_out, KNOWN_SHARES) * (1 + 5 / len(held_out))
    if name in TOKEN_KINDS:
        return np.clip(limits, *TERM_LIMITS)
    return np.maximum(limits, LEAST_Z_SCORES)


def _calibration(outcomes: Outcomes, library: Library) -> Learned:
    answered = outcomes.winners >= 0
    rows, shares = outcomes.rows[answered], outcomes.shares[answered]
    winners = [library.diagnoses[label] for label in outcomes.winners[answered]]
    return asdict(calibrated(library, rows, winners, shares))


def _fused_answers(
    done: Mapping[str, Mapping[int, FoldFit]], senses: Learned, labels: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """The held-out cases that have several kinds of evidence, answered from all of them."""
    skills = {name: sense["skill"] for name, sense in senses.items()}
    if RECORDING in skills and PORTABLE in skills:
        del skills[RECORDING if skills[RECORDING] <= skills[PORTABLE] else PORTABLE]
    said: defaultdict[int, dict[str, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)
    for name in skills if len(skills) > 1 else ():
        for trial in done[name].values():
            seen = np.isin(np.arange(len(labels)), trial.sense.rows)
            for row, weights in zip(trial.held, trial.blended(senses[name]["blend"]), strict=True):
                if weights.any():
                    said[row][name] = weights, seen
    for row, by_sense in said.items():
        trust = trust_by_skill({name: skills[name] for name in by_sense})
        if len(trust) > 1:
            yield row, fused([Testimony(*by_sense[name], trust[name]) for name in trust], labels)
