"""A reading against its machine's limits and its own healthy past."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from cbr.condition import Condition, zone_of
from cbr.features.extract import Query
from cbr.features.place import Place
from cbr.kinds.recording.baselines import Baseline, Baselines, rise_of
from cbr.library import Library
from cbr.plant.baseline import against_the_past, lacks_unit, other_signs, rises
from cbr.plant.register import Machine, Register, side_of
from cbr.plant.zones import limits_at


@dataclass(frozen=True, eq=False)
class Standing:
    """A query with the doubts that its healthy readings raise or settle, and what it is held to."""

    query: Query
    machine: Machine | None
    baselines: list[Baseline]
    condition: Condition | None

    @classmethod
    def of(cls, query: Query, library: Library, register: Register, known: Baselines) -> Self:
        evidence, machine = query.evidence, register.find(query.evidence.machine)
        query = replace(query, places=as_registered(query.places, machine))
        baselines = known.of(evidence.machine, evidence.date, query.places)
        signs = sorted(other_signs(query, library, baselines), key=lambda each: -each.decibels)
        condition = replace(
            against_limits(query.places, machine, register.hints(evidence)),
            healthy_readings=max((len(each.past) for each in baselines), default=0),
            other_speed=bool(baselines) and all(each.other_speed for each in baselines),
            rises=rises(query, baselines) + signs,
        )
        if lacks_unit(baselines) and not condition.rises:
            condition = replace(condition, healthy_readings=0)
        risen = rise_of(baselines, query.places)
        if risen.decibels is not None:
            risen = replace(risen, impacts=bool(signs), nothing=not condition.rises)
        query = replace(against_the_past(query, baselines), risen=risen)
        return cls(query, machine, baselines, condition)


def as_registered(places: Sequence[Place], machine: Machine | None) -> tuple[Place, ...]:
    """With each one's side of the coupling, and its limit unless that is only assumed."""
    found = []
    for place in places:
        limits = limits_at(machine, place.point) if machine and place.velocity_rms else None
        alarm = limits.alarm if limits and limits.origin != "assumed" else None
        side = side_of(machine, place.point) if len(places) > 1 else None
        found.append(replace(place, side=side, alarm=alarm))
    return tuple(found)


def against_limits(places: Sequence[Place], machine: Machine | None, hints: list[str]) -> Condition:
    """By the place that is furthest over its own limits."""
    held = [
        (p, v, limits_at(machine, p.point)) for p in places if (v := p.velocity_rms) is not None
    ]
    unscaled = [p for p in places if p.rms and p.velocity_rms is None and p.vibrates]
    if unscaled and (machine or held):
        where = f" at {', '.join(each.name for each in unscaled)}" if held else ""
        hints = [
            *hints,
            f"The limits were not checked{where}. Give the recording's unit, such as g or mm/s.",
        ]
    if not held:
        return Condition(hints=hints, places=list(places))
    place, velocity, limits = max(
        held, key=lambda each: (each[2].iso_zone(each[1]), each[1] / each[2].boundaries[1])
    )
    return Condition(
        velocity,
        limits.alarm,
        limits.trip,
        zone_of(velocity, limits.alarm, limits.trip),
        hints=hints,
        iso_zone=limits.iso_zone(velocity),
        limits_from=limits.source,
        point=place.point,
        direction=place.direction,
        places=list(places),
    )
