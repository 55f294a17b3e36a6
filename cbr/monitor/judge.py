"""Whether a window is abnormal, and which known fault it is like."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from casebase.counting import counted
from casebase.errors import InputError
from casebase.model import RECORDING
from casebase.store.changes import last_change
from cbr.answer import Answer
from cbr.engine.answering import Answerer, QueryOptions
from cbr.features.doubts import UNUSABLE, Rule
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
# A departure below so many limits counts once it has lasted so many rows.
CLEAR, ON_DELAY = 1.25, 20
NOT_RUNNING = frozenset({Rule.STOPPED, Rule.ONE_TONE, Rule.NO_MACHINE})


@dataclass(eq=False)
class Verdict:
    look: Look
    departure: Departure
    answerer: Answerer
    abnormal: bool = False
    recognised: bool = False  # as a fault, by the engine or the model, whether or not it departs
    # The chance of each fault; the rest is that of a healthy machine. None if nobody was asked.
    chances: dict[str, float] | None = None
    found: list[str] = field(default_factory=list)  # the faults that are there together
    novel: bool = False  # unlike every case
    probability: float | None = None  # of any known fault
    problem: str | None = None  # with a sensor, which leaves the machine unjudged

    @cached_property
    def answer(self) -> Answer:
        return self.answerer.answer(self.look.query)


@dataclass
class Suspicion:
    """Counts of windows: since the engine was last asked, and in a row that matched a fault."""

    unasked: int = 10**9  # the first window is asked about
    matches: int = 0
    departing: int = 0  # rows in a row
    # Until a window is abnormal: how many were asked about, and in how many each fault was found.
    asked: int = 0
    leads: dict[str, int] | None = field(default_factory=dict)

    def departs(self, score: float, plan: WindowPlan) -> bool:
        """Healthy running grazes its limits now and then. Only overlapping windows can wait."""
        self.departing = self.departing + plan.hop if score > 1 else 0
        is_sure = score > CLEAR or plan.hop >= plan.length or self.departing > ON_DELAY
        return score > 1 and is_sure

    def unheeded(self, kind: str) -> str | None:
        """Words for a fault that raised no alert, but that `cbr diagnose` would have named."""
        if not self.leads:
            return None
        name = max(self.leads, key=self.leads.__getitem__)
        # A recording is diagnosed by its gravest stretch.
        if kind != RECORDING and 2 * self.leads[name] < self.asked:
            return None
        return (
            f"No alert was raised, but the cases suggest {name} in {self.leads[name]} of"
            f" {counted(self.asked, 'window')}. They are not sure of it, and nothing departed from"
            " the healthy cases. `cbr diagnose` shows the reasons."
        )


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
                "The chosen model knows no healthy state. Train it again with `cbr models use`."
            )

    def verdict(
        self, look: Look, plan: WindowPlan, run_in: RunIn, suspicion: Suspicion, naming: bool
    ) -> Verdict:
        departure = self._view.departure(look, run_in)
        departs = suspicion.departs(departure.score, plan)
        verdict = Verdict(look, departure, self._answerer, departs and not self._model)
        if plan.kind == RECORDING and self._has_bad_sensor(verdict):
            suspicion.matches, suspicion.leads = 0, None
            return verdict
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
                self._note_leads(verdict, suspicion)
            verdict.recognised = suspicion.matches >= half
        verdict.abnormal |= verdict.recognised
        if verdict.abnormal:
            suspicion.leads = None
        return verdict

    def _has_bad_sensor(self, verdict: Verdict) -> bool:
        """By the checks of `cbr diagnose`. A signal of no running machine is never healthy."""
        checks = UNUSABLE | {Rule.PART_UNUSABLE}
        if not any(doubt.rule in checks for doubt in verdict.look.query.doubts):
            return False
        doubt = next((each for each in verdict.answer.doubts if each.rule in checks), None)
        if not doubt:  # the stored recordings are like that too
            return False
        if doubt.rule in NOT_RUNNING:
            if not verdict.abnormal:
                raise InputError(doubt.reason)
            verdict.chances, verdict.novel = {}, True
        elif doubt.rule == Rule.PART_UNUSABLE and self._found(verdict):  # on the other channels
            return False
        else:
            is_one = doubt.rule == Rule.PART_UNUSABLE
            verdict.abnormal, verdict.problem = (
                True,
                "unusable channel" if is_one else doubt.rule.value,
            )
        return True

    def _found(self, verdict: Verdict) -> list[str]:
        return [*self._faults({each.diagnosis: 1 for each in verdict.answer.findings})]

    def _note_leads(self, verdict: Verdict, suspicion: Suspicion) -> None:
        if suspicion.leads is not None and not self._is_dismissed(verdict):
            suspicion.asked += 1
            for name in verdict.found:
                suspicion.leads[name] = suspicion.leads.get(name, 0) + 1

    def _ask(self, verdict: Verdict) -> bool:
        """Whether the engine is sure of a fault, which needs no departure to raise an alert."""
        answer = verdict.answer
        verdict.chances = self._faults({d.diagnosis: d.confidence for d in answer.diagnoses})
        verdict.novel, verdict.found = answer.status == "unknown", self._found(verdict)
        if answer.diagnoses and not verdict.novel:
            # A base is mostly faults, and a running machine is not: give both sides even odds.
            faulty = sum(verdict.chances.values())
            healthy = sum(each.confidence for each in answer.diagnoses) - faulty
            weighed = healthy * max(1, self._faults_per_healthy)
            verdict.probability = faulty / max(faulty + weighed, 1e-9)
        is_sure = answer.status == "match" and max(verdict.chances.values(), default=0) >= SURE
        like = verdict.departure.like
        if like and RECORDING in verdict.look.query.kinds and self._is_liker_another(like, answer):
            like = None
        if like and not is_sure:
            chance = np.clip(verdict.chances.get(like, 0), EVEN_CHANCE, DOUBTFUL_CONFIDENCE)
            verdict.chances, verdict.novel = {like: float(chance)}, False
        return is_sure and not self._is_dismissed(verdict)

    def _is_liker_another(self, fault: str, answer: Answer) -> bool:
        """Limits that span several machines are wide enough to hold several faults."""
        closest = [[case.diagnosis, *case.also] for case in answer.voters[:1]]
        return any(fault not in its and its[0] not in self._examples.healthy for its in closest)

    def _faults(self, chances: dict[str, float]) -> dict[str, float]:
        return {name: p for name, p in chances.items() if name not in self._examples.healthy}

    def _is_dismissed(self, verdict: Verdict) -> bool:
        dismissals, departure = self._examples.dismissals, verdict.departure
        if departure.like == DISMISSED or not dismissals:
            return bool(dismissals)
        found = set(self._found(verdict))
        if found and departure.score <= 1 and found <= self._examples.dismissed_names:
            return True
        return any(case.id in dismissals for case in verdict.answer.voters[:1])
