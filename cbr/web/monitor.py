"""The dashboard of running monitors, and their alerts. Monitors are processes of their own."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response

from cbr.engine.listing import case_summary
from cbr.engine.suggestions import solutions_offered
from cbr.monitor.alerts import (
    acknowledge,
    alert_summary,
    confirm_alert,
    dismiss_alert,
    headline,
    stored_alert,
    stored_alerts,
)
from cbr.monitor.trend import (
    Stream,
    StreamTrend,
    live_trend,
    stream_named,
    trend_around,
    watched_streams,
)
from cbr.web.access import Technician, Viewer
from cbr.web.api.shapes import REFUSALS
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.given import Submitted, finding_of, refuse_stray_body
from cbr.web.rendering import as_json, go, link, render

pages = APIRouter(prefix="/monitor", include_in_schema=False)
api = APIRouter(
    prefix="/api", tags=["Monitor"], responses=REFUSALS, dependencies=[Depends(refuse_stray_body)]
)
Text = Annotated[str | None, Body()]


@pages.get("")
def dashboard(
    request: Request, base: Viewer, stream: str = "", sensor: str = "", page: PageNumber = 1
) -> Response:
    streams = watched_streams(base)
    watched = {each.name for each in streams if each.running}
    alerts = stored_alerts(base, PER_PAGE + 1, (page - 1) * PER_PAGE)
    return render(
        request,
        "monitor.html",
        streams=streams,
        shown=stream_named(streams, stream),
        sensor=sensor,
        current=[
            alert
            for alert in stored_alerts(base, PER_PAGE)
            if alert.state == "open" and (alert.stream in watched or not alert.acknowledged_by)
        ],
        alerts=alerts[:PER_PAGE],
        page=page,
        more=len(alerts) > PER_PAGE,
        headline=headline,
    )


@pages.get("/alerts/{episode}")
def show_alert(request: Request, base: Viewer, episode: int, sensor: str = "") -> Response:
    return render(
        request,
        "monitor_alert.html",
        alert=stored_alert(base, episode),
        sensor=sensor,
        solutions=solutions_offered(base),
        headline=headline,
    )


@pages.post("/alerts/{episode}/confirm")
def confirm_form(request: Request, base: Technician, episode: int, form: Submitted) -> Response:
    confirm_alert(base, episode, **finding_of(form))
    return go(request, link("/monitor", done="confirmed"))


@pages.post("/alerts/{episode}/dismiss")
def dismiss_form(request: Request, base: Technician, episode: int) -> Response:
    dismiss_alert(base, episode)
    return go(request, link("/monitor", done="confirmed"))


@pages.post("/alerts/{episode}/acknowledge")
def acknowledge_form(request: Request, base: Technician, episode: int) -> Response:
    acknowledge(base, episode)
    return go(request, "/monitor")


@api.get("/monitor/streams")
def read_streams(base: Viewer) -> list[Stream]:
    """The sources that monitors watch or have watched."""
    return watched_streams(base)


@api.get("/monitor/trend", response_model=StreamTrend)
def read_live_trend(base: Viewer, stream: str = "", sensor: str = "") -> Response:
    """A stream's latest readings, departure from healthy running and fault probability."""
    return as_json(live_trend(base, stream, sensor))


@api.get("/alerts")
def read_alerts(base: Viewer, page: PageNumber = 1) -> list[dict[str, Any]]:
    """Open alerts first, then the newest."""
    return list(map(alert_summary, stored_alerts(base, PER_PAGE, (page - 1) * PER_PAGE)))


@api.get("/alerts/{episode}")
def read_alert(base: Viewer, episode: int) -> dict[str, Any]:
    """One alert. Its `query_id` leads to the evidence and the whole answer."""
    return alert_summary(stored_alert(base, episode))


@api.get("/alerts/{episode}/trend", response_model=StreamTrend)
def read_alert_trend(base: Viewer, episode: int, sensor: str = "") -> Response:
    """The minutes before an alert, and its beginning."""
    return as_json(trend_around(base, episode, sensor))


@api.post("/alerts/{episode}/confirm")
def confirm_an_alert(
    base: Technician,
    episode: int,
    diagnosis: Text = None,
    repair: Text = None,
    outcome: Text = None,
) -> dict[str, Any]:
    """Make the alert a case, by default of the fault that it names."""
    return case_summary(confirm_alert(base, episode, diagnosis, repair=repair, outcome=outcome))


@api.post("/alerts/{episode}/dismiss")
def dismiss_an_alert(base: Technician, episode: int) -> dict[str, Any]:
    """Make the alert a healthy case, so that the next such event stays quiet."""
    dismiss_alert(base, episode)
    return read_alert(base, episode)


@api.post("/alerts/{episode}/acknowledge")
def acknowledge_an_alert(base: Technician, episode: int) -> dict[str, Any]:
    """Stop the alarm's sound. The alert stays open."""
    acknowledge(base, episode)
    return read_alert(base, episode)


router = APIRouter()
router.include_router(pages)
router.include_router(api)
