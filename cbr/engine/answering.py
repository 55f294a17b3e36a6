"""Answering queries from a base."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from casebase.errors import InputError
from casebase.model import RECORDING, TEXT, Evidence, Finding
from casebase.store.cases import STORED, Selection, find_ids, get_case
from casebase.store.documents import setting
from casebase.store.queries import KeptQuery
from cbr.answer import Answer
from cbr.diagnoser import Diagnoser
from cbr.engine.case_index import LostIndexError
from cbr.engine.embedding import absence_notes
from cbr.engine.investigations import stage_of
from cbr.engine.open_base import OpenBase
from cbr.engine.stretches import gravest
from cbr.features.doubts import spoils_levels
from cbr.features.extract import Query
from cbr.features.speed import Speed
from cbr.healthy import Healthy
from cbr.kinds.recording.baselines import Baselines
from cbr.kinds.recording.tones import with_level_compared
from cbr.library import Library
from cbr.plant.condition import Standing
from cbr.plant.grading import graded
from cbr.retrieve.candidates import is_among
from cbr.retrieve.knn import WeightedNeighbours, check_weights
from cbr.retrieve.method import Method
from cbr.retrieve.own import OwnMethod
from cbr.retrieve.pipeline import as_method
from cbr.retrieve.registry import DEFAULT, method_named
from cbr.reuse.risk import Costs, least_risk
from cbr.reuse.setbacks import after_failures
from cbr.similarity.machine_types import MachineTypes

CASES_FOR_TYPE = 100  # in a large base, a machine has the usual type of so many of its latest


@dataclass(frozen=True)
class QueryOptions:
    """How to answer. What is left open follows the base's settings."""

    method: str | Method | None = None
    k: int | None = None
    where: Mapping[str, object] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    costs: Costs | None = None
    # A front end's addition to each answer, made before the answer is kept.
    afterwards: Callable[[Query, Answer], Answer] | None = None
    # The diagnoses that mean that nothing is wrong, if not the base's own.
    healthy: Sequence[str] | None = None
    # The query that this one follows up. After a failed repair, its case has no vote on itself.
    follows: KeptQuery | None = None
    corrects: bool = False  # the evidence of that query, rather than adding to it


def method_for(base: OpenBase, query_options: QueryOptions) -> Method:
    """Weights choose plain weighted k-NN: the learned similarity sets its own."""
    knn = WeightedNeighbours.name
    chosen = query_options.method or (
        knn if query_options.weights else setting(base.store, "method", DEFAULT)
    )
    if query_options.weights:
        if chosen != knn:
            raise InputError(f"Weights apply to the {knn} method only, not to {chosen}.")
        check_weights(query_options.weights, base.library())
    if chosen == knn:
        weights = {**setting(base.store, "weights", {}), **query_options.weights}
        return WeightedNeighbours(dict(sorted(weights.items())))
    if isinstance(chosen, str):
        options = setting(base.store, f"options of {chosen}", {})
        if chosen == "telemetry":  # the one method that tells faults from health
            options.setdefault("healthy", list(base.register().healthy.names))
        return method_named(chosen, **options)
    return as_method(chosen)


@dataclass(frozen=True, eq=False)
class _Cases:
    """What a query is answered from: the whole base, or the part of it that the index chose."""

    diagnoser: Diagnoser
    within: np.ndarray | None
    history: Library  # holds the cases of the query's machine
    healthy: Healthy

    @cached_property
    def types(self) -> MachineTypes:
        return MachineTypes(self.history)

    @cached_property
    def baselines(self) -> Baselines:
        history = self.history
        return Baselines(history, self.healthy.mask(history.diagnoses, history.labels))


class Answerer:
    """Answers any number of queries from one state of the base."""

    def __init__(self, base: OpenBase, query_options: QueryOptions) -> None:
        if query_options.k is not None and query_options.k < 1:
            raise InputError(
                f"k is the number of cases that vote: 1 or more, not {query_options.k}."
            )
        self._k, self._afterwards = query_options.k, query_options.afterwards
        self._costs = query_options.costs or setting(base.store, "costs")
        self._register = base.register(query_options.healthy)
        wanted = (
            find_ids(base.store, Selection(STORED, query_options.where))
            if query_options.where
            else None
        )
        self._memory, self._method = base.memory, method_for(base, query_options)
        self._wanted = None if wanted is None else np.array(wanted, int)
        self._text_notes = absence_notes(base.store)
        self._found: Sequence[Finding] = ()
        self._besides = 0
        if (earlier := query_options.follows) and earlier.case_id:
            self._found = get_case(base.store, earlier.case_id).findings
            if stage_of(self._found, self._register.healthy) == "failed":
                self._besides = earlier.case_id
        self._index = base.memory.index(self._method)
        self._whole = None if self._index else self._all_cases()
        self._warnings = ["No case passes the filter."] if wanted == [] else []

    def answer(self, query: Query) -> Answer:
        answered = [(stretch, self._answer_stretch(stretch)) for stretch in query.stretches]
        answer = after_failures(gravest(answered, self._register.healthy), self._found)
        chances = {each.diagnosis: each.confidence + 1e-9 for each in answer.diagnoses}
        answer = replace(
            answer,
            warnings=[
                *self._warnings,
                *self._register.misspelt(query.evidence.machine),
                *self._text_notes * (TEXT in query.kinds),
                *answer.warnings,
            ],
            speed=answer.speed and _beside_given(answer.speed, query.evidence),
            decision=least_risk(chances, self._costs) if self._costs and chances else None,
        )
        return self._afterwards(query, answer) if self._afterwards else answer

    def _answer_stretch(self, query: Query) -> Answer:
        healthy, cases = self._register.healthy, self._cases_for(query)
        if (evidence := query.evidence).machine and not (evidence.machine_type or evidence.signals):
            usual = cases.types.of_machine(evidence.machine)
            query = replace(query, evidence=replace(evidence, machine_type=usual))
        if not query.places:
            return cases.diagnoser.answer(query, within=cases.within, k=self._k, healthy=healthy)
        standing = Standing.of(query, cases.history, self._register, cases.baselines)
        query = with_level_compared(standing.query, cases.diagnoser.library)
        answer = cases.diagnoser.answer(query, within=cases.within, k=self._k, healthy=healthy)
        if spoils_levels(answer.doubts):
            return answer
        sound = any(each.diagnosis in healthy for each in answer.findings)
        findings = answer.findings if sound else graded(answer.findings, standing)
        return replace(answer, condition=standing.condition, findings=findings)

    def _cases_for(self, query: Query) -> _Cases:
        # A level is compared with recordings too.
        kinds = [*query.kinds, *[RECORDING] * bool(query.places)]
        while (index := self._index) and index.covers(kinds):
            try:
                diagnoser = index.diagnoser(query, self._wanted, self._besides)
            except LostIndexError:
                self._index = self._memory.index(self._method, lost=index)
            else:
                latest = None if query.places else CASES_FOR_TYPE
                history = index.excerpts.on_machine(query.evidence.machine, latest)
                return self._cases(diagnoser, history)
        self._whole = self._whole or self._all_cases()
        return self._whole

    def _all_cases(self) -> _Cases:
        diagnoser = (
            Diagnoser.fit(self._method, self._memory.library())
            if isinstance(self._method, OwnMethod)
            else self._memory.diagnoser(self._method)
        )
        return self._cases(diagnoser, diagnoser.library)

    def _cases(self, diagnoser: Diagnoser, history: Library) -> _Cases:
        ids = diagnoser.library["id"]
        within = None if self._wanted is None else is_among(ids, self._wanted)
        if self._besides:
            within = (ids != self._besides) & (True if within is None else within)
        return _Cases(diagnoser, within, history, self._register.healthy)


def _beside_given(speed: Speed, evidence: Evidence) -> Speed:
    """The nearest of the given speeds, since an inspection may span several shafts."""
    given = filter(None, (evidence.at(each).rpm for each in evidence.signals))
    near = min(given, key=lambda rpm: abs(rpm - speed.rpm), default=speed.rpm)
    is_refined = speed.source in ("given", "register") and round(near) != round(speed.rpm)
    return replace(speed, refined_from=near) if is_refined else speed
