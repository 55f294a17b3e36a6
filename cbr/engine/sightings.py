"""A machine's readings and cases, newest first. Each is loaded only if someone looks at it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import orjson

from casebase.errors import InputError
from casebase.model import (
    MEASUREMENTS,
    SERIES,
    SIGNALS,
    VELOCITY,
    Evidence,
    Finding,
    name_key,
)
from casebase.store import machine_records as records
from casebase.store.cases import get_case
from casebase.store.lives import LifeEnd, life_ends
from casebase.store.machine_records import Brief
from cbr.answer import Answer
from cbr.engine.extraction import Extractor
from cbr.engine.open_base import OpenBase
from cbr.features.doubts import UNUSABLE, Rule
from cbr.features.place import Place
from cbr.library import Library
from cbr.plant.machine import Machine

if TYPE_CHECKING:
    from pydantic import TypeAdapter

# A machine that is far out of balance may sound like a mere tone.
_MISLEADING = UNUSABLE - {Rule.ONE_TONE, Rule.NO_MACHINE}
PlaceKey = tuple[str, str]
# Of each observation: its kind, point, direction, and the names of its measurements.
Shape = tuple[tuple[str, str | None, str | None, tuple[str, ...]], ...]


class Scope(NamedTuple):
    """What a reading took in."""

    places: frozenset[PlaceKey]  # with a signal or an overall level
    heard: frozenset[str]  # the points with a signal
    measured: frozenset[str]  # the names of other measurements
    has_words: bool  # or codes


class Sources:
    """What the sightings of any number of machines share."""

    def __init__(self, base: OpenBase) -> None:
        self.store, self._base = base.store, base

    @cached_property
    def _library(self) -> Library:
        return self._base.library()

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.store)

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.argsort(self._library["id"])

    def places_of_case(self, case_id: int) -> tuple[Place, ...] | None:
        """None if the library does not have it yet."""
        library = self._library
        at = np.searchsorted(library["id"], case_id, sorter=self._rows)
        if at == len(library) or library["id"][row := self._rows[at]] != case_id:
            return None
        return tuple(if_usable(library["places"][row] or (), library["doubts"][row] or ()))


@dataclass(eq=False)
class Sighting:
    sources: Sources
    machine: Machine
    brief: Brief
    own_findings: tuple[Finding, ...] | None = None
    # A machine's sightings share them, since most of its readings take in the same.
    scopes: dict[Shape, Scope] = field(default_factory=dict)
    is_closed: bool = False
    is_corrected: bool = False  # a follow-up holds this evidence too, or has put it right
    end: LifeEnd | None = None  # if a table says that a life ended at this reading

    @property
    def day(self) -> str:
        return (self.brief.at or "")[:10]

    @property
    def query_id(self) -> str | None:
        return f"q{self.brief.query}" if self.brief.query else None

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What people found: its own findings, or those of its investigation's case."""
        if self.own_findings is not None or self.brief.case is None:
            return self.own_findings or ()
        return get_case(self.sources.store, self.brief.case).findings

    @cached_property
    def scope(self) -> Scope:
        shape = tuple(
            (
                *(seen["kind"], seen.get("point") or self.brief.point, seen.get("direction")),
                tuple(seen["data"]) if seen["kind"] == MEASUREMENTS else (),
            )
            for seen in orjson.loads(self.brief.observations or "[]")
        )
        if shape not in self.scopes:
            self.scopes[shape] = _scope(shape, self.machine)
        return self.scopes[shape]

    @cached_property
    def evidence(self) -> Evidence:
        return records.evidence_of(self.sources.store, self.brief)

    @cached_property
    def answer(self) -> Answer | None:
        if self.brief.query is None:
            return None
        return _answers().validate_python(records.answer_of(self.sources.store, self.brief.query))

    @cached_property
    def places(self) -> list[Place]:
        """Its levels, unless the sensor was faulty or the machine stood still."""
        return [self.named(each) for each in self._places()] if self.scope.places else []

    def named(self, place: Place) -> Place:
        """As today's register has it."""
        point, direction = self.machine.place(place.point, place.direction)
        same = (point, direction) == (place.point, place.direction)
        return place if same else replace(place, point=point, direction=direction)

    def _places(self) -> Iterable[Place]:
        case_id = self.brief.case if self.brief.is_case else None
        if case_id and (cached := self.sources.places_of_case(case_id)) is not None:
            return cached
        if self.brief.levels:
            return [Place(**each) for each in orjson.loads(self.brief.levels)]
        if self.brief.query and not case_id:
            kept, rules = records.levels_in_answer(self.sources.store, self.brief.query)
            if kept or not if_usable([Place()], rules):
                return if_usable([Place(**each) for each in kept], rules)
        with suppress(InputError):  # the machine's trend says which could not be read
            query = self.sources.extractor.query(self.evidence)
            return if_usable(query.places, [doubt.rule for doubt in query.doubts])
        return ()


def if_usable(places: Iterable[Place], rules: Iterable[str]) -> Iterable[Place]:
    """The levels of a faulty sensor or a stopped machine are no part of a trend."""
    return places if _MISLEADING.isdisjoint(rules) else ()


def sightings_of(sources: Sources, machine: Machine, dated: bool = False) -> list[Sighting]:
    """Newest first, by their own dates; cases without one come last, unless only `dated`.

    A query that became a case is there once, as that case.
    """
    store, name = sources.store, machine.name
    scopes: dict[Shape, Scope] = {}
    found = [
        *(
            Sighting(sources, machine, *each, scopes)
            for each in records.cases_in_brief(store, name, dated)
        ),
        *(
            Sighting(sources, machine, each, None, scopes)
            for each in records.readings_in_brief(store, name)
            if not each.is_case
        ),
    ]
    if ends := life_ends(store, name):
        for each in found:
            each.end = ends.get(each.brief.reading or 0)
    closed: dict[int | None, bool] = {}
    visits = set()
    asked = [each for each in found if each.brief.query]
    for each in sorted(asked, key=lambda each: each.brief.query or 0, reverse=True):
        thread = each.brief.investigation
        each.is_closed = closed.setdefault(thread, bool(each.brief.closed_in))
        each.is_corrected = (thread, each.brief.date) in visits
        visits.add((thread, each.brief.date))
    return sorted(found, key=lambda each: each.brief.order, reverse=True)


def _scope(shape: Shape, machine: Machine) -> Scope:
    places, has_words = set(), False
    heard: set[str] = set()
    measured: set[str] = set()
    for kind, point, direction, names in shape:
        if kind in SIGNALS or VELOCITY in names:
            point, direction = machine.place(point, direction)
            places.add((name_key(point), direction or ""))
            heard.update([name_key(point)] if kind in SIGNALS else ())
        elif kind in (MEASUREMENTS, SERIES):
            measured.update(names or [kind])
        else:
            has_words = True
    return Scope(frozenset(places), frozenset(heard), frozenset(measured), has_words)


@cache
def _answers() -> "TypeAdapter[Answer]":
    from pydantic import TypeAdapter  # slow to import

    return TypeAdapter(Answer)
