"""The answer to a query."""

from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from cbr.condition import Condition
from cbr.features.doubts import Doubt
from cbr.features.speed import Speed

Status = Literal["match", "uncertain", "unknown"]
ValidatedOn = Literal["other machines", "same machine", "simulated machines"]


@dataclass(frozen=True)
class Reason:
    """A feature that made a case close. `share` is its part in that."""

    feature: str
    query: float | str | None
    case: float | str | None
    unit: str | None
    share: float


@dataclass(frozen=True)
class SimilarCase:
    id: int
    similarity: float
    vote: float
    diagnosis: str
    repair: str | None
    machine: str | None
    why: list[Reason]
    date: str | None = None
    severity: str | None = None
    machine_type: str | None = None
    other_machine_type: bool = False
    simulated: bool = False


@dataclass(frozen=True)
class RepairRecord:
    """How a repair fared on one diagnosis."""

    repair: str
    fixed: int
    not_fixed: int
    unrecorded: int = 0
    other_machine_type: bool = False
    simulated: bool = False


@dataclass(frozen=True)
class Severity:
    value: float
    low: float
    high: float
    unit: str


@dataclass(frozen=True)
class Diagnosis:
    diagnosis: str
    confidence: float
    repairs: list[RepairRecord]
    severity: Severity | None = None


@dataclass(frozen=True)
class NextCheck:
    """The field to fill in next, and what it usually reads under each open diagnosis."""

    field: str
    typical: dict[str, float | str]


@dataclass(frozen=True)
class Decision:
    """The action of least expected loss, and the expected loss of every action."""

    action: str
    expected_loss: dict[str, float]


@dataclass(frozen=True)
class SecondOpinion:
    model: str
    diagnosis: str
    probability: float


@dataclass(frozen=True)
class Answer:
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
    verdict: str | None = None  # a named method's own conclusion, such as "known anomaly"
    doubts: list[Doubt] = field(default_factory=list)  # what speaks against a `match`
    speed: Speed | None = None
    when: list[tuple[float, float]] | None = None  # seconds, if it holds for part of a recording

    def to_dict(self) -> dict[str, Any]:
        """As in `--json`: the parts that do not apply are left out."""
        whole = orjson.loads(orjson.dumps(self, option=orjson.OPT_SERIALIZE_NUMPY))
        for diagnosis in whole["diagnoses"]:
            if diagnosis["severity"] is None:
                del diagnosis["severity"]
        if speed := whole["speed"]:
            whole["speed"] = {key: value for key, value in speed.items() if value is not None}
        return {k: v for k, v in whole.items() if v is not None or k == "query_id"}
