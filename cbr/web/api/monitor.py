"""The monitors' streams and alerts. Monitors are processes of their own."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response

from cbr.engine.listing import case_summary
from cbr.engine.machines import known_machine
from cbr.engine.new_names import check_diagnoses
from cbr.engine.on_record import UNSEEN
from cbr.engine.watched import StreamStatus, overview_of, retire
from cbr.monitor.alerts import (
    acknowledge,
    acknowledge_all,
    alert_summary,
    as_seen,
    confirm_alert,
    dismiss_alert,
    stored_alert,
    stored_alerts,
)
from cbr.monitor.trend import StreamTrend, live_trend, trend_around
from cbr.web.access import Technician, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.rendering import as_json

router = APIRouter(tags=["Monitor"])
Text = Annotated[str | None, Body()]
Seen = Annotated[int, Query(description="Its case's, to replace the finding that it has.")]
Gist = Annotated[str, Query(description="The `gist` that you saw. If it has changed, you get 409.")]


@router.get("/monitor")
def read_overview(base: Viewer, machine: str | None = None) -> dict[str, Any]:
    """The `level` (alarm, warning, ok or idle), the most pressing alerts, and every stream."""
    found = overview_of(base, known_machine(base, machine).machine.name if machine else None)
    return vars(found) | {"alerts": list(map(alert_summary, found.alerts))}


@router.get("/monitor/streams")
def read_streams(base: Viewer) -> list[StreamStatus]:
    """The streams that monitors watch or have watched, worst first."""
    return overview_of(base).streams


@router.post("/monitor/retire")
def retire_streams(base: Technician, stream: Annotated[list[str], Query()]) -> dict[str, list[str]]:
    """Stopped streams, or a monitor's, need no watching any more. Their open alerts end."""
    return {"retired": [each.name for each in retire(base, stream)]}


@router.get("/monitor/trend", response_model=StreamTrend)
def read_live_trend(base: Viewer, stream: str = "", sensor: str = "") -> Response:
    """A stream's latest readings, departure from healthy running and fault probability."""
    return as_json(live_trend(base, stream, sensor))


@router.get("/alerts")
def read_alerts(base: Viewer, page: PageNumber = 1) -> list[dict[str, Any]]:
    """Unacknowledged alerts first, then open ones, then the newest."""
    return list(map(alert_summary, stored_alerts(base, PER_PAGE, (page - 1) * PER_PAGE)))


@router.post("/alerts/acknowledge")
def acknowledge_every_alert(
    base: Technician,
    through: Annotated[int | None, Query(description="The last alert that you have seen.")] = None,
) -> dict[str, list[int]]:
    """Stop every alarm."""
    return {"acknowledged": acknowledge_all(base, through)}


@router.get("/alerts/{episode}")
def read_alert(base: Viewer, episode: int) -> dict[str, Any]:
    """One alert, with its `case` if it became one. `query_id` leads to the evidence."""
    alert = stored_alert(base, episode)
    return alert_summary(alert) | {"case": alert.case_id and case_summary(base.case(alert.case_id))}


@router.get("/alerts/{episode}/trend", response_model=StreamTrend)
def read_alert_trend(base: Viewer, episode: int, sensor: str = "") -> Response:
    """The minutes before an alert, and its beginning."""
    return as_json(trend_around(base, episode, sensor))


@router.post("/alerts/{episode}/confirm")
def confirm_an_alert(
    base: Technician,
    episode: int,
    revision: Seen = UNSEEN,
    seen: Gist = "",
    diagnosis: Text = None,
    repair: Text = None,
    outcome: Text = None,
    severity: Text = None,
    component: Text = None,
    notes: Text = None,
    new: Annotated[bool, Body()] = False,
) -> dict[str, Any]:
    """Make the alert a case, by default of the fault that it names."""
    check_diagnoses(base, [diagnosis], new)
    said = {"repair": repair, "outcome": outcome, "severity": severity, "component": component}
    with as_seen(base, episode, seen):
        case = confirm_alert(base, episode, diagnosis, revision=revision, notes=notes, **said)
    return case_summary(case)


@router.post("/alerts/{episode}/dismiss")
def dismiss_an_alert(
    base: Technician, episode: int, revision: Seen = UNSEEN, seen: Gist = ""
) -> dict[str, Any]:
    """Make the alert a healthy case, so that the next such event stays quiet."""
    with as_seen(base, episode, seen):
        dismiss_alert(base, episode, revision)
    return read_alert(base, episode)


@router.post("/alerts/{episode}/acknowledge")
def acknowledge_an_alert(base: Technician, episode: int, seen: Gist = "") -> dict[str, Any]:
    """Stop its alarm. An open alert stays open."""
    with as_seen(base, episode, seen):
        acknowledge(base, episode)
    return read_alert(base, episode)
