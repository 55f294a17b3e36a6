"""Filling a new base, and taking copies of it."""

from fastapi import APIRouter, Request, Response

from cbr.engine.first_steps import steps_left
from cbr.web.access import Viewer
from cbr.web.rendering import render

router = APIRouter()


@router.get("/start")
def show_first_steps(request: Request, base: Viewer) -> Response:
    return render(request, "start.html", left=steps_left(base))


@router.get("/maintain/data")
def show_copies(request: Request, base: Viewer) -> Response:
    return render(request, "data.html", left=steps_left(base))
