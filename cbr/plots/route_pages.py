"""The route's report as a page: the list of machines, then one sheet for each that needs it."""

import re

from cbr import wording
from cbr.answer import FoundFault, SimilarCase
from cbr.engine import route_text as text
from cbr.engine.base import Base
from cbr.engine.past import Past
from cbr.engine.route_visits import Route
from cbr.plots.report import Bullets, Gallery, Link, Part, ReportTable, Section, render_report
from cbr.plots.route_lines import Line, cells, title_of
from cbr.plots.route_pictures import pictures_of

CASES_SHOWN = 3
# Inches of a printed page: below its headings, for a finding's row, and for a letter of prose.
PAGE_HEIGHT, FINDING_HEIGHT, LETTER_HEIGHT = 9.5, 0.5, 0.0014
ZONES = (
    "Velocity is RMS over 10–1000 Hz, at the place that is nearest its limit. Zone A is as new,"
    " B acceptable, C over the alarm limit and D over the trip limit."
)
STYLES = {"Priority": "strong", "Date": "short", "mm/s": "number", "At": "short"}


def route_html(base: Base, past: Past, route: Route, lines: list[Line]) -> str:
    needy = [line for line in lines if line.visit.priority in text.NEED_ATTENTION]
    pages = {
        line.visit.name: _page(past, route, line, f"machine-{number}")
        for number, line in enumerate(base.progress(needy, "Drawing", len(needy)), 1)
    }
    notes = {
        "Could not be read": route.problems + past.warnings,
        "Assumed, or not checked": text.assumptions(route),
        "Warnings": text.warnings(route),
    }
    sections = [
        Section("Machines, worst first", _overview(route, lines, pages)),
        *(Section(heading, [Bullets(found)]) for heading, found in notes.items() if found),
        *pages.values(),
    ]
    summary = f"Machines: {text.counts(route) or 'none'}. Readings: {route.readings}"
    summary += f", of which {len(route.problems)} could not be read." if route.problems else "."
    return render_report(title_of(route), summary, sections)


def _overview(route: Route, lines: list[Line], pages: dict[str, Section]) -> list[Part]:
    """A date that all machines share is given once."""
    days = {line.visit.day for line in lines}
    since = {line.change.since for line in lines} - {None}
    shared = f" Changes are since {since.pop()}." if len(since) == 1 else ""
    header = ["Priority", "Machine", *["Date"] * (len(days) > 1), "mm/s", "At", "Zone"]
    lives = ["Life left"] * any(text.life_left(line.visit) for line in lines)
    header += ["Findings", "Change", *lives, "Action", "Query"]
    rows = []
    for line in lines:
        found, page = cells(line, route), pages.get(line.visit.name)
        level, day = text.velocity(line.visit), line.change.since
        found |= {
            "Machine": Link(line.visit.name, page.anchor or "") if page else line.visit.name,
            "mm/s": None if level is None else f"{level:.1f}",
            "At": found["Point"],
            "Findings": found["Finding"],
            "Change": found["Change"]
            and _unbroken(str(line.change)) + f" since {day}" * bool(since and day),
        }
        rows.append([found[name] for name in header])
    short = all(len(line.visit.name) <= 16 for line in lines)
    styles = STYLES | {"Machine": "short" * short}
    return [ReportTable(header, rows, len(header), styles), ZONES + shared]


def _page(past: Past, route: Route, line: Line, anchor: str) -> Section:
    visit, change = line.visit, line.change
    faults = text.faults_of(visit, route.healthy)
    facts = [visit.evidence.machine_type, visit.day, visit.query_id]
    zone = text.zone(visit)
    heading = f"{visit.name}: {visit.priority}" + (f", zone {zone}" if zone else "")
    if known := ", ".join(filter(None, facts)):
        heading += f" ({known})"
    parts: list[Part] = []
    if faults:
        header = ["Finding", "Point", "Stage", "Confidence", "Action", "Cases behind it"]
        sure = bool(visit.answer and visit.answer.status == "match")
        rows = [_finding(each, sure, visit.evidence.point) for each in faults]
        parts.append(ReportTable(header, rows, len(header), {"Finding": "strong"}))
    else:
        found = text.findings(visit, route.healthy)
        parts.append(" ".join([f"Finding: {found}.", *text.actions(visit, route.healthy)]))
    since = [f"Since {change.since}: {change}."] if change.since else []
    parts.append(why := " ".join([*since, *text.details(visit), *visit.unread]))
    room = PAGE_HEIGHT - FINDING_HEIGHT * len(faults) - LETTER_HEIGHT * len(why)
    return Section(heading, [*parts, Gallery(pictures_of(past, line, faults, room))], anchor)


def _finding(fault: FoundFault, sure: bool, only_point: str | None) -> list[object]:
    heard = f" (also heard at {', '.join(fault.heard_at)})" if fault.heard_at else ""
    return [
        fault.diagnosis if sure else f"possibly {fault.diagnosis}",
        fault.point + heard if fault.point else only_point,
        fault.stage,
        wording.percent(fault.confidence),
        text.action_on(fault, True),
        _cases(fault.cases[:CASES_SHOWN]) or None,
    ]


def _cases(cases: list[SimilarCase]) -> str:
    simulated = ", ".join(str(each.id) for each in cases if each.simulated)
    found = [_case(each) for each in cases if not each.simulated]
    return "; ".join([*found, *[f"{simulated} (simulated)"] * bool(simulated)])


def _case(case: SimilarCase) -> str:
    whose = ", ".join(filter(None, [case.machine, case.date and case.date[:10]]))
    return f"{case.id} ({whose})" if whose else str(case.id)


def _unbroken(change: str) -> str:
    """So that a narrow column breaks between its parts, not within them."""
    return re.sub(r" (?=→|mm/s)|(?<=→) |(?<=zone) ", "\N{NO-BREAK SPACE}", change)
