"""The health report, the cases behind its findings, and removing duplicates."""

from itertools import groupby
from typing import Any, get_args

from fastapi import APIRouter, Request, Response

from casebase.errors import InputError
from cbr.engine.base import Base
from cbr.engine.duplicates import plan_removal, remove_duplicates
from cbr.engine.editing import stored_case
from cbr.engine.health_cases import Kind, flagged_cases
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.given import Submitted, texts_of
from cbr.web.rendering import go, render
from cbr.web.site import Site, TheSite

router = APIRouter(prefix="/maintain")
FIRST_CASES = 12  # of each kind of finding, on the report itself


@router.get("")
def show_health(request: Request, site: TheSite, base: Viewer) -> Response:
    state = _last_report(site, base)
    kinds = get_args(Kind) if state["health"] else ()
    flagged = {kind: flagged_cases(base, state["health"], kind, 1, FIRST_CASES) for kind in kinds}
    return render(request, "health.html", flagged=flagged, **state)


@router.post("/health")
def check_again(
    request: Request, site: TheSite, base: Viewer, duplicates: bool = False
) -> Response:
    site.reports.health(base)
    return go(request, "/maintain/duplicates" if duplicates else "/maintain")


@router.get("/health/{kind}")
def show_flagged(
    request: Request, site: TheSite, base: Viewer, kind: Kind, page: PageNumber = 1
) -> Response:
    state = _last_report(site, base)
    found = state["health"] and flagged_cases(base, state["health"], kind, page, PER_PAGE)
    pages = -(-found.total // PER_PAGE) if found else 0
    values = {"kind": kind, "found": found, "page": page, "pages": pages}
    return render(request, "health_cases.html", **values, **state)


@router.get("/duplicates")
def show_duplicates(
    request: Request, site: TheSite, base: Viewer, page: PageNumber = 1
) -> Response:
    state = _last_report(site, base)
    plan = plan_removal(base, state["health"].duplicates if state["health"] else (), state["as_of"])
    copies = [(each.keep, copy) for each in plan.sets for copy in each.copies]
    shown = groupby(copies[(page - 1) * PER_PAGE : page * PER_PAGE], key=lambda pair: pair[0])
    sets = [
        (stored_case(base, keep), [(stored_case(base, copy.id), copy) for _, copy in its])
        for keep, its in shown
    ]
    values = {"plan": plan, "sets": sets, "copies": len(copies), "page": page}
    return render(request, "duplicates.html", pages=-(-len(copies) // PER_PAGE), **values, **state)


@router.post("/duplicates")
def remove_copies(
    request: Request,
    site: TheSite,
    base: Maintainer,
    form: Submitted,
    seen: str,
    plain: bool = False,
) -> Response:
    """Either all the `plain` copies, or the ticked ones."""
    ticked = [int(each) for each in texts_of(form, "case") if each.isdecimal() and len(each) < 19]

    def remove() -> None:
        report = site.reports.last_health(base)
        found = report.job.future.result().duplicates
        if not remove_duplicates(base, found, report.as_of, seen, None if plain else ticked):
            raise InputError("Tick the copies to remove.")

    then = "/maintain/history?done=removed"
    return go(request, site.once(base, (seen, plain, ticked), remove, then))


def _last_report(site: Site, base: Base) -> dict[str, Any]:
    report = site.reports.last_health(base)
    return {
        "job": report.job,
        "failure": report.job.is_ready() and report.job.future.exception(),
        "health": report.result,
        "as_of": report.as_of,
        "is_current": report.is_current(base),
    }
