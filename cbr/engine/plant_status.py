"""What the overview says of a machine."""

import threading
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any, Literal

import orjson

from cbr.condition import Zone
from cbr.engine.priority import PRIORITIES
from cbr.healthy import Healthy
from cbr.life.fleet import Fleet
from cbr.plant.machine import Machine
from cbr.remaining import RemainingLife

UNMEASURED = "unmeasured"
CONDITIONS = (*PRIORITIES[:-1], UNMEASURED, PRIORITIES[-1])  # the worst first
STALE_DAYS = 100  # even a quarterly route has then been missed
Certainty = Literal["confirmed", "match", "uncertain"]
Course = Literal["rising", "steady", "falling"]


@dataclass(frozen=True)
class PresentFault:
    """A fault that stands.

    Attributes
    ----------
    diagnosis, point, stage
        What, where, and how far it has come.
    certainty
        "confirmed" by someone, or else the answer's "match" or "uncertain".
    query_id, case_id
        What says so.
    simulated
        Whether only simulated cases speak for it.
    """

    diagnosis: str
    certainty: Certainty
    point: str | None = None
    stage: str | None = None
    query_id: str | None = None
    case_id: int | None = None
    simulated: bool = False

    def __str__(self) -> str:
        hedge = "possibly " * (self.certainty == "uncertain")
        return hedge + self.diagnosis + (f" at {self.point}" if self.point else "")


@dataclass(frozen=True)
class Level:
    """The latest velocity at one place.

    Attributes
    ----------
    point, direction, date
        Where and when.
    velocity_rms, alarm, trip
        In mm/s, with today's limits.
    zone
        "ok", "alarm" or "trip".
    """

    point: str | None
    direction: str | None
    date: str
    velocity_rms: float
    alarm: float | None
    trip: float | None
    zone: Zone | None


@dataclass(frozen=True)
class Work:
    """An open investigation.

    Attributes
    ----------
    id
        Its first query.
    stage, stage_words
        What it waits for.
    """

    id: str
    stage: str
    stage_words: str


@dataclass(frozen=True)
class MachineStatus:
    """A machine's present condition.

    Attributes
    ----------
    machine, machine_type
        Its name and type.
    condition
        A route's priority, from "trip" to "ok", or "unmeasured".
    findings, notes, actions
        The faults that stand, what else the condition rests on, and what to do.
    last_reading
        The day on which it was last measured.
    levels
        Of each place, the one nearest its limit first. Those from before a repair are left out.
    trend, history
        "rising", "steady" or "falling" at the first of those places, and its last days and levels.
    open_work, open_alerts
        Its investigations, and the numbers of the alerts that are open or unacknowledged.
    life
        How long it has left, if its readings give a date.
    """

    machine: str
    machine_type: str | None
    condition: str
    findings: list[PresentFault]
    notes: list[str]
    actions: list[str]
    last_reading: str | None
    levels: list[Level]
    trend: Course | None
    history: list[tuple[str, float]]
    open_work: list[Work]
    open_alerts: list[int]
    life: RemainingLife | None = None

    @property
    def age_days(self) -> int | None:
        """Of the last reading."""
        if self.last_reading is None:
            return None
        return max((datetime.now(UTC).date() - date.fromisoformat(self.last_reading)).days, 0)

    @property
    def is_stale(self) -> bool:
        """Whether the last reading is too old to vouch for the machine."""
        return (self.age_days or 0) > STALE_DAYS

    def to_dict(self) -> dict[str, Any]:
        """As in `--json`."""
        fields: dict[str, Any] = orjson.loads(orjson.dumps(self))
        return fields | {"age_days": self.age_days, "is_stale": self.is_stale}


@dataclass(frozen=True)
class Judged:
    """A status, its rank, and the register's entry by which it was worked out."""

    status: MachineStatus
    gravity: tuple[float, ...]  # the least is the worst
    machine: Machine


@dataclass
class PlantMemory:
    """The last overview of an open base."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    state: tuple[int, int] = (0, -1)  # the last change, and the sum of the revisions
    revisions: dict[str, int] = field(default_factory=dict)
    watched: dict[str, object] = field(default_factory=dict)  # what the monitors said of each
    documents: list[tuple[str, str, str]] | None = None
    healthy: Healthy = field(default_factory=Healthy)
    judged: dict[str, Judged] = field(default_factory=dict)  # by `name_key`
    fleets: list[Fleet] = field(default_factory=list)
    ranked: list[MachineStatus] = field(default_factory=list)
