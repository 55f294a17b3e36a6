"""The plant at a glance, and each machine's page."""

from fastapi import APIRouter, Request, Response

from casebase.errors import NotFoundError
from cbr.engine import machines
from cbr.engine.machine_entry import entry_of
from cbr.engine.trend import trend_of
from cbr.web.access import Viewer
from cbr.web.rendering import render

router = APIRouter()


@router.get("/machines/show")
def show_machine(request: Request, base: Viewer, machine: str) -> Response:
    known = machines.known_machine(base, machine)
    try:
        trend = trend_of(base, known.machine.name)
    except NotFoundError:
        trend = None
    cases = machines.timeline(base, known.machine.name)
    return render(
        request, "machine.html", known=known, entry=entry_of(base, known), trend=trend, cases=cases
    )
