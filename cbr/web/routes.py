"""An uploaded route: diagnosed in the background, and held for its report."""

import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal

from casebase.model import Attachment
from casebase.tables import TableOptions
from cbr.engine import route_text as text
from cbr.engine.base import Base
from cbr.engine.past import Past
from cbr.engine.route import diagnose_readings
from cbr.engine.route_inspections import folder_readings, table_readings
from cbr.engine.route_visits import Route
from cbr.engine.storing import case_table
from cbr.plant.route_folder import RouteFolder
from cbr.plots.route_lines import Line, lines_of, title_of
from cbr.progress import Item
from cbr.web.jobs import Job
from cbr.web.phrasing import for_the_web
from cbr.web.pictures import drawing
from cbr.web.uploads import Uploads

Format = Literal["html", "xlsx"]


@dataclass(frozen=True)
class RouteLine:
    """A machine of a route. `change` is against the visit `since`."""

    priority: str
    machine: str | None
    readings: list[str]
    date: str | None
    velocity_rms: float | None
    place: str | None
    iso_zone: str | None
    findings: str
    change: str | None
    since: str | None
    actions: list[str]
    details: list[str]
    query_id: str | None
    life_left: str | None


@dataclass(frozen=True)
class RouteReport:
    """`machines` are the worst first. `problems` name the files and rows that were left out."""

    title: str
    kept: bool
    readings: int
    counts: dict[str, int]
    machines: list[RouteLine]
    problems: list[str]
    assumptions: list[str]
    warnings: list[str]
    id: str = ""


@dataclass(frozen=True)
class Diagnosed:
    route: Route
    lines: list[Line]
    report: RouteReport


@dataclass
class UploadedRoute:
    """The paths under which the files were sent say what each is, and lead nowhere."""

    files: Uploads
    fields: Mapping[str, object]
    table: Attachment | None
    mapping: Mapping[str, str]
    ignore: tuple[str, ...]
    options: TableOptions
    keep: bool
    job: Job[Diagnosed] | None = None
    _written: dict[Format, bytes] = field(default_factory=dict)
    _writing: threading.Lock = field(default_factory=threading.Lock)

    def run(self, base: Base) -> Diagnosed:
        self.files.begin_table()
        if self.table:
            how = self.mapping, self.ignore, self.options
            table = case_table(base, self.table, self.files.attach, *how, solved=False)
            readings, hints = table_readings(table, self.table, self.options), table.hints
        else:
            readings, hints = folder_readings(base, folder_of(self.files), self.fields), []
        route = diagnose_readings(base, readings, hints, self.keep)
        past = Past(base)
        lines = lines_of(base, past, route)
        report = RouteReport(
            *(title_of(route), self.keep, route.readings, route.machines_by_priority()),
            machines=[_line(each, route) for each in lines],
            problems=_worded(route.problems + past.warnings),
            assumptions=_worded(text.assumptions(route)),
            warnings=_worded(text.warnings(route)),
        )
        return Diagnosed(route, lines, report)

    def result(self) -> Diagnosed:
        """Waits for it."""
        assert self.job
        return self.job.future.result()

    def written(self, base: Base, format: Format) -> bytes:
        """Once: the plots of a long route take minutes."""
        with self._writing:
            if format not in self._written:
                self._written[format] = _write(base, self.result(), format)
            return self._written[format]


def folder_of(files: Uploads) -> RouteFolder:
    """A browser begins each path with the name of the folder that was picked."""
    paths = files.paths()
    tops = {each.parts[0] if each.parent.parts else "" for each in paths}
    return RouteFolder.of(PurePosixPath(tops.pop() if len(tops) == 1 else ""), paths, files.attach)


def _write(base: Base, done: Diagnosed, format: Format) -> bytes:
    if format == "xlsx":
        from cbr.plots.route_workbook import route_workbook

        return route_workbook(done.route, done.lines)
    with drawing:
        from cbr.plots.route_pages import route_html

        page = route_html(replace(base, progress=_in_turns), Past(base), done.route, done.lines)
    return page.encode(errors="replace")


def _in_turns(items: Iterable[Item], label: str, total: int | None) -> Iterable[Item]:
    """Between two machines' pages, whoever waits for a plot gets it."""
    for item in items:
        drawing.release()
        time.sleep(0.001)
        drawing.acquire()
        yield item


def _line(line: Line, route: Route) -> RouteLine:
    visit, healthy = line.visit, route.healthy
    return RouteLine(
        *(visit.priority, visit.evidence.machine, visit.readings, visit.day or None),
        *(text.velocity(visit), text.worst_place(visit), text.zone(visit)),
        findings=text.findings(visit, healthy),
        change=str(line.change) if visit.answer else None,
        since=line.change.since,
        actions=text.actions(visit, healthy),
        details=_worded(text.details(visit)),
        query_id=visit.query_id,
        life_left=text.life_left(visit),
    )


def _worded(messages: list[str]) -> list[str]:
    return list(map(for_the_web, messages))
