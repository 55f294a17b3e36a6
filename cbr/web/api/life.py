"""Remaining life, and the readings that it rests on."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from cbr.engine.reading_import import ReadingsReport
from cbr.engine.remaining_life import remaining_lives
from cbr.remaining import RemainingLife
from cbr.web import pictures
from cbr.web.access import Maintainer, Viewer
from cbr.web.api import shapes
from cbr.web.api.media import SVG, DrawnFor, as_svg
from cbr.web.given import Submitted
from cbr.web.rendering import as_json
from cbr.web.site import TheSite
from cbr.web.table_forms import import_readings_of

router = APIRouter(tags=["Remaining life"])
Until = Annotated[
    str | None, Query(description="A date, or a further running time: gives the `chance`.")
]


@dataclass(frozen=True)
class Remaining(RemainingLife):
    """With the date that is due, if the unit is days."""

    due: str | None = None


@router.get("/life", response_model=list[Remaining])
def read_lives(base: Viewer, machine: str | None = None, until: Until = None) -> Response:
    """How long each running machine has left, or one; soonest first."""
    return as_json([each.to_dict() for each in remaining_lives(base, machine, until or None)])


@router.get("/life/plot", response_class=Response, responses=shapes.media(SVG))
def plot_life(base: Viewer, machine: str, medium: DrawnFor) -> Response:
    """A machine over the past lives that are most like it, or its own trend carried on."""
    return as_svg(pictures.life(base, remaining_lives(base, machine), medium))


@router.post("/readings", openapi_extra=shapes.READINGS)
def import_readings(
    site: TheSite, base: Maintainer, form: Submitted, preview: bool = False
) -> ReadingsReport:
    """Add a reading for each row of a table: all rows or none, and none twice."""
    return import_readings_of(site, base, form, preview)[0]
