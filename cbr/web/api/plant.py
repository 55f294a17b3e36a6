"""The machines' condition, timelines and trends, and routes."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from cbr.engine import machines
from cbr.engine.listing import case_summary
from cbr.engine.plant import plant_of, status_of
from cbr.engine.plant_status import CONDITIONS, MachineStatus
from cbr.engine.timeline import Timeline, timeline_of
from cbr.engine.trend import Trend, trend_of
from cbr.web import pictures
from cbr.web.access import Viewer
from cbr.web.api import life, route
from cbr.web.api.media import SVG, DrawnFor, as_svg
from cbr.web.api.shapes import media
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.rendering import as_json

router = APIRouter(tags=["Plant"])
router.include_router(route.router)
router.include_router(life.router)

PageSize = Annotated[int, Query(ge=1, le=10_000)]
Conditions = Annotated[
    list[str],
    Query(default_factory=list, description=f"Any of {', '.join(CONDITIONS)}; repeatable."),
]


@dataclass(frozen=True)
class Status(MachineStatus):
    """A machine's present condition, with the age of its last reading."""

    age_days: int | None = None
    is_stale: bool = False


@dataclass(frozen=True)
class Overview:
    """`total` counts the machines that were asked for, and `counts` all by their condition."""

    total: int
    counts: dict[str, int]
    machines: list[Status]


@router.get("/plant", response_model=Overview)
def read_plant(
    base: Viewer,
    condition: Conditions,
    search: Search = "",
    page: PageNumber = 1,
    size: PageSize = PER_PAGE,
) -> Response:
    """Each machine's present condition, worst first."""
    found = plant_of(base, search, condition)
    shown = [each.to_dict() for each in found.machines[(page - 1) * size :][:size]]
    return as_json({"total": len(found.machines), "counts": found.counts, "machines": shown})


@router.get("/machines/condition", response_model=Status)
def read_condition(base: Viewer, machine: str) -> Response:
    """One machine's present condition."""
    return as_json(status_of(base, machine).to_dict())


@router.get("/machines/events", response_model=Timeline)
def read_events(
    base: Viewer, machine: str, page: PageNumber = 1, size: PageSize = PER_PAGE
) -> Response:
    """A machine's whole timeline, newest first: readings, queries, alerts, findings and repairs."""
    return as_json(timeline_of(base, machine, size, (page - 1) * size))


@router.get("/machines/timeline")
def read_timeline(base: Viewer, machine: str) -> list[dict[str, Any]]:
    """A machine's latest 100 cases, by date. `machines/events` has all that happened to it."""
    name = machines.known_machine(base, machine).machine.name
    return list(map(case_summary, machines.timeline(base, name)))


@router.get("/machines/trend", response_model=Trend)
def read_trend(
    base: Viewer, machine: str, point: str | None = None, direction: str | None = None
) -> Response:
    """A machine's levels and defect lines over time, and its repairs."""
    return as_json(trend_of(base, machine, point, direction))


@router.get("/machines/waterfall/plot", response_class=Response, responses=media(SVG))
def plot_waterfall(
    base: Viewer,
    machine: str,
    medium: DrawnFor,
    point: str | None = None,
    direction: str | None = None,
) -> Response:
    """A place's spectra over time; by default of the place with the most vibration."""
    return as_svg(pictures.waterfall(base, machine, point, direction, medium))
