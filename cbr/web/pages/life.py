"""How long each machine has left, and importing the readings that this rests on."""

from fastapi import APIRouter, Request, Response

from casebase.errors import InputError
from cbr.engine.remaining_life import remaining_lives
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.given import Submitted
from cbr.web.rendering import render
from cbr.web.site import TheSite
from cbr.web.table_forms import import_readings_of

router = APIRouter(prefix="/life")


@router.get("")
def list_lives(
    request: Request, base: Viewer, until: Search = "", longer: Search = "", page: PageNumber = 1
) -> Response:
    try:
        found, problem = remaining_lives(base, None, longer.strip() or until or None), None
    except InputError as error:  # shown beside the box, so that it can be mended there
        found, problem = remaining_lives(base), str(error)
    return render(
        request,
        "life.html",
        400 if problem else 200,
        found=found,
        shown=found[(page - 1) * PER_PAGE : page * PER_PAGE],
        asked={"until": until, "longer": longer},
        problem=problem,
        page=page,
        pages=-(-len(found) // PER_PAGE),
    )


@router.post("/readings")
def import_readings(request: Request, site: TheSite, base: Maintainer, form: Submitted) -> Response:
    report, table = import_readings_of(site, base, form)
    return render(request, "readings_imported.html", report=report, table=table)
