"""The dashboard of running monitors, and their alerts. Monitors are processes of their own."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response

from casebase.store.alerts import acknowledge_alert, get_alert, list_alerts
from casebase.store.streams import Stream, list_streams
from cbr.engine.base import Base
from cbr.engine.listing import case_summary
from cbr.monitor.alerts import alert_summary, confirm_alert, dismiss_alert, headline
from cbr.monitor.trend import StreamTrend, live_trend, trend_around
from cbr.web.access import Technician, Viewer
from cbr.web.api.shapes import REFUSALS
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.given import Submitted, text_of
from cbr.web.pages.suggestions import solutions_offered
from cbr.web.rendering import as_json, go, link, render

pages = APIRouter(prefix="/monitor", include_in_schema=False)
api = APIRouter(prefix="/api", tags=["Monitor"], responses=REFUSALS)
Text = Annotated[str | None, Body()]
_SOLUTION = ("diagnosis", "repair", "outcome", "severity", "component", "notes")


@pages.get("")
def dashboard(
    request: Request, base: Viewer, stream: str = "", sensor: str = "", page: PageNumber = 1
) -> Response:
    streams = list_streams(base.store)
    watched = {each.name for each in streams if each.running}
    alerts = list_alerts(base.store, PER_PAGE + 1, (page - 1) * PER_PAGE)
    return render(
        request,
        "monitor.html",
        streams=streams,
        shown=_named(streams, stream),
        sensor=sensor,
        current=[
            alert
            for alert in list_alerts(base.store, PER_PAGE)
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
        alert=get_alert(base.store, episode),
        sensor=sensor,
        solutions=solutions_offered(base),
        headline=headline,
    )


@pages.post("/alerts/{episode}/confirm")
def confirm_form(request: Request, base: Technician, episode: int, form: Submitted) -> Response:
    confirm_alert(base, episode, **{name: text_of(form, name) or None for name in _SOLUTION})
    return go(request, link("/monitor", done="confirmed"))


@pages.post("/alerts/{episode}/dismiss")
def dismiss_form(request: Request, base: Technician, episode: int) -> Response:
    dismiss_alert(base, episode)
    return go(request, link("/monitor", done="confirmed"))


@pages.post("/alerts/{episode}/acknowledge")
def acknowledge_form(request: Request, base: Technician, episode: int) -> Response:
    acknowledge_alert(base.store, episode, base.author)
    return go(request, "/monitor")


@api.get("/monitor/streams")
def read_streams(base: Viewer) -> list[Stream]:
    """The sources that monitors watch or have watched."""
    return list_streams(base.store)


@api.get("/monitor/trend", response_model=StreamTrend)
def read_live_trend(base: Viewer, stream: str = "", sensor: str = "") -> Response:
    """A stream's latest readings, departure from healthy running and fault probability."""
    shown = _named(list_streams(base.store), stream) or Stream(0, stream, [], 0, 0, False)
    return as_json(live_trend(base.store, shown, _departed(base, shown), sensor))


@api.get("/alerts")
def read_alerts(base: Viewer, page: PageNumber = 1) -> list[dict[str, Any]]:
    """Open alerts first, then the newest."""
    return list(map(alert_summary, list_alerts(base.store, PER_PAGE, (page - 1) * PER_PAGE)))


@api.get("/alerts/{episode}")
def read_alert(base: Viewer, episode: int) -> dict[str, Any]:
    """One alert. Its `query_id` leads to the evidence and the whole answer."""
    return alert_summary(get_alert(base.store, episode))


@api.get("/alerts/{episode}/trend", response_model=StreamTrend)
def read_alert_trend(base: Viewer, episode: int, sensor: str = "") -> Response:
    """The minutes before an alert, and its beginning."""
    return as_json(trend_around(base.store, get_alert(base.store, episode), sensor))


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
    acknowledge_alert(base.store, episode, base.author)
    return read_alert(base, episode)


def _named(streams: list[Stream], name: str) -> Stream | None:
    return next((each for each in streams if name in ("", each.name)), None)


def _departed(base: Base, stream: Stream) -> list[str]:
    alerts = list_alerts(base.store, PER_PAGE)
    return [
        sensor
        for alert in alerts
        if alert.state == "open" and alert.stream == stream.name
        for sensor in alert.finding.sensors
    ]


router = APIRouter()
router.include_router(pages)
router.include_router(api)
