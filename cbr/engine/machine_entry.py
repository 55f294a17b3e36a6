"""What the register holds at each point of a machine, and where each value comes from."""

from dataclasses import dataclass
from typing import Literal

from casebase.bearing.catalogue import ESTIMATE, Catalogue
from casebase.bearing.estimate import estimated_orders
from casebase.machine_facts import group_of
from casebase.machine_names import point_key
from casebase.model import name_key
from casebase.names import BEARING_ORDERS
from casebase.store.documents import BEARINGS, documents
from casebase.store.renames import machine_names
from cbr.engine.base import Base
from cbr.engine.machine_renaming import points_of
from cbr.engine.machines import Known
from cbr.plant.completion import orders_beside
from cbr.plant.facts import LIMITS, Facts, derived
from cbr.plant.machine import Machine, side_of
from cbr.plant.zones import Limits, limits_at

Origin = Literal["point", "machine", "worked out", "bearing", "estimate", "name", "standard"]


@dataclass(frozen=True)
class Held:
    fact: str
    value: float | str
    origin: Origin


@dataclass(frozen=True)
class PartOrders:
    """What a part number gives. An estimate has several `candidates`, the likeliest first."""

    part: str
    origin: str
    source: str
    candidates: list[dict[str, float]]
    caution: str | None


@dataclass(frozen=True)
class AtPoint:
    """Without a `point`, for a machine that has none registered."""

    point: str | None
    facts: list[Held]
    limits: Limits
    bearing: PartOrders | None


@dataclass(frozen=True)
class RegisterEntry:
    """`other_points` are those that only its history names."""

    points: list[AtPoint]
    other_points: list[str]
    former_names: list[str]
    former_points: dict[str, str]


def entry_of(base: Base, known: Known) -> RegisterEntry:
    machine, names, catalogue = known.machine, machine_names(base.store), catalogue_of(base)
    points: list[str | None] = [*machine.points] or [None]
    former_points = names.points_of(machine.name).items()
    return RegisterEntry(
        [_at_point(machine, point, catalogue) for point in points],
        [point for point in points_of(base, known) if point not in machine.points],
        [old for old, new in names.former.items() if name_key(new) == name_key(machine.name)],
        {old: new for old, new in former_points if point_key(old) != point_key(new)},
    )


def catalogue_of(base: Base) -> Catalogue:
    return Catalogue(documents(base.store, BEARINGS))


def part_orders(catalogue: Catalogue, part: str) -> PartOrders:
    found = catalogue.look_up(part)
    candidates = estimated_orders(part) if found.origin == ESTIMATE else [found.orders]
    return PartOrders(part, found.origin, found.source, [*filter(None, candidates)], found.caution)


def _at_point(machine: Machine, point: str | None, catalogue: Catalogue) -> AtPoint:
    own, known = machine.own_facts(point) or {}, machine.at(point)
    limits, part = limits_at(machine, point), machine.word_at(point, "bearing")
    bearing = part_orders(catalogue, part) if part else None
    inherited = {
        fact: value
        for fact, value in machine.facts.items()
        if fact in known or (fact != "poles" and own.keys().isdisjoint(group_of(fact)))
    }
    held = {
        fact: Held(fact, value, _origin(fact, value, own, machine.facts))
        for fact, value in {**inherited, **own, **known}.items()
    }
    if bearing and bearing.candidates and not (bearing.origin == ESTIMATE and "bpfo" in known):
        origin: Origin = "estimate" if bearing.origin == ESTIMATE else "bearing"
        for order, value in orders_beside(known, bearing.candidates[0]).items():
            held.setdefault(order, Held(order, value, origin))
    for limit, value in zip(LIMITS, limits.boundaries[1:], strict=True):
        held.setdefault(limit, Held(limit, value, "standard"))
    if side := side_of(machine, point):
        held.setdefault("side", Held("side", side, "name"))
    first = ["rpm", *LIMITS, "bearing", *BEARING_ORDERS]
    ordered = [held.pop(fact) for fact in first if fact in held] + list(held.values())
    return AtPoint(point, ordered, limits, bearing)


def _origin(fact: str, value: object, own: Facts, whole: Facts) -> Origin:
    if fact in own:
        return "point"
    return "machine" if whole.get(fact) == value and fact not in derived(own) else "worked out"
