"""A machine's levels and defect lines over time, from its cases and its kept readings."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from casebase.cells.text import listed, quoted
from casebase.counting import counted
from casebase.errors import InputError, NotFoundError
from casebase.model import DIRECTIONS, Outcome, name_key
from cbr.condition import Zone, zone_of
from cbr.engine.base import Base
from cbr.engine.past import Past, Record
from cbr.engine.remaining_life import Lives
from cbr.features.place import Place
from cbr.plant.register import Machine, did_you_mean
from cbr.plant.zones import Limits, limits_at
from cbr.remaining import RemainingLife


@dataclass(frozen=True, kw_only=True)
class TrendReading(Place):
    """The levels at one place on one date, of a case or of a reading that is still open."""

    date: str
    zone: Zone | None = None
    iso_zone: str | None = None
    case_id: int | None = None
    diagnosis: str | None = None
    query_id: str | None = None


@dataclass(frozen=True)
class TrendRepair:
    date: str
    case_id: int
    repair: str
    outcome: Outcome | None
    diagnosis: str | None = None
    point: str | None = None


@dataclass(frozen=True)
class Trend:
    """A machine over time.

    Attributes
    ----------
    machine
        With its registered facts.
    readings, repairs
        The levels at each place and date, and the repairs of every finding, oldest first.
    warnings
        What was left out.
    limits
        Those in force, by point; "" stands for readings without one.
    life
        How long it has left, if its readings give a date.
    """

    machine: Machine
    readings: list[TrendReading]
    repairs: list[TrendRepair]
    warnings: list[str]
    limits: dict[str, Limits] = field(default_factory=dict)
    life: RemainingLife | None = None


def trend_of(
    base: Base, name: str, point: str | None = None, direction: str | None = None
) -> Trend:
    """A machine's levels over time, in absolute units.

    Parameters
    ----------
    base
        From `cbr.open`.
    name
        The machine's.
    point, direction
        Only this point, and only this direction.
    """
    past = Past(base)
    register, library = past.register, past.library
    machine = register.find(name) or Machine(name)
    records = past.of(machine.name)
    trend = trend_from(past, machine, base.progress(records, "Readings", len(records)))
    warnings = register.held_twice(machine.name) + past.warnings
    cases = int(library.on_machine(machine.name).sum())
    if undated := cases - len(past.dated_cases(machine.name)):
        warnings.append(
            f"The trend leaves out {counted(undated, 'case')} without a date. `cbr edit` can give"
            " them one."
        )
    if not trend.readings:
        others = {*register.machines, *filter(None, library["machine"].tolist())}
        guess = "" if cases or register.find(name) else did_you_mean(name, others)
        mend = guess or f" {warnings[-1] if warnings else '`cbr route` keeps its readings.'}"
        raise NotFoundError(f"There are no dated recordings of {quoted(name)}.{mend}")
    readings = _only(machine, trend.readings, "point", point)
    readings = _only(machine, readings, "direction", direction and _direction(direction))
    life = Lives(base).remaining(machine)
    is_shown = life and (not life.place or any(each.name == life.place for each in readings))
    life = life if is_shown and life and life.basis and life.last_read else None
    return Trend(machine, readings, trend.repairs, warnings, trend.limits, life)


def trend_from(past: Past, machine: Machine, records: Iterable[Record]) -> Trend:
    limits: dict[str, Limits] = {}
    readings: dict[object, TrendReading] = {}
    for record in records:
        for place in record.places:
            at = limits.setdefault(place.point or "", limits_at(machine, place.point))
            # One file of an inspection may also have been asked about alone.
            same = record.date[:10], place.name, place.rms or object(), place.velocity_rms
            if record.case_id or same not in readings:
                readings[same] = _reading(record, place, at)
    library = past.library
    repairs = [
        TrendRepair(date, number, each.action, each.outcome, finding.diagnosis, finding.point)
        for row in sorted(past.dated_cases(machine.name), key=library["date"].__getitem__)
        for date, number in [(library["date"][row], int(library["id"][row]))]
        for finding in library.findings(row)
        for each in finding.repairs
    ]
    ordered = sorted(readings.values(), key=lambda each: (each.date, order_of(machine, each)))
    return Trend(machine, ordered, repairs, [], limits)


def order_of(machine: Machine | None, place: Place) -> tuple[int, str, int]:
    """Points as they were registered, which is along the shaft; directions as H, V, A."""
    points = [name_key(each) for each in (machine.points if machine else ())]
    point = name_key(place.point)
    return [*points, point].index(point), point, [*DIRECTIONS, None].index(place.direction)


def _reading(record: Record, place: Place, limits: Limits) -> TrendReading:
    velocity = place.velocity_rms
    found = " + ".join(each.diagnosis for each in record.findings)
    return TrendReading(
        **vars(place),
        date=record.date,
        zone=zone_of(velocity, limits.alarm, limits.trip),
        iso_zone=None if velocity is None else limits.iso_zone(velocity),
        case_id=record.case_id,
        diagnosis=found if record.case_id else None,
        query_id=record.query_id,
    )


def _direction(word: str) -> str:
    for each in DIRECTIONS:
        if word.strip().lower() in (each, each[0]):
            return each
    raise InputError(f"A direction is horizontal, vertical or axial (H, V, A), not {quoted(word)}.")


def _only(
    machine: Machine, readings: list[TrendReading], what: str, wanted: str | None
) -> list[TrendReading]:
    found = [r for r in readings if not wanted or name_key(getattr(r, what)) == name_key(wanted)]
    if not found:
        names = sorted({getattr(each, what) for each in readings} - {None})
        raise NotFoundError(
            f"{machine.name} has no recordings at {quoted(wanted or '')}. Its {what}s:"
            f" {listed(names) or 'none is named'}."
        )
    return found
