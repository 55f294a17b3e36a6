"""The machines' condition, timelines and trends, and routes."""

from typing import Any

from fastapi import APIRouter, Response

from cbr.engine import machines
from cbr.engine.listing import case_summary
from cbr.engine.trend import Trend, trend_of
from cbr.web.access import Viewer
from cbr.web.rendering import as_json

router = APIRouter(tags=["Plant"])


@router.get("/machines/timeline")
def read_timeline(base: Viewer, machine: str) -> list[dict[str, Any]]:
    """A machine's latest 100 cases, by date."""
    name = machines.known_machine(base, machine).machine.name
    return list(map(case_summary, machines.timeline(base, name)))


@router.get("/machines/trend", response_model=Trend)
def read_trend(base: Viewer, machine: str, point: str | None = None) -> Response:
    """A machine's levels and defect lines over time, and its repairs."""
    return as_json(trend_of(base, machine, point))
