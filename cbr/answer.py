"""The answer to a query."""

from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from cbr.condition import Condition
from cbr.features.doubts import Doubt
from cbr.features.extract import Sign
from cbr.features.speed import Speed
from cbr.remaining import RemainingLife

Status = Literal["match", "uncertain", "unknown"]
Stage = Literal["early", "developed", "advanced"]
Urgency = Literal["watch", "plan", "soon", "now"]
FailedOn = Literal["this machine", "the closest cases"]
ValidatedOn = Literal["other machines", "same machine", "simulated machines"]
# Below this confidence a rival is not worth a check or a list of repairs.
WORTH_CHECKING = 0.05


@dataclass(frozen=True)
class Reason:
    """A feature that made a case close.

    Attributes
    ----------
    feature, unit
        Its name, and the unit of its values.
    query, case
        Its value in each.
    share
        Its part in making the case close.
    """

    feature: str
    query: float | str | None
    case: float | str | None
    unit: str | None
    share: float


@dataclass(frozen=True)
class SimilarCase:
    """A case that voted, or a like one that has no cause on record.

    Attributes
    ----------
    id
        The case's number.
    similarity, vote
        How like the query it is, and its weight in the vote.
    diagnosis, severity, repair
        What was found (None without a cause), how bad it was, and its best repair.
    machine, machine_type, date
        Where and when.
    why
        The features that made it close.
    other_machine_type, simulated
        Whether its machine is of another type than the query's, or simulated.
    also
        The other faults that were found in it.
    """

    id: int
    similarity: float
    vote: float
    diagnosis: str | None
    repair: str | None
    machine: str | None
    why: list[Reason]
    date: str | None = None
    severity: str | None = None
    machine_type: str | None = None
    other_machine_type: bool = False
    simulated: bool = False
    also: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Typical:
    """What a repair usually takes.

    Attributes
    ----------
    median, count
        The middle figure, and of how many orders.
    currency
        Of a cost, if the orders name one.
    """

    median: float
    count: int
    currency: str | None = None


@dataclass(frozen=True)
class RepairRecord:
    """How a repair fared on one diagnosis.

    Attributes
    ----------
    repair
        What was done.
    fixed, not_fixed, unrecorded
        How often it had each outcome on real machines; if it is `simulated`, in simulation.
    other_machine_type, simulated
        Whether it was tried only on other types of machine, or only in simulation.
    simulated_fixed, simulated_not_fixed
        Its outcomes in simulation.
    failed_on, then_fixed_by
        Why it ranks low: it failed on "this machine" or "the closest cases", and what then worked.
    cost, labour_hours, downtime_hours
        Of the orders in which it was the only repair.
    """

    repair: str
    fixed: int
    not_fixed: int
    unrecorded: int = 0
    other_machine_type: bool = False
    simulated: bool = False
    simulated_fixed: int = 0
    simulated_not_fixed: int = 0
    failed_on: FailedOn | None = None
    then_fixed_by: str | None = None
    cost: Typical | None = None
    labour_hours: Typical | None = None
    downtime_hours: Typical | None = None


@dataclass(frozen=True)
class Severity:
    """The size of a fault, from the similar cases that have it.

    Attributes
    ----------
    value, unit
        Their weighted mean, and its unit.
    low, high
        Their range.
    """

    value: float
    low: float
    high: float
    unit: str


@dataclass(frozen=True)
class Diagnosis:
    """A fault that the query may be.

    Attributes
    ----------
    diagnosis, confidence
        Its name, and the chance that it is right.
    repairs
        What has been tried for it, best first.
    severity
        Its size, if the similar cases state theirs in numbers.
    """

    diagnosis: str
    confidence: float
    repairs: list[RepairRecord]
    severity: Severity | None = None


@dataclass(frozen=True)
class FoundFault:
    """A fault that is judged to be present, or the finding that there is none.

    Attributes
    ----------
    diagnosis, confidence
        Its name, and the chance that it is present.
    repairs, severity
        As for a `Diagnosis`.
    cases
        The cases that speak for it, most similar first.
    point, heard_at
        In an inspection: where it comes from, and the other points at which it shows.
    shows_in
        Where a recording shows it: in a "bearing line", or in the "tones" of the rotor.
    stage, urgency
        How far a fault in vibration has come, and how soon to act.
    """

    diagnosis: str
    confidence: float
    repairs: list[RepairRecord] = field(default_factory=list)
    severity: Severity | None = None
    cases: list[SimilarCase] = field(default_factory=list)
    point: str | None = None
    heard_at: list[str] = field(default_factory=list)
    shows_in: Sign | None = None
    stage: Stage | None = None
    urgency: Urgency | None = None


@dataclass(frozen=True)
class NextCheck:
    """What would best tell the open diagnoses apart.

    Attributes
    ----------
    field
        The field to fill in next.
    typical
        What it usually reads, by diagnosis.
    """

    field: str
    typical: dict[str, float | str]


@dataclass(frozen=True)
class Decision:
    """What to do, given the costs of wrong decisions.

    Attributes
    ----------
    action
        The action of least expected loss.
    expected_loss
        That of every action.
    """

    action: str
    expected_loss: dict[str, float]


@dataclass(frozen=True)
class SecondOpinion:
    """What the chosen trained model makes of the query.

    Attributes
    ----------
    model
        Its name, such as "fft/svm".
    diagnosis, probability
        Its likeliest diagnosis, and how likely that is.
    """

    model: str
    diagnosis: str
    probability: float


@dataclass(frozen=True)
class Answer:
    """What the similar cases say about a query.

    Attributes
    ----------
    query_id
        For `Base.confirm`; None if the query was not kept.
    status, doubts
        "match", "uncertain" or "unknown", and what speaks against a match.
    method, verdict
        The retrieval method, and a named one's own conclusion, such as "known anomaly".
    validated_on
        The machines on which the confidence was tested.
    warnings
        What was amiss with the query or the base.
    diagnoses, cases
        The possible faults, best first, and the similar cases, most similar first.
    findings
        The faults that are present together, unlike `diagnoses`, which are rivals.
    next_check
        What to look at next, if the answer is uncertain.
    decision, second_opinion
        Present if costs were given, and if a model is chosen.
    condition, speed
        The machine's levels against its limits and healthy readings, and its shaft speed.
    when
        From and to, in seconds, if the finding holds for parts of a recording only.
    life
        How long the named machine has left, if its readings give a date.
    """

    query_id: str | None
    status: Status
    method: str
    validated_on: ValidatedOn
    warnings: list[str] = field(default_factory=list)
    diagnoses: list[Diagnosis] = field(default_factory=list)
    cases: list[SimilarCase] = field(default_factory=list)
    next_check: NextCheck | None = None
    decision: Decision | None = None
    second_opinion: SecondOpinion | None = None
    condition: Condition | None = None
    verdict: str | None = None
    doubts: list[Doubt] = field(default_factory=list)
    speed: Speed | None = None
    when: list[tuple[float, float]] | None = None
    findings: list[FoundFault] = field(default_factory=list)
    life: RemainingLife | None = None

    @property
    def voters(self) -> list[SimilarCase]:
        """The `cases` that have a cause on record."""
        return [case for case in self.cases if case.diagnosis]

    @property
    def leads(self) -> list[Diagnosis]:
        """The best of the `diagnoses`, and up to two rivals that have a real chance."""
        rivals = [each for each in self.diagnoses[1:3] if each.confidence >= WORTH_CHECKING]
        return self.diagnoses[:1] + rivals

    def to_dict(self) -> dict[str, Any]:
        """As in `--json`: the parts that do not apply are left out."""
        whole = orjson.loads(orjson.dumps(self, option=orjson.OPT_SERIALIZE_NUMPY))
        for name in ("diagnoses", "findings"):
            whole[name] = [
                _filled(each) | {"repairs": [_filled(record) for record in each["repairs"]]}
                for each in whole[name]
            ]
        if speed := whole["speed"]:
            whole["speed"] = _filled(speed)
        return {k: v for k, v in whole.items() if v is not None or k == "query_id"}


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value is not None}
    return {name: _filled(v) if isinstance(v, dict) else v for name, v in given.items()}


class TableAnswers(list[Answer]):
    """A list whose `row_labels` are the index of the frame that was asked, so pandas aligns them.

    Parameters
    ----------
    iterable
        The answers.
    """

    row_labels: object = None
