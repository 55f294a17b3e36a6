"""Changing a machine's facts: by a table's row, or by hand."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from casebase.bearing.catalogue import Catalogue
from casebase.bearing.designation import parse_designation
from casebase.bearing.estimate import estimated_orders
from casebase.machine_facts import group_of
from casebase.names import BEARING_ORDERS, GEOMETRY, is_order
from cbr.plant.completion import orders_beside
from cbr.plant.facts import BELT, COUNTS, LIMITS, Facts, check, check_limits, derived
from cbr.plant.machine import Machine

TYPE = "machine_type"
# Newly given parts replace the orders that were stated for the old ones.
_REPLACES = {
    **dict.fromkeys(GEOMETRY[:3], BEARING_ORDERS),
    **dict.fromkeys(BELT, ("order_belt",)),
    **{part: (order,) for part, order in COUNTS.items()},
}


def updated(before: Facts, cells: Mapping[str, Any]) -> Facts:
    """A cell of None clears its fact."""
    stale = {order: None for part in _REPLACES if cells.get(part) for order in _REPLACES[part]}
    parts = [parse_designation(each["bearing"]) for each in (before, cells) if each.get("bearing")]
    if len({part.number for part in parts}) > 1:
        stale |= dict.fromkeys((*BEARING_ORDERS, *GEOMETRY))
    facts = {k: value for k, value in {**before, **stale, **cells}.items() if value is not None}
    check(facts)
    return facts


def checked(machine: Machine) -> Machine:
    for point in (None, *machine.points):
        check_limits(machine.at(point))
    return machine


def shown(machine: Machine, point: str | None) -> dict[str, Any]:
    """What a form holds. What all the points state alike is the machine's to its user."""
    if point is not None:
        return dict(machine.points.get(point, {}))
    facts = dict(machine.facts)
    first = next(iter(machine.points.values()), {})
    for fact in sorted(first, key=lambda fact: fact != "rpm"):  # the shaft decides on its tones
        group = _group(fact)
        if fact != "side" and not fact.startswith("meta:") and facts.keys().isdisjoint(group):
            lifted = facts | _part(first, group)
            if all(repeats(own, lifted, fact) for own in machine.points.values()):
                facts = lifted
    return facts | ({TYPE: machine.machine_type} if machine.machine_type else {})


def edited(
    machine: Machine,
    point: str | None,
    edits: Mapping[str, Any],
    catalogue: Catalogue,
    everywhere: bool = False,
) -> Machine:
    """Points that only repeat the machine's fact follow it; with `everywhere`, all of them do."""
    cells = dict(edits)
    machine = replace(machine, machine_type=cells.pop(TYPE, machine.machine_type))
    before = shown(machine, point)
    cells = _outdated_by_part_number(before, cells, catalogue) | cells
    if point is not None:
        return checked(replace(machine, points={**machine.points, point: updated(before, cells)}))
    facts, points = dict(machine.facts), dict(machine.points)
    for fact in cells:
        facts |= _part(before, group := _group(fact))
        for name, own in machine.points.items():
            if everywhere or repeats(own, before, fact):
                points[name] = {k: v for k, v in points[name].items() if k not in group}
    return checked(replace(machine, facts=updated(facts, cells), points=points))


def overriding(machine: Machine, fact: str) -> dict[str, Any]:
    """The points at which the machine's fact does not hold, with the value that they state."""
    whole, group = shown(machine, None), _group(fact)
    return {
        name: own.get(fact)
        for name, own in machine.points.items()
        if _part(own, group) and not repeats(own, whole, fact)
    }


def _group(fact: str) -> tuple[str, ...]:
    """A point may state one limit, and take the other from its machine."""
    return (fact,) if fact in LIMITS else group_of(fact)


def _part(facts: Facts, group: tuple[str, ...]) -> dict[str, Any]:
    return {name: facts[name] for name in group if name in facts}


def repeats(own: Facts, whole: Facts, fact: str) -> bool:
    """On another shaft, the same count or order is another tone."""
    of_shaft = fact in (*COUNTS, *BELT, "poles") or (is_order(fact) and fact not in BEARING_ORDERS)
    if of_shaft and own.get("rpm", whole.get("rpm")) != whole.get("rpm"):
        return False
    return _part(own, _group(fact)) == _part(whole, _group(fact))


def _outdated_by_part_number(
    before: Facts, cells: Mapping[str, Any], catalogue: Catalogue
) -> dict[str, None]:
    """Stated orders win over a part number, so they stay only if they can be that part's."""
    if not (part := cells.get("bearing")) or before.get("bearing"):
        return {}
    stated = {k: v for k, v in derived(before).items() if k in ("bpfo", "bpfi")}
    known = catalogue.look_up(part).orders
    candidates = [known] if known else estimated_orders(part)
    fits = not candidates or any(orders_beside(stated, each) for each in candidates)
    return {} if fits else dict.fromkeys((*BEARING_ORDERS, *GEOMETRY))
