"""Retrieve, then reuse: a method bound to a library answers queries. No base is needed."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from typing import Self

import numpy as np

from casebase.features import Learned
from casebase.model import best_repair
from cbr.answer import Answer, Diagnosis, FoundFault, SimilarCase
from cbr.features.doubts import UNUSABLE, Rule, unusable
from cbr.features.extract import Aspect, Query
from cbr.folds import (
    assign_folds,
    stratified_sample,
    validation_groups,
)
from cbr.healthy import Healthy
from cbr.kinds import incomparable
from cbr.library import Library
from cbr.retrieve.method import Method, Retriever
from cbr.retrieve.pipeline import BoundPipeline
from cbr.reuse.aspects import with_aspects
from cbr.reuse.calibration import Calibration, calibrated
from cbr.reuse.faults import FaultVote
from cbr.reuse.next_check import next_check
from cbr.reuse.repairs import RepairBook, Repairs, is_other_type
from cbr.reuse.severity import estimate_severity
from cbr.reuse.status import UNKNOWN_CONFIDENCE, Assessment, without_recording
from cbr.reuse.vote import Retrieval, Tally, count_votes

USUAL_HEALTHY = Healthy()
CASES_PER_FINDING = 5
# So many cases without a cause are shown, if they come near the last of so many voters. More would
# push the voters off the screen.
WITHOUT_CAUSE, NEARLY = 2, 0.95
FAR = 0.5  # the closest voter's similarity, as a share of theirs
CALIBRATION_CASES = 1000
CALIBRATION_FOLDS = 3
CALIBRATION_QUERIES_PER_FOLD = 100
NOTHING_TO_COMPARE = "No stored case has evidence that can be compared with this query's."
NO_CAUSES = "None of the similar cases has a cause on record. `cbr label` lists them."


def learn(method: Method, library: Library) -> Learned:
    """A method's learned state, with a calibration of its confidence."""
    learned = method.learn(library.take(library.learned_from))
    if "calibration" not in learned:
        learned = learned | {"calibration": asdict(_cross_validated(method, library))}
    return learned


@dataclass(frozen=True, eq=False)
class Diagnoser:
    method: Method
    library: Library
    retriever: Retriever
    calibration: Calibration
    book: Repairs | None = None  # if the library does not hold all the cases

    @classmethod
    def fit(cls, method: Method, library: Library) -> Self:
        return cls.bind(method, learn(method, library), library)

    @classmethod
    def bind(cls, method: Method, learned: Learned, library: Library) -> Self:
        calibration = Calibration.load(learned["calibration"])
        return cls(method, library, method.bind(learned, library), calibration)

    def updated(self, learned: Learned, library: Library) -> Self:
        """For a later state of its library, with the same learned state."""
        if isinstance(self.retriever, BoundPipeline):
            return replace(self, library=library, retriever=self.retriever.updated(library))
        return self.bind(self.method, learned, library)

    def answer(
        self,
        query: Query,
        *,
        within: np.ndarray | None = None,
        k: int | None = None,
        explain: bool = True,
        healthy: Healthy = USUAL_HEALTHY,
    ) -> Answer:
        """`within` masks the cases to consider. Without `explain`, only votes and confidence."""
        whole, aspects = self._answer(query, within, k, explain, healthy)
        answer = with_aspects(
            whole, aspects, lambda its: self._answer(its, within, k, explain, healthy)[0], healthy
        )
        return self._with_cases_without_cause(answer, query, within) if explain else answer

    def _with_cases_without_cause(
        self, answer: Answer, query: Query, within: np.ndarray | None
    ) -> Answer:
        allowed = self.library.without_cause & (True if within is None else within)
        if not allowed.any() or unusable(answer.doubts):
            return answer
        voters = answer.cases[: WITHOUT_CAUSE + 1]
        count = WITHOUT_CAUSE if voters else CASES_PER_FINDING
        found = self.retriever.retrieve(query, allowed, count)
        found = replace(count_votes(found, self.library).retrieval, votes=0 * found.votes)
        least = NEARLY * min((case.similarity for case in voters), default=0)
        close = np.flatnonzero(found.similarities >= least)[:count]
        if not len(close):
            return answer
        cases = [*answer.cases, *(self._case(query, found, at, "") for at in close.tolist())]
        answer = replace(answer, cases=sorted(cases, key=lambda case: -case.similarity))
        if not voters:
            said = [NO_CAUSES if text == NOTHING_TO_COMPARE else text for text in answer.warnings]
            return replace(answer, warnings=said)
        return _unknown_if_only_they_are_close(answer)

    def _answer(
        self,
        query: Query,
        within: np.ndarray | None,
        k: int | None,
        explain: bool,
        healthy: Healthy,
    ) -> tuple[Answer, Sequence[Aspect]]:
        library = self.library
        allowed = library.active if within is None else library.active & within
        warnings = [*query.warnings, *incomparable(query, library)]
        found = (
            self.retriever.retrieve(query, allowed, k, explain) if allowed.any() else Retrieval()
        )
        warnings += found.warnings
        if not len(found.rows):
            warnings.append(NOTHING_TO_COMPARE)
            doubts = [doubt for doubt in query.doubts if doubt.rule in UNUSABLE]
            return Answer(
                None,
                "unknown",
                self.method.name,
                "same machine",
                [doubt.reason for doubt in doubts] + warnings,
                verdict=found.verdict,
                doubts=doubts,
                speed=None if doubts else query.speed,
            ), ()
        tally = count_votes(found, library)
        only_one = within is not None and np.ptp(library.labels[allowed]) == 0
        judged = Assessment(query, library, tally, self.calibration, healthy, bool(only_one))
        if judged.unusable and (rest := without_recording(query)).kinds:
            answer = self.answer(rest, within=within, k=k, explain=explain, healthy=healthy)
            left_out = [f"The recording was left out. {each.reason}" for each in judged.doubts]
            doubts = judged.doubts + answer.doubts
            return replace(answer, warnings=left_out + answer.warnings, doubts=doubts), ()
        confidences = self._confidences(judged.calibration, tally)
        if k is not None:
            confidences = self._with_usual_voters(judged, allowed)
        of_evidence = {each.reason for each in query.doubts}
        status, confidences = judged.limited(confidences)
        voted = {label: found.voted_for(library.faults[label]) for label in tally.labels}
        vote = FaultVote([*voted.values()], tally.shares, confidences)
        ballots = [voted[label] for label in tally.ballots]
        present = {} if status == "unknown" else vote.present
        described = {
            fault: self._diagnosis(query, tally, fault, confidence, within, explain)
            for fault, confidence in (vote.rivals | present).items()
        }
        line = next(iter(query.lines), None)
        case = cache(partial(self._case, query, tally.retrieval))
        return Answer(
            None,
            status,
            self.method.name,
            judged.validated_on,
            [each.reason for each in judged.doubts if each.reason in of_evidence] + warnings,
            [replace(described[f], confidence=round(c, 4)) for f, c in vote.rivals.items()],
            [case(at, vote.leader(ballot)) for at, ballot in enumerate(ballots)],
            next_check(query, library, allowed, tally, confidences)
            if explain and status == "uncertain"
            else None,
            verdict=found.verdict,
            doubts=judged.doubts,
            speed=None if judged.unusable else query.speed,
            findings=[
                FoundFault(
                    **vars(described[fault]),
                    shows_in=(sign := found.signs.get(fault)),
                    point=line.point if line and sign == "bearing line" else None,
                    heard_at=list(line.heard_at) if line and sign == "bearing line" else [],
                    cases=[case(at, fault) for at, its in enumerate(ballots) if fault in its][
                        :CASES_PER_FINDING
                    ],
                )
                for fault in present
            ],
        ), found.aspects

    def _confidences(self, calibration: Calibration, tally: Tally) -> np.ndarray:
        return calibration.confidences(self.library.diagnoses[tally.labels[0]], tally.shares)

    def _with_usual_voters(self, judged: Assessment, allowed: np.ndarray) -> np.ndarray:
        """Confidence holds for the method's own number of voters: one alone always agrees."""
        found = self.retriever.retrieve(judged.query, allowed, explain=False)
        usual = count_votes(found, self.library)
        confidences = self._confidences(replace(judged, tally=usual).calibration, usual)
        chances = dict(zip(usual.labels, confidences, strict=True))
        return np.minimum.accumulate([chances.get(label, 0.0) for label in judged.tally.labels])

    @cached_property
    def _repairs(self) -> Repairs:
        return self.book or RepairBook(self.library)

    def _diagnosis(
        self,
        query: Query,
        tally: Tally,
        fault: str,
        confidence: float,
        within: np.ndarray | None,
        explain: bool,
    ) -> Diagnosis:
        library = self.library
        has_it = np.array([fault in each for each in library.faults])
        its = has_it[library.labels[tally.retrieval.rows]]
        voters, votes = tally.retrieval.rows[its], tally.retrieval.votes[its]
        alike = tally.retrieval.similarities[its]
        found = Retrieval(voters, alike, votes)
        repairs = self._repairs.records(fault, query.evidence, found, within) if explain else []
        # A vote speaks for the diagnosis. Its size shows in the closest cases: 1 over the distance.
        closeness = (votes > 0) * alike / (1 - alike + 1e-12)
        sizes = [library.finding(row, fault).severity for row in voters]
        return Diagnosis(fault, round(confidence, 4), repairs, estimate_severity(sizes, closeness))

    def _case(self, query: Query, found: Retrieval, at: int, fault: str) -> SimilarCase:
        library, row = self.library, found.rows[at]
        finding = library.finding(row, fault)
        return SimilarCase(
            id=int(library["id"][row]),
            similarity=round(float(found.similarities[at]), 4),
            vote=round(float(found.votes[at]), 6),
            diagnosis=fault or None,
            repair=best_repair(finding.repairs),
            machine=library["machine"][row],
            why=found.why[at],
            date=library["date"][row],
            severity=finding.severity,
            machine_type=library["machine_type"][row],
            other_machine_type=is_other_type(
                query.evidence.machine_type, library["machine_type"][row]
            ),
            simulated=bool(library["simulated"][row]),
            also=[other for other in library.faults[library.labels[row]] if other != fault],
        )


def _unknown_if_only_they_are_close(answer: Answer) -> Answer:
    """Orders without a cause make a query's words familiar, but not those of a known fault."""
    unlike = [doubt for doubt in answer.doubts if doubt.rule == Rule.PARTLY_UNLIKE]
    if not unlike or answer.voters[0].similarity > FAR * answer.cases[0].similarity:
        return answer
    return replace(
        answer,
        status="unknown",
        diagnoses=[
            replace(each, confidence=round(each.confidence * UNKNOWN_CONFIDENCE, 4))
            for each in answer.diagnoses
        ],
        doubts=[doubt for doubt in answer.doubts if doubt not in unlike],
        findings=[],
        next_check=None,
    )


def _cross_validated(method: Method, library: Library) -> Calibration:
    library = library.take(library.trusted)
    library = library.take(stratified_sample(library.labels, CALIBRATION_CASES))
    rows, winners, shares = [], [], []
    if len(library.diagnoses) > 1:
        folds = assign_folds(library.labels, validation_groups(library), CALIBRATION_FOLDS)
        for fold in np.unique(folds) if folds.any() else ():
            training, held = library.take(folds != fold), np.flatnonzero(folds == fold)
            retriever = method.bind(method.learn(training), training)
            everything = np.ones(len(training), bool)
            for row in held[stratified_sample(library.labels[held], CALIBRATION_QUERIES_PER_FOLD)]:
                found = retriever.retrieve(library.query(row), everything, explain=False)
                if len(found.rows):
                    tally = count_votes(found, training)
                    rows.append(row)
                    shares.append(tally.shares[0])
                    winners.append(training.diagnoses[tally.labels[0]])
    return calibrated(library, np.array(rows, int), winners, np.array(shares))
