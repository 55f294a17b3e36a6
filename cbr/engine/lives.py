"""A machine's readings, cut into lives where it failed or was repaired."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
import orjson

from casebase.model import MEASUREMENTS, VELOCITY, Evidence, Finding, best_repair, spelling_key
from casebase.store.changes import now
from casebase.store.machine_records import cases_in_brief
from cbr.engine.open_base import OpenBase
from cbr.engine.sightings import Sighting, if_usable
from cbr.features.place import Place
from cbr.healthy import Healthy
from cbr.life.lives import IS, LOGARITHM, Ending, Gauge, Life
from cbr.plant.machine import Machine
from cbr.plant.zones import limits_at
from cbr.remaining import DAYS

AGE = "units of age"


@dataclass
class Moment:
    """What was read at one time. `at` is a date, or else when it was stored."""

    at: str
    age: float | None
    values: dict[str, float]
    places: Sequence[Place] = ()
    ending: Ending | None = None
    unit: str | None = None

    @classmethod
    def of(cls, evidence: Evidence, places: Sequence[Place], rules: Iterable[str]) -> "Moment":
        """Of a query, with the `rules` of its doubts."""
        places = list(if_usable(places, rules))
        measured = (each.content for each in evidence.observations if each.kind == MEASUREMENTS)
        values = _values(measured, places, evidence.rpm)
        return cls(evidence.date or now()[:10], None, values, places)


@dataclass
class _Stretch:
    """`since` is the date of the repair that it began with."""

    since: str | None = None
    moments: list[Moment] = field(default_factory=list)
    ending: Ending | None = None


def lives_of(
    machine: Machine,
    sightings: Sequence[Sighting],
    healthy: Healthy,
    asked: Sequence[Moment] = (),
    most_days: int | None = None,
) -> list[Life]:
    """Oldest first. `asked` are readings that are not kept, and nothing later than those counts.

    A machine whose readings have ages goes by those alone.
    """
    aged = sorted(
        (each for each in sightings if each.brief.age is not None),
        key=lambda each: each.brief.reading or 0,
    )
    read = aged or [each for each in sightings if each.day and not each.is_corrected]
    if most_days:  # of kept queries, which are slow to read
        days = sorted({each.day for each in read if each.brief.query})[:-most_days]
        read = [each for each in read if not days or each.day > days[-1]]
    moments = []
    for each in read:
        moment = _moment(each)
        if each.end:
            moment.ending = Ending(*each.end, date=each.brief.date)
        moments.append(moment)
    repairs = sorted(_repairs(sightings, healthy), key=lambda each: each.date or "")
    if not aged:
        last = max((each.at[:10] for each in asked), default="9")
        moments = sorted((e for e in (*moments, *asked) if e.at[:10] <= last), key=_time)
        repairs = [each for each in repairs if (each.date or "") < last]
    kind = type_of(machine, sightings)
    stretches = _stretches([each for each in moments if each.values or each.ending], repairs)
    return [_life(machine, kind, each) for each in stretches if each.moments]


def type_of(machine: Machine, sightings: Sequence[Sighting]) -> str:
    named = filter(None, (each.brief.machine_type for each in sightings))
    return spelling_key(machine.machine_type or next(named, ""))


def repaired_since(base: OpenBase, machine: str, at: str) -> bool:
    cases = cases_in_brief(base.store, machine)
    return any((brief.date or "") >= at[:10] and _mended(found) for brief, found in cases)


def _mended(findings: Iterable[Finding]) -> list[Finding]:
    return [each for each in findings if best_repair(each.repairs)]


def _repairs(sightings: Sequence[Sighting], healthy: Healthy) -> Iterator[Ending]:
    """Each on the last day on which its fault was seen. Renewing a sound part is no failure."""
    for case in (each for each in sightings if each.brief.is_case and each.brief.date):
        if mended := _mended(case.findings):
            again = (
                each.day
                for each in sightings
                if each.brief.case == case.brief.case and each.answer and not each.brief.is_case
                if any(found.diagnosis not in healthy for found in each.answer.findings)
            )
            faults = [each for each in mended if each.diagnosis not in healthy]
            yield Ending(
                "failed" if faults else "replaced",
                " + ".join(filter(None, (each.diagnosis for each in faults))) or None,
                "; ".join(best_repair(each.repairs) or "" for each in mended),
                case.brief.case,
                max([case.day, *again]),
            )


def _stretches(moments: list[Moment], repairs: list[Ending]) -> list[_Stretch]:
    """A repair ends a life after the readings of its day. An age that falls begins one."""
    found, repairs = [_Stretch()], list(repairs)

    def mend(before: str) -> None:
        while repairs and (repairs[0].date or "") < before:
            repair, last = repairs.pop(0), found[-1]
            if last.moments:
                last.ending = _both(last.ending, repair)
                found.append(_Stretch())
            found[-1].since = repair.date

    for moment in moments:
        last = found[-1].moments[-1] if found[-1].moments else None
        if moment.age is None:
            mend(moment.at[:10])
        elif last and moment.age < (last.age or 0):
            repairs[:] = [each for each in repairs if (each.date or "") >= last.at[:10]]
            # A repair of this day is left for a later life, if this one has its end.
            mend(moment.at[:10] + "~" * (found[-1].ending is None))
            found[-1].ending = found[-1].ending or (
                Ending("replaced") if found[-1].moments else None
            )
        if found[-1].ending and last and _time(moment) != _time(last):
            found.append(_Stretch(found[-1].ending.date))
        found[-1].moments.append(moment)
        found[-1].ending = found[-1].ending or moment.ending
    if moments and moments[-1].age is not None:  # the age ran on through the earlier ones
        repairs[:] = [each for each in repairs if (each.date or "") >= moments[-1].at[:10]]
    mend("9")
    return found


def _both(stated: Ending | None, repair: Ending) -> Ending:
    return replace(repair, end=stated.end, date=stated.date) if stated else repair


def _time(moment: Moment) -> float:
    return _days(moment.at) if moment.age is None else moment.age


def _days(stamp: str) -> float:
    when = datetime.fromisoformat(stamp)
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp() / 86_400


def _life(machine: Machine, kind: str, stretch: _Stretch) -> Life:
    visits = _visits(stretch.moments)
    first, last = visits[0][0], visits[-1][-1]
    is_dated, ending = first.age is None, stretch.ending
    start = min(_days(stretch.since or first.at), _time(first)) if is_dated else 0
    ages = np.array([_time(each[0]) - start for each in visits])
    rows = [_highest(each.values for each in visit) for visit in visits]
    names = tuple(dict.fromkeys(name for row in rows for name in row))
    values = np.array([[row.get(name, np.nan) for name in names] for row in rows], float)
    length = ages[-1]
    if is_dated and ending and ending.date:
        length = max(length, _days(ending.date) - start)
    unit, read = (DAYS, last.at[:10]) if is_dated else (first.unit or AGE, None)
    gauges = [] if ending else list(_gauges(machine, ages, visits))
    return Life(machine.name, kind, unit, ages, names, values, float(length), ending, read, gauges)


def _visits(moments: list[Moment]) -> list[list[Moment]]:
    """Readings of one time are one, and so are those of one day at different places."""
    visits: list[list[Moment]] = []
    for each in moments:
        visit = visits[-1] if visits else []
        same = bool(visit) and _time(visit[-1]) == _time(each)
        if visit and each.age is None and each.places and visit[0].at[:10] == each.at[:10]:
            read = {place.key for other in visit for place in other.places}
            same = same or read.isdisjoint(place.key for place in each.places)
        if same:
            visit.append(each)
        else:
            visits.append([each])
    return visits


def _gauges(machine: Machine, ages: np.ndarray, visits: list[list[Moment]]) -> Iterator[Gauge]:
    levels: dict[tuple[str, str], dict[float, float]] = {}
    named: dict[tuple[str, str], Place] = {}
    for age, visit in zip(ages.tolist(), visits, strict=True):
        for place in (place for each in visit for place in each.places):
            if place.velocity_rms is not None:
                own, named[place.key] = levels.setdefault(place.key, {}), place
                own[age] = max(own.get(age, 0), place.velocity_rms)
    for key, own in levels.items():
        limits = limits_at(machine, named[key].point)
        _, alarm, trip = limits.boundaries
        if max(own) >= ages[-min(len(ages), 3)]:  # a place that is no longer read says nothing
            series = np.array([*own]), np.array([*own.values()])
            yield Gauge(named[key].name, *series, alarm, trip, limits.origin == "assumed")


def _moment(sighting: Sighting) -> Moment:
    brief = sighting.brief
    seen = orjson.loads(brief.observations or "[]")
    measured = [each["data"] for each in seen if each["kind"] == MEASUREMENTS]
    is_plain = len(measured) == len(seen) and not any(VELOCITY in each for each in measured)
    places = () if is_plain else sighting.places
    values = _values(measured, places, brief.rpm)
    return Moment(brief.date or sighting.day, brief.age, values, places, unit=brief.age_unit)


def _values(
    measured: Iterable[dict[str, float | str]], places: Sequence[Place], rpm: float | None
) -> dict[str, float]:
    """Measurements, a column for each value of a category, and the worst of the places' levels."""
    found: list[dict[str, float]] = [
        {
            (name + IS + spelling_key(value) if isinstance(value, str) else name): (
                1 if isinstance(value, str) else value
            )
            for name, value in each.items()
            if name != VELOCITY
        }
        for each in measured
    ]
    for place in places:
        levels = {
            "velocity": place.velocity_rms,
            f"overall level ({place.unit or place.quantity or 'as recorded'})": place.rms,
            "level between the tones": place.noise,
            "largest tone": max(place.tones.values(), default=None),
        }
        logs = {LOGARITHM + name: math.log(level) for name, level in levels.items() if level}
        if place.fault_lines:
            logs[f"{LOGARITHM}bearing line"] = max(place.fault_lines.values()) * math.log(10) / 20
        found.append(logs)
    values = _highest(found)
    return values | {"rpm": rpm} if values and rpm else values


def _highest(readings: Iterable[dict[str, float]]) -> dict[str, float]:
    first, *others = [*readings] or [{}]
    for each in others:
        first = first | {name: max(value, first.get(name, value)) for name, value in each.items()}
    return first
