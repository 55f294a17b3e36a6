"""What was measured on a machine over time: its dated cases and its kept readings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from casebase.errors import InputError
from casebase.model import MEASUREMENTS, VELOCITY, Evidence, Finding
from casebase.store.queries import get_query
from casebase.store.readings import StoredReading, list_readings
from cbr.engine.base import Base
from cbr.engine.extraction import Extractor
from cbr.engine.readings import contents
from cbr.engine.sightings import if_usable
from cbr.features.place import Place


@dataclass(frozen=True, eq=False)
class Record:
    """A case or a reading. `findings` are a case's, or those that a reading was answered with.

    The severity of an answer's finding is its stage.
    """

    date: str
    evidence: Evidence
    findings: tuple[Finding, ...]
    measure: Callable[[], Iterable[Place]]
    case_id: int | None = None
    query_id: str | None = None  # of a reading that nobody has confirmed

    @cached_property
    def places(self) -> list[Place]:
        """On demand, since files may have to be analysed."""
        return list(self.measure())


class Past:
    """The records of any number of machines, from one state of the base."""

    def __init__(self, base: Base) -> None:
        self._store, self._extractor = base.store, Extractor(base.store)
        self.register, self.library = self._extractor.register, base.library()
        self.warnings: list[str] = []

    def of(self, machine: str, unkept: Iterable[Record] = ()) -> list[Record]:
        """Oldest first. What was asked about twice counts once: as its case, or as last asked."""
        records = [*map(self._case, self.dated_cases(machine)), *unkept]
        readings = list_readings(self._store, machine, dated=True)
        for each in sorted(readings, key=lambda each: (not each.evidence.date, -each.id)):
            query = get_query(self._store, each.query_id) if each.query_id else None
            if not (query and query.is_case):
                records.append(self._reading(each, query.answer if query else {}))
        return sorted(_once(records), key=lambda each: each.date)

    def dated_cases(self, machine: str) -> np.ndarray:
        """Their rows in the library."""
        return np.flatnonzero(self.library.on_machine(machine) & self.library["date"].astype(bool))

    def _case(self, row: int) -> Record:
        library = self.library
        places = if_usable(library["places"][row] or (), library["doubts"][row] or ())
        evidence = self.register.complete(library.evidence(row))
        findings = library.findings(row) if library.solved[row] else ()
        return Record(
            library["date"][row], evidence, findings, lambda: places, int(library["id"][row])
        )

    def _reading(self, reading: StoredReading, answer: dict[str, Any]) -> Record:
        date, evidence = reading.at[:19], self.register.complete(reading.evidence)
        found = [
            Finding(each["diagnosis"], each.get("stage"), point=each.get("point"))
            for each in answer.get("findings", [])
        ]
        kept = answer.get("condition", {}).get("places", reading.levels)
        rules = [doubt["rule"] for doubt in answer.get("doubts", [])]

        def measure() -> Iterable[Place]:
            if kept or reading.levels is not None:
                return if_usable([Place(**each) for each in kept or ()], rules)
            try:
                query = self._extractor.query(evidence)
            except InputError as error:
                self.warnings.append(f"{evidence.machine}, {date[:10]} was left out: {error}")
                return ()
            return if_usable(query.places, [doubt.rule for doubt in query.doubts])

        return Record(date, evidence, tuple(found), measure, query_id=reading.query_id)


def has_levels(evidence: Evidence) -> bool:
    return bool(evidence.signals) or any(
        each.kind == MEASUREMENTS and VELOCITY in each.content for each in evidence.observations
    )


def _once(records: Iterable[Record]) -> list[Record]:
    """Without those that add nothing to the ones before. One without a date may be of any."""
    seen: set[tuple[str | None, object]] = set()
    found = []
    for each in records:
        day, held = each.evidence.date, contents(each.evidence)
        if has_levels(each.evidence) and not seen.issuperset((day, one) for one in held):
            seen.update((when, one) for when in (day, None) for one in held)
            found.append(each)
    return found
