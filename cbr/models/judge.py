"""From trials to a ranking: criteria, hard limits, the guard against useless models, TOPSIS."""

from dataclasses import replace
from math import isfinite

import numpy as np

from casebase.errors import InputError
from casebase.model import diagnosis_key
from cbr.evaluate.metrics import confusion, difference_interval, share_interval
from cbr.models.catalogue import ENGINE, check_names
from cbr.models.contest import Contest
from cbr.models.criteria import beats_guessing, usual_criteria
from cbr.models.parts import Candidate, Outcome
from cbr.models.plan import Priorities
from cbr.models.ranking import OUTCLASSED, FinalTest, RankedModel
from cbr.models.runner import Setback
from cbr.models.topsis import checked_weights, closeness, ranks, sweep
from cbr.models.trials import Trial

GUESSING = "not clearly better than guessing"


class Rater:
    def __init__(self, contest: Contest, priorities: Priorities) -> None:
        self._contest, self._priorities = contest, priorities
        positive, diagnoses = priorities.positive, contest.library.diagnoses
        if positive is not None:
            positive = {diagnosis_key(each): each for each in diagnoses}.get(
                diagnosis_key(positive)
            )
            check_names("diagnosis", [positive or str(priorities.positive)], diagnoses)
        listed = usual_criteria(positive) + contest.catalogue.criteria
        self._criteria = {each.name: each for each in listed}
        if len(self._criteria) < len(listed):
            raise InputError("Two criteria have one name. Rename the one in the plug-in.")
        given = [*priorities.weights, *priorities.at_most, *priorities.at_least]
        check_names("criterion", given, self._criteria)
        self.weights = {each.name: each.weight for each in listed} | dict(priorities.weights)
        self.costs = [each.name for each in listed if each.cost]
        checked_weights(list(self.weights.values()))

    def entry(
        self, candidate: Candidate, result: Trial | Setback, engine: Trial | Setback
    ) -> RankedModel:
        """From its validation, and the engine's on the same cases."""
        if isinstance(result, Setback):
            return RankedModel(candidate, result.status, result.reason)
        rows = self._contest.validated
        outcome = self._outcome(candidate, result, rows)
        scores = self._scores(outcome)
        reason = self._broken_limit(scores)
        if not reason and not beats_guessing(outcome.truth, outcome.predicted):
            reason = GUESSING
        entry = RankedModel(candidate, "done", reason, scores, result.savable, result.temperature)
        truth, groups = self._contest.library.labels[rows], self._contest.independent(rows)
        right = truth == result.answers
        entry = replace(entry, interval=list(share_interval(right, groups)))
        if candidate == ENGINE or isinstance(engine, Setback):
            return entry
        usual = truth == engine.answers
        gain, interval = right.mean() - usual.mean(), difference_interval(right, usual, groups)
        return replace(entry, gain=float(gain), gain_interval=list(interval))

    def final_test(self, candidate: Candidate, result: Trial) -> FinalTest:
        library, rows = self._contest.library, self._contest.test[1]
        truth, answers = library.labels[rows], np.array(result.answers)
        return FinalTest(
            self._scores(self._outcome(candidate, result, rows)),
            list(share_interval(truth == answers, self._contest.independent(rows))),
            confusion(truth, answers, len(library.diagnoses)).tolist(),
            result.importance,
        )

    def ranked(self, entries: list[RankedModel]) -> list[RankedModel]:
        """Best first; then those kept out, by F1; then those that did not finish."""
        best = max((entry.scores["f1"] for entry in entries if not entry.reason), default=0)
        entries = [
            replace(entry, reason=OUTCLASSED)
            if not entry.reason and entry.scores["f1"] < best - self._priorities.tolerance - 1e-12
            else entry
            for entry in entries
        ]
        out = sorted((e for e in entries if e.reason), key=lambda e: -e.scores.get("f1", -1))
        if not (eligible := [entry for entry in entries if not entry.reason]):
            return out
        values = [[entry.scores[name] for name in self.weights] for entry in eligible]
        problem = values, list(self.weights.values()), [name in self.costs for name in self.weights]
        closest, swept = closeness(*problem), sweep(*problem).T
        placed = [
            replace(entry, rank=int(rank), closeness=float(close), sweep=curve.round(6).tolist())
            for entry, rank, close, curve in zip(
                eligible, ranks(closest), closest, swept, strict=True
            )
        ]
        return sorted(placed, key=lambda entry: entry.rank or 0) + out

    def _outcome(self, candidate: Candidate, trial: Trial, rows: np.ndarray) -> Outcome:
        library = self._contest.library
        predicted = np.array([*library.diagnoses, None], object)[trial.answers]
        price = trial.train_time, trial.predict_time, trial.size
        return Outcome(candidate, library["diagnosis"][rows], predicted, *price)

    def _scores(self, outcome: Outcome) -> dict[str, float]:
        scores = {}
        for name, criterion in self._criteria.items():
            try:
                scores[name] = float(criterion.measure(outcome))
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                raise InputError(f"The criterion {name} failed: {error!r}. Mend it.") from None
            if not isfinite(scores[name]):
                raise InputError(f"The criterion {name} gave {scores[name]}. It must be finite.")
        return scores

    def _broken_limit(self, scores: dict[str, float]) -> str | None:
        for name, limit in self._priorities.at_most.items():
            if scores[name] > limit:
                return f"{name} is above the limit of {limit:g}"
        for name, limit in self._priorities.at_least.items():
            if scores[name] < limit:
                return f"{name} is below the limit of {limit:g}"
        return None
