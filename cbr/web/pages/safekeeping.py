"""Filling a new base, and taking copies of it."""

from fastapi import APIRouter, Request, Response

from cbr.engine.first_steps import steps_left
from cbr.web.access import Viewer
from cbr.web.rendering import render
from cbr.web.site import TheSite

router = APIRouter()


@router.get("/start")
def show_first_steps(
    request: Request, site: TheSite, base: Viewer, starter: bool = False
) -> Response:
    """With `starter`, also how the adding of that library ended."""
    job = site.starter.job
    working = job if job and not job.is_ready() else None
    ended = starter and job is not None and not working
    failure = job.future.exception() if job and ended else None
    values = {"job": working, "ended": ended, "failure": failure}
    return render(request, "start.html", left=steps_left(base), **values)


@router.get("/maintain/data")
def show_copies(request: Request, base: Viewer) -> Response:
    return render(request, "data.html", left=steps_left(base))
