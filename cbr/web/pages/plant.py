"""The plant at a glance, and each machine's page."""

from fastapi import APIRouter, Request, Response

from casebase.errors import NotFoundError
from cbr.engine import machines
from cbr.engine.machine_entry import entry_of
from cbr.engine.plant import plant_of, status_of
from cbr.engine.remaining_life import remaining_lives
from cbr.engine.timeline import timeline_of
from cbr.engine.trend import trend_of
from cbr.engine.watched import overview_of
from cbr.web.access import Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.rendering import link, render

router = APIRouter()

MACHINES_A_PAGE = 30


@router.get("/plant")
def show_plant(
    request: Request, base: Viewer, search: Search = "", condition: str = "", page: PageNumber = 1
) -> Response:
    plant = plant_of(base, search, [condition] if condition else [])
    page, pages = _within(page, len(plant.machines), MACHINES_A_PAGE)
    return render(
        request,
        "plant.html",
        plant=plant,
        watch=overview_of(base),
        shown=plant.machines[(page - 1) * MACHINES_A_PAGE : page * MACHINES_A_PAGE],
        asked={"search": search, "condition": condition},
        page=page,
        pages=pages,
    )


@router.get("/machines/show")
def show_machine(
    request: Request, base: Viewer, machine: str, until: Search = "", page: PageNumber = 1
) -> Response:
    known = machines.known_machine(base, machine)
    name = known.machine.name
    try:
        trend = trend_of(base, name)
    except NotFoundError:
        trend = None
    try:
        [life] = remaining_lives(base, name, until.strip() or None)
    except NotFoundError:
        life = None
    timeline = timeline_of(base, name, PER_PAGE, (page - 1) * PER_PAGE)
    last, pages = _within(page, timeline.total, PER_PAGE)
    if last != page:
        timeline = timeline_of(base, name, PER_PAGE, (last - 1) * PER_PAGE)
    return render(
        request,
        "machine.html",
        known=known,
        entry=entry_of(base, known),
        status=status_of(base, name),
        watch=overview_of(base, name),
        trend=trend,
        life=life,
        until=until.strip(),
        timeline=timeline,
        page=last,
        pages=pages,
    )


@router.get("/machines/present")
def show_present(request: Request, base: Viewer, machine: str) -> Response:
    """What a machine's page asks for again and again."""
    status = status_of(base, machine)
    watch, here = overview_of(base, status.machine), link("/machines/show", machine=status.machine)
    return render(request, "machine_present.html", status=status, watch=watch, here=here)


def _within(page: int, total: int, size: int) -> tuple[int, int]:
    """The page, or the last if the list has grown shorter; and how many there are."""
    pages = max(-(-total // size), 1)
    return min(page, pages), pages
