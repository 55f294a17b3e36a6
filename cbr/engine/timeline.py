"""All that happened to a machine, in one order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from casebase.model import VELOCITY, Finding, Outcome
from casebase.store.alerts import Alert, alerts_without_reading, get_alert
from casebase.store.investigations import closing_of
from casebase.store.lives import life_ends
from casebase.store.machine_records import earlier_findings, readings_in_brief
from casebase.store.queries import get_query
from cbr.condition import Zone
from cbr.engine import route_text as text
from cbr.engine.base import Base
from cbr.engine.listing import evidence_in_brief
from cbr.engine.machines import known_machine
from cbr.engine.route_visits import Visit
from cbr.engine.sightings import Sighting, Sources, sightings_of
from cbr.healthy import Healthy
from cbr.plant.condition import against_limits

Kind = Literal["reading", "query", "alert", "case", "repair", "closing", "end"]


@dataclass(frozen=True)
class Event:
    """One line of a machine's timeline.

    Attributes
    ----------
    date
        Of the evidence or the work order; else when it was recorded. A case may have none.
    kind
        A "reading" was measured, and a "query" has only words or codes. An "end" is a life's.
    summary, detail
        What the answer said at the time, or what was found or done; and more about it.
    velocity_rms, place, zone
        The level nearest its limit in mm/s, where that was, and its zone by today's limits.
    outcome
        Of a repair.
    query_id, case_id, alert
        Where to read more.
    """

    date: str | None
    kind: Kind
    summary: str
    detail: str | None = None
    velocity_rms: float | None = None
    place: str | None = None
    zone: Zone | None = None
    outcome: Outcome | None = None
    query_id: str | None = None
    case_id: int | None = None
    alert: int | None = None


@dataclass(frozen=True)
class Timeline:
    """A part of a machine's timeline.

    Attributes
    ----------
    events
        Newest first; those without a date come last.
    total
        How many there are in all.
    """

    events: list[Event]
    total: int


# Its place in the order, and how to load it: a page loads only its own.
_Entry = tuple[tuple[str, str, float, float], Callable[[], Event]]
_LAST = float("inf")


def timeline_of(base: Base, machine: str, limit: int | None = None, offset: int = 0) -> Timeline:
    """Every reading, query, alert, finding, repair and closing of a machine.

    Parameters
    ----------
    base
        From `cbr.open`.
    machine
        Its name.
    limit, offset
        At most so many, after skipping so many.
    """
    sources, healthy = Sources(base), base.register().healthy
    with base.store.reading():
        found = known_machine(base, machine).machine
        cases = [each for each in sightings_of(sources, found) if each.brief.is_case]
        # As it was asked about, also where a case took its evidence.
        ends = life_ends(base.store, found.name)
        readings = [
            Sighting(sources, found, each._replace(is_case=False), end=ends.get(each.reading or 0))
            for each in readings_in_brief(base.store, found.name)
        ]
        entries: list[_Entry] = [
            *(entry for each in readings for entry in _of_reading(each, healthy)),
            *(entry for each in cases for entry in _of_case(each)),
            *(
                ((each.opened_at[:19], each.opened_at, _LAST, each.episode), partial(_alert, each))
                for each in alerts_without_reading(base.store, found.name)
            ),
        ]
        entries.sort(key=lambda each: each[0], reverse=True)
        return Timeline([load() for _, load in entries[offset:][:limit]], len(entries))


def _of_reading(reading: Sighting, healthy: Healthy) -> Iterator[_Entry]:
    brief, store = reading.brief, reading.sources.store
    yield (*brief.order, 0), partial(_reading, reading, healthy)
    if end := reading.end:
        said = ": ".join(filter(None, [end.end.capitalize(), end.diagnosis]))
        ending = Event(brief.at, "end", said, end.repair)
        yield (*brief.order, 1), partial(replace, ending)
    if brief.closed_in and (closing := closing_of(store, get_query(store, f"q{brief.query}"))):
        summary, at = f"Closed by {closing.author}", closing.at
        event = Event(at, "closing", summary, closing.why, query_id=reading.query_id)
        yield (at[:19], at, brief.reading or 0, _LAST), partial(replace, event)


def _reading(reading: Sighting, healthy: Healthy) -> Event:
    brief, evidence, answer = reading.brief, reading.evidence, reading.answer
    visit = Visit([""], [], [], evidence, tuple(reading.places), answer, "", 0)
    kind: Kind = "reading" if reading.scope.places or reading.scope.measured else "query"
    summary = text.findings(visit, healthy) if answer else ""
    event = Event(brief.at, kind, summary, evidence_in_brief(evidence), query_id=reading.query_id)
    if not answer:
        at_age = "" if brief.age is None else f" at age {brief.age:g} {brief.age_unit or ''}"
        is_level = evidence.measurements.keys() == {VELOCITY} and len(evidence.observations) == 1
        detail = None if is_level else event.detail
        event = replace(event, summary=f"imported{at_age}".rstrip(), detail=detail)
    if brief.alert:
        event = replace(_alert(get_alert(reading.sources.store, brief.alert)), date=brief.at)
    return _with_level(replace(event, case_id=brief.case), reading)


def _alert(alert: Alert) -> Event:
    said = ": ".join(filter(None, [alert.finding.kind, " and ".join(alert.finding.faults)]))
    detail = f"{alert.state}; stream {alert.stream}"
    return Event(
        alert.opened_at, "alert", said, detail, query_id=alert.query_id, alert=alert.episode
    )


def _with_level(event: Event, sighting: Sighting) -> Event:
    worst = against_limits(sighting.places, sighting.machine, [])
    place = " ".join(filter(None, [worst.point, worst.direction]))
    if worst.velocity_rms is None:
        return event
    return replace(event, velocity_rms=worst.velocity_rms, place=place or None, zone=worst.zone)


def _of_case(case: Sighting) -> Iterator[_Entry]:
    """A work order has one date. What came of a query has those on which it was recorded."""
    brief = case.brief
    past = earlier_findings(case.sources.store, brief.case or 0) if brief.query else []

    def entry(at: str | None, step: int, load: Callable[[], Event]) -> _Entry:
        order = (at[:19], at, brief.reading or _LAST) if at and past else brief.order
        return (*order, step), load

    found = past[0][0] if past else brief.at
    yield entry(found, 1, partial(_case, case, found))
    attempts = [(each, number) for each in case.findings for number in range(len(each.repairs))]
    for step, (finding, number) in enumerate(attempts, 2):
        repair = finding.repairs[number]
        at = _recorded(past, repair.action, finding.repairs[:number].count(repair)) or brief.at
        event = Event(at, "repair", repair.action, finding.diagnosis or None, case_id=brief.case)
        yield entry(at, step, partial(replace, event, outcome=repair.outcome))


def _recorded(past: Sequence[tuple[str, Sequence[Finding]]], action: str, tried: int) -> str | None:
    """The last change before which the case had this repair no more than `tried` times."""
    lacking = (
        at
        for at, findings in reversed(past)
        if sum(repair.action == action for each in findings for repair in each.repairs) <= tried
    )
    return next(lacking, None)


def _case(case: Sighting, at: str | None) -> Event:
    brief, names = case.brief, [each.diagnosis for each in case.findings if each.diagnosis]
    summary = " + ".join(names) or "no cause on record"
    event = Event(at, "case", summary, query_id=case.query_id, case_id=brief.case)
    if brief.query:  # whose own line has the evidence
        return event
    return _with_level(replace(event, detail=evidence_in_brief(case.evidence) or None), case)
