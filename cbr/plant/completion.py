"""Filling in, for each signal, the point, speed and forcing orders that hold where it was taken."""

import math
from dataclasses import replace

from casebase.bearing.catalogue import Catalogue
from casebase.bearing.designation import parse_designation
from casebase.model import SIGNALS, Evidence, Observation
from casebase.names import BEARING_ORDERS, is_order
from casebase.point_names import at_a_point
from cbr.plant.machine import Machine

SAME_BEARING = 0.03  # makers' orders differ by less, and another number of balls by more


def with_places(evidence: Evidence, machine: Machine) -> Evidence:
    """With the points in the register's spelling, and the directions that their names hold."""
    point = evidence.point
    if any(at_a_point(each) and not each.point for each in evidence.observations):
        point = machine.point_named(point)
    shared = machine.place(point)[0] if point else None

    def placed(each: Observation) -> Observation:
        name, direction = machine.place(each.point or point, each.direction)
        return replace(
            each, point=name if each.point or name != shared else None, direction=direction
        )

    observations = [placed(each) if at_a_point(each) else each for each in evidence.observations]
    return replace(evidence, point=shared, observations=tuple(observations))


def with_speeds(evidence: Evidence, machine: Machine) -> Evidence:
    """The shafts keep their registered ratios, whatever speed is given for one of them."""
    signals = evidence.signals
    known = [machine.at(each.point or evidence.point) for each in signals]
    main = _main_shaft(evidence, machine, known)
    rpm, usual = evidence.rpm, main.get("rpm")
    if usual and not rpm:
        given = zip(signals, known, strict=True)
        rpm = next((usual * s.rpm / k["rpm"] for s, k in given if s.rpm and "rpm" in k), usual)

    def timed(each: Observation) -> Observation:
        own = machine.at(each.point or evidence.point).get("rpm")
        if each.kind not in SIGNALS or each.rpm or not (own and rpm and usual) or own == usual:
            return each
        return replace(each, rpm=round(own * rpm / usual, 6))

    stated = evidence.rpm or any(each.rpm for each in signals)
    return replace(
        evidence,
        observations=tuple(map(timed, evidence.observations)),
        rpm=rpm,
        rpm_is_registered=evidence.rpm_is_registered or not stated,
        line_frequency=evidence.line_frequency or main.get("line_frequency"),
        poles=evidence.poles or int(main.get("poles", 0)) or None,
    )


def _main_shaft(
    evidence: Evidence, machine: Machine, measured: list[dict[str, float]]
) -> dict[str, float]:
    """The facts of the shaft that the evidence's own speed refers to."""
    if evidence.point and "rpm" in (own := machine.at(evidence.point)):
        return own
    shafts = [machine.at(None), *map(machine.at, machine.points)]
    first = next((each for each in shafts if "rpm" in each), measured[0])
    speeds = {each.get("rpm") for each in measured}
    if len(speeds) > 1:
        return first
    if None in speeds or not evidence.rpm:
        return measured[0]
    # All was measured on one shaft. The speed is that shaft's or the motor's, whichever it is near.
    given = evidence.rpm
    return min(measured[0], first, key=lambda shaft: abs(math.log(shaft["rpm"] / given)))


def with_orders(evidence: Evidence, machine: Machine | None, catalogue: Catalogue) -> Evidence:
    """They go on the evidence if it is of one point, and else on each signal."""
    found = {
        at: _lacking(each, evidence, machine, catalogue)
        for at, each in enumerate(evidence.observations)
        if each.kind in SIGNALS
    }
    first = next(iter(found.values()))[1]
    one_point = len({each.point or evidence.point for each in evidence.signals}) == 1
    shared = one_point and all(orders == first for _, orders in found.values())
    observations = list(evidence.observations)
    for at, (bearing, orders) in found.items():
        own = observations[at].orders
        observations[at] = replace(
            observations[at], bearing=bearing, orders=own if shared else orders | own
        )
    orders = first | evidence.orders if shared else evidence.orders
    return replace(evidence, observations=tuple(observations), orders=orders)


def _lacking(
    signal: Observation, evidence: Evidence, machine: Machine | None, catalogue: Catalogue
) -> tuple[str | None, dict[str, float]]:
    """The signal's bearing, and the orders that it was not given."""
    point, given = signal.point or evidence.point, evidence.orders | signal.orders
    known = {k: v for k, v in machine.at(point).items() if is_order(k)} if machine else {}
    registered = machine.word_at(point, "bearing") if machine else None
    bearing = signal.bearing or registered
    if bearing and not (registered and parse_designation(bearing) == parse_designation(registered)):
        known = {k: v for k, v in known.items() if k not in BEARING_ORDERS}
    if bearing:
        known = orders_beside(known | given, catalogue.look_up(bearing).orders) | known
    return bearing, {k: v for k, v in known.items() if k not in given}


def orders_beside(stated: dict[str, float], of_part: dict[str, float]) -> dict[str, float]:
    """A part's orders, unless the `stated` ones are those of another bearing."""
    both = stated.keys() & of_part.keys()
    agree = all(math.isclose(stated[k], of_part[k], rel_tol=SAME_BEARING) for k in both)
    return of_part if agree else {}
