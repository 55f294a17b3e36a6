"""What every form of the route's report says of a machine."""

from dataclasses import dataclass

from cbr.engine import route_text as text
from cbr.engine.base import Base
from cbr.engine.change import Change, change_of, records_until
from cbr.engine.past import Past, Record
from cbr.engine.route_visits import Route, Visit
from cbr.engine.trend import order_of
from cbr.features.place import Place
from cbr.plant.register import Machine

COLUMNS = (
    *("Priority", "Machine", "Point", "Date", "mm/s", "Finding", "Query", "Reading", "Details"),
    *("Zone", "Last visit", "Change", "Action", "Life left"),
)


@dataclass(frozen=True)
class Line:
    visit: Visit
    machine: Machine
    change: Change
    records: list[Record]  # only of a machine that needs attention

    @property
    def places(self) -> list[Place]:
        return sorted(self.visit.places, key=lambda each: order_of(self.machine, each))


def lines_of(base: Base, past: Past, route: Route) -> list[Line]:
    lines = []
    for visit in base.progress(route.machines, "Comparing", len(route.machines)):
        machine = past.register.find(visit.evidence.machine) or Machine(visit.name)
        records = records_until(past, route, visit)
        change = change_of(route, visit, machine, records)
        lines.append(
            Line(visit, machine, change, records * (visit.priority in text.NEED_ATTENTION))
        )
    return lines


def cells(line: Line, route: Route) -> dict[str, object]:
    """By column."""
    visit = line.visit
    row = (
        *(visit.priority, visit.name, text.worst_place(visit), visit.day or None),
        *(text.velocity(visit), text.findings(visit, route.healthy), visit.query_id),
        *("; ".join(visit.readings), " ".join([*text.details(visit), *visit.unread])),
        *(text.zone(visit), line.change.since, str(line.change) if visit.answer else None),
        " ".join(text.actions(visit, route.healthy)) or None,
        text.life_left(visit),
    )
    return dict(zip(COLUMNS, row, strict=True))


def title_of(route: Route) -> str:
    days = sorted({each.day for each in route.machines} - {""})
    return ", ".join(filter(None, ["Route report", " to ".join(days[:1] + days[1:][-1:])]))
