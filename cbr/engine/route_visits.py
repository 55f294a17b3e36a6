"""What a route found, and the order of its machines."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casebase.model import Attachment, Evidence, name_key
from cbr.answer import Answer
from cbr.engine.priority import PRIORITIES, pressure
from cbr.features.place import Place
from cbr.healthy import Healthy


@dataclass(frozen=True)
class Visit:
    """One inspection of a route.

    Attributes
    ----------
    readings, unread
        The names of its files or rows, and why each that was left out could not be read.
    files
        All that were found, readable or not.
    evidence, places
        What was measured, as the register completes it, and the levels at each place.
    answer
        None if nothing could be read.
    priority, fault_chance
        From "trip" to "ok", and the confidence left over for all but the healthy diagnoses.
    skipped
        The points that were read on the machine's previous day, and not on this one.
    given
        The evidence before the register completed it.
    """

    readings: list[str]
    unread: list[str]
    files: list[Attachment]
    evidence: Evidence
    places: tuple[Place, ...]
    answer: Answer | None
    priority: str
    fault_chance: float
    skipped: Sequence[str] = ()
    given: Evidence | None = None

    @property
    def name(self) -> str:
        """Its machine, or else its file."""
        return self.evidence.machine or self.readings[0]

    @property
    def day(self) -> str:
        return (self.evidence.date or "")[:10]

    @property
    def query_id(self) -> str | None:
        return self.answer.query_id if self.answer else None

    @property
    def only_levels(self) -> bool:
        return bool(self.places) and not self.evidence.signals

    def to_dict(self) -> dict[str, Any]:
        """As in `--json`."""
        nothing: dict[str, Any] = {
            "query_id": None,
            "status": "unknown",
            "diagnoses": [],
            "cases": [],
        }
        return {
            "reading": self.readings[0],
            **{name: getattr(self.evidence, name) for name in ("machine", "point", "date")},
            **{k: getattr(self, k) for k in ("priority", "fault_chance", "readings", "unread")},
            "skipped": list(self.skipped),
            **(self.answer.to_dict() if self.answer else nothing | {"findings": []}),
        }


@dataclass(frozen=True)
class Route:
    """What a round found.

    Attributes
    ----------
    visits
        Every inspection, the worst machines first.
    machines
        For each machine, the inspection that it ranks by.
    problems, hints
        Each file or row that could not be read, and how the table was understood.
    healthy
        The diagnoses that mean that nothing is wrong.
    source, readings
        The folder or table (None for an upload), and the number of its files or rows.
    """

    visits: list[Visit]
    machines: list[Visit]
    problems: list[str]
    hints: list[str]
    healthy: Healthy
    source: Path | None
    readings: int

    def machines_by_priority(self) -> dict[str, int]:
        return dict(Counter(each.priority for each in self.machines))


def worst_first(visits: list[Visit], healthy: Healthy) -> list[tuple[Visit, list[Visit]]]:
    """Each machine's worst current inspection, and all of its inspections."""

    def gravity(visit: Visit) -> tuple[object, ...]:
        return -PRIORITIES.index(visit.priority), *pressure(visit.answer, healthy)

    machines = defaultdict(list)
    for visit in sorted(visits, key=gravity, reverse=True):
        machines[name_key(visit.evidence.machine) or visit.name].append(visit)
    ranked = [(_current(its)[0], its) for its in machines.values()]
    return sorted(ranked, key=lambda each: gravity(each[0]), reverse=True)


def _current(visits: list[Visit]) -> list[Visit]:
    """Those that are of the last day on which one of their points was read, or have no date."""

    def points(visit: Visit) -> set[str]:
        return {name_key(place.point) for place in visit.places} or {""}

    by_day = sorted(visits, key=lambda each: each.day)
    last = {point: each.day for each in by_day if each.answer for point in points(each)}
    return [
        each
        for each in visits
        if each.day in ("", by_day[-1].day) or each.day in map(last.get, points(each))
    ]
