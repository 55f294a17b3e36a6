"""A reading against its machine's limits and its own healthy past."""

from dataclasses import replace

from cbr.condition import Condition, zone_of
from cbr.features.extract import Query
from cbr.library import Library
from cbr.plant.register import Register


def against_its_machine(
    query: Query, library: Library, register: Register
) -> tuple[Query, Condition | None]:
    """The query with the doubts that its healthy readings raise or settle, and its condition."""
    if query.recording is None:
        return query, None
    from cbr.plant.baseline import Baseline, Levels

    evidence, levels = query.evidence, Levels.of(query.recording.part(query.stretch.samples))
    machine = register.find(evidence.machine)
    known = machine.at(evidence.point) if machine else {}
    alarm, trip = known.get("alarm"), known.get("trip")
    hints = register.hints(evidence)
    if (
        (alarm or trip)
        and levels.velocity is None
        and query.recording.quantity in (None, "vibration")
    ):
        hints.append("The limits were not checked. Give the recording's unit, such as g or mm/s.")
    baseline = Baseline.of(query, library, register)
    condition = Condition(
        levels.velocity,
        alarm,
        trip,
        zone_of(levels.velocity, alarm, trip),
        len(baseline.rows),
        baseline.other_speed,
        baseline.rises(query, levels),
        hints,
    )
    query = replace(query, doubts=baseline.doubts(query, levels))
    return query, condition if condition.sentences() else None
