"""Whether a window is abnormal, and which known fault it is like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebase.errors import InputError
from casebase.store.changes import last_change
from cbr.answer import Answer
from cbr.engine.answering import Answerer, QueryOptions
from cbr.monitor.detect.departure import DISMISSED, Departure
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.shared import shared
from cbr.monitor.views.view import Look, View, WindowPlan
from cbr.reuse.calibration import SURE
from cbr.reuse.status import DOUBTFUL_CONFIDENCE

EVEN_CHANCE = 0.5
CALM = 0.7  # of the limit


@dataclass(eq=False)
class Verdict:
    look: Look
    departure: Departure
    answerer: Answerer
    abnormal: bool = False
    recognised: bool = False  # as a fault, by the engine or the model, whether or not it departs
    # The chance of each fault; the rest is that of a healthy machine. None if nobody was asked.
    chances: dict[str, float] | None = None
    novel: bool = False  # unlike every case
    probability: float | None = None  # of any known fault

    @cached_property
    def answer(self) -> Answer:
        return self.answerer.answer(self.look.query)


@dataclass
class Suspicion:
    """Counts of windows: since the engine was last asked, and in a row that matched a fault."""

    unasked: int = 0
    matches: int = 0


class Judge:
    def __init__(self, view: View, examples: Examples, watching: Watching) -> None:
        self._view, self._examples, self._threshold = view, examples, watching.threshold
        base = examples.base
        state = Answerer, base.memory, last_change(base.store)
        self._answerer = shared(state, lambda: Answerer(base, QueryOptions()))
        self._faults_per_healthy = examples.faults_per_healthy(view.plan.kind)
        self._model = watching.model() if watching.model else None
        if self._model and not any(name in examples.healthy for name in self._model.diagnoses):
            raise InputError(
                "The chosen model knows no healthy state. Run `cbr models rank` again."
            )

    def verdict(
        self, look: Look, plan: WindowPlan, run_in: RunIn, suspicion: Suspicion, naming: bool
    ) -> Verdict:
        departure = self._view.departure(look, run_in)
        verdict = Verdict(look, departure, self._answerer, departure.score > 1 and not self._model)
        is_whole = look.window.length >= plan.length or plan.hop >= plan.length
        if self._model and is_whole:
            chances = self._model.probabilities(look.query).tolist()
            verdict.chances = self._faults(dict(zip(self._model.diagnoses, chances, strict=True)))
            verdict.probability = min(1, sum(verdict.chances.values()))
            above = verdict.probability > self._threshold
            verdict.recognised = above and not self._is_dismissed(verdict)
        elif self._faults_per_healthy and is_whole:
            # Overlapping windows say much the same, so all are asked only while `naming`.
            half = max(1, plan.length // plan.hop // 2)
            suspicion.unasked += 1
            is_calm = not (suspicion.matches or departure.suspect or departure.score > CALM)
            every = max(half, plan.calm_windows) if is_calm else half
            if naming or 0 < suspicion.matches < half or suspicion.unasked >= every:
                matched = self._ask(verdict)
                suspicion.unasked, suspicion.matches = 0, suspicion.matches + 1 if matched else 0
            verdict.recognised = suspicion.matches >= half
        verdict.abnormal |= verdict.recognised
        return verdict

    def _ask(self, verdict: Verdict) -> bool:
        """Whether the engine is sure of a fault, which needs no departure to raise an alert."""
        answer = verdict.answer
        verdict.chances = self._faults({d.diagnosis: d.confidence for d in answer.diagnoses})
        verdict.novel = answer.status == "unknown"
        if answer.diagnoses and not verdict.novel:
            # A base is mostly faults, and a running machine is not: give both sides even odds.
            faulty = sum(verdict.chances.values())
            healthy = sum(each.confidence for each in answer.diagnoses) - faulty
            weighed = healthy * max(1, self._faults_per_healthy)
            verdict.probability = faulty / max(faulty + weighed, 1e-9)
        is_sure = answer.status == "match" and max(verdict.chances.values(), default=0) >= SURE
        if (like := verdict.departure.like) and not is_sure:
            chance = np.clip(verdict.chances.get(like, 0), EVEN_CHANCE, DOUBTFUL_CONFIDENCE)
            verdict.chances, verdict.novel = {like: float(chance)}, False
        return is_sure and not self._is_dismissed(verdict)

    def _faults(self, chances: dict[str, float]) -> dict[str, float]:
        return {name: p for name, p in chances.items() if name not in self._examples.healthy}

    def _is_dismissed(self, verdict: Verdict) -> bool:
        dismissals = self._examples.dismissals
        return verdict.departure.like == DISMISSED or (
            bool(dismissals) and any(case.id in dismissals for case in verdict.answer.voters[:1])
        )
