"""The route's report as a workbook: the machines, every point's levels, and the notes."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date

import xlsxwriter

from cbr.engine import route_text as text
from cbr.engine.route_visits import Route
from cbr.plant.zones import limits_at
from cbr.plots.route_lines import Line, cells, title_of

Row = Mapping[str, object]
MACHINE_COLUMNS = (
    *("Priority", "Machine", "Date", "mm/s", "Point", "Zone", "Finding", "Last visit"),
    *("mm/s then", "Change", "Action", "Query", "Life left"),
)
WIDEST, WIDEST_NOTE, LINE_POINTS, A4 = 38, 120, 15, 9
FILLS = {"trip": "#f4b6b2", "D": "#f4b6b2", "alarm": "#fbdcb4", "C": "#fbdcb4", "fault": "#fdf0c2"}


def route_workbook(route: Route, lines: list[Line]) -> bytes:
    notes = {
        "Could not be read": route.problems,
        "Assumed": text.assumptions(route),
        "Warning": text.warnings(route),
    }
    sheets: dict[str, list[Row]] = {
        "Machines": [_machine(line, route) for line in lines],
        "Levels": [row for line in lines for row in _levels(line)],
        "Notes": [{"Kind": kind, "Note": note} for kind, its in notes.items() for note in its],
    }
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": title_of(route)})
        for name, rows in sheets.items():
            if rows:
                _add_sheet(book, name, rows, title_of(route))
    return file.getvalue()


def _machine(line: Line, route: Route) -> Row:
    found = cells(line, route) | {"mm/s then": line.change.before}
    found |= {"Date": _day(line.visit.day), "Last visit": _day(line.change.since)}
    return {name: found[name] for name in MACHINE_COLUMNS}


def _levels(line: Line) -> list[Row]:
    rows: list[Row] = []
    for place in line.places:
        limits, velocity = limits_at(line.machine, place.point), place.velocity_rms
        row = {"Machine": line.visit.name, "Date": _day(line.visit.day), "Point": place.point}
        row |= {"Direction": place.direction}
        numbers = {"rpm": place.rpm and round(place.rpm), "mm/s": velocity}
        zone = None if velocity is None else limits.iso_zone(velocity)
        judged = {"Zone": zone, "Alarm": limits.alarm, "Trip": limits.trip}
        tones = {f"{k} ({place.tone_unit or 'as recorded'})": v for k, v in place.tones.items()}
        lines = {f"{part} (dB)": height for part, height in place.fault_lines.items()}
        rows.append(
            {**row, **numbers, **judged, "RMS": place.rms, "Unit": place.unit, **tones, **lines}
        )
    return rows


def _day(day: str | None) -> date | None:
    return date.fromisoformat(day) if day else None


def _add_sheet(book: xlsxwriter.Workbook, name: str, rows: Sequence[Row], title: str) -> None:
    sheet = book.add_worksheet(name)
    header = list(dict.fromkeys(column for row in rows for column in row))
    widest = WIDEST_NOTE if name == "Notes" else WIDEST
    widths = [
        min(max(min(len(column), 10) + 4, *(_letters(row.get(column)) + 2 for row in rows)), widest)
        for column in header
    ]
    heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 2, "valign": "top"})
    for at, (column, width) in enumerate(zip(header, widths, strict=True)):
        sheet.set_column(at, at, width)
        sheet.write_string(0, at, column, heading)
    for number, row in enumerate(rows, 1):
        for at, column in enumerate(header):
            value = row.get(column)
            look = {"valign": "top", "text_wrap": True, "bottom": 4, "num_format": _format(value)}
            if column in ("Priority", "Zone") and value in FILLS:
                look |= {"bold": True, "bg_color": FILLS[str(value)]}
            # Written by its type alone, users' text would turn into formulas and links.
            if isinstance(value, str):
                sheet.write_string(number, at, _encodable(value), book.add_format(look))
            else:
                sheet.write(number, at, value, book.add_format(look))
        depth = max(_letters(row.get(c)) / (0.9 * w) for c, w in zip(header, widths, strict=True))
        sheet.set_row(number, LINE_POINTS * max(math.ceil(depth - 0.1), 1))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(header) - 1)
    sheet.set_paper(A4)
    sheet.set_landscape()
    sheet.set_margins(0.4, 0.4, 0.7, 0.6)
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_header(f"&L{title}&R&A")
    sheet.set_footer("&R&P / &N")


def _letters(value: object) -> int:
    return 6 if isinstance(value, float) else len(str(value or ""))


def _format(value: object) -> str:
    if isinstance(value, date):
        return "yyyy-mm-dd"
    if isinstance(value, float):
        return "0.00" if not 0 < abs(value) < 0.01 else "0.0E+00"
    return "@" if isinstance(value, str) else "General"


def _encodable(value: str) -> str:
    """A file's name may hold bytes that are not text."""
    return re.sub("[\ud800-\udfff]", "?", value)
