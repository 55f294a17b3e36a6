"""The report of a route: a page to print, a workbook, or a plain table."""

from pathlib import Path

from casebase.errors import InputError
from casebase.model import Attachment
from casebase.tables import write_csv
from cbr.engine.base import Base
from cbr.engine.past import Past
from cbr.engine.route_visits import Route
from cbr.plots.route_lines import COLUMNS, cells, lines_of


def write_route_report(base: Base, route: Route, path: str | Path) -> None:
    """One line per machine, worst first, with findings, zone, change since last time and action.

    Parameters
    ----------
    base
        The one that diagnosed the route.
    route
        From `diagnose_route`.
    path
        An .html file also has a page of plots for each machine that needs attention, and an
        .xlsx file every point's levels. A .csv file has the lines alone.
    """
    path = Path(path)
    check_report(base, route.source, path)
    if _is_a_reading(route, path):
        raise InputError(f"{path} is one of the readings. Give the report another name.")
    past = Past(base)
    lines = lines_of(base, past, route)
    if path.suffix.lower() == ".csv":
        write_csv(path, COLUMNS, ([*cells(line, route).values()] for line in lines))
    elif path.suffix.lower() == ".xlsx":
        from cbr.plots.route_workbook import route_workbook

        path.write_bytes(route_workbook(route, lines))
    else:
        from cbr.plots.route_pages import route_html

        path.write_bytes(route_html(base, past, route, lines).encode(errors="replace"))


def check_report(base: Base, source: Path | None, path: Path) -> None:
    """Before the long work, and so that the report replaces nothing that matters."""
    ending = path.suffix.lower()
    if ending not in (".html", ".xlsx", ".csv") or path.is_dir():
        raise InputError(f"{path}: the report is an .html, .xlsx or .csv file.")
    if not path.resolve().parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")
    if path.exists() and path.samefile(base.path):
        raise InputError(f"{path} is the case base. Give the report another name.")
    # The next run would take a table in the folder for a reading.
    if source and ending != ".html" and path.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{path} would lie among the readings, or replace them. Put it elsewhere.")


def _is_a_reading(route: Route, path: Path) -> bool:
    """A table may name files anywhere."""
    if not path.exists():
        return False
    there = Attachment.from_path(path)
    return any(there in visit.files for visit in route.visits)
