"""The dashboard of the monitors, and each alert's page."""

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from casebase.errors import ConflictError
from cbr.engine.base import Base
from cbr.engine.investigations import investigation_of
from cbr.engine.machines import find_machine
from cbr.engine.new_names import check_diagnoses
from cbr.engine.on_record import UNSEEN, recorded_by
from cbr.engine.suggestions import solutions_offered
from cbr.engine.watched import overview_of, retire
from cbr.monitor.alerts import (
    acknowledge,
    acknowledge_all,
    as_seen,
    can_become_case,
    confirm_alert,
    dismiss_alert,
    gist,
    stored_alert,
    stored_alerts,
)
from cbr.monitor.trend import stream_named
from cbr.web.access import Technician, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.case_form import typing_of
from cbr.web.given import NEW, Submitted, finding_of, texts_of
from cbr.web.rendering import go, link, render

router = APIRouter(prefix="/monitor")


@router.get("")
def dashboard(
    request: Request,
    base: Viewer,
    stream: str = "",
    sensor: str = "",
    wall: bool = False,
    page: PageNumber = 1,
) -> Response:
    watch = overview_of(base)
    alerts = stored_alerts(base, PER_PAGE + 1, (page - 1) * PER_PAGE)
    return render(
        request,
        "monitor.html",
        watch=watch,
        shown=stream_named(watch.streams, stream) or stream_named(watch.streams, ""),
        asked={"stream": stream, "sensor": sensor, "wall": int(wall)},
        alerts=alerts[:PER_PAGE],
        page=page,
        more=len(alerts) > PER_PAGE,
    )


@router.post("/retire")
def retire_form(request: Request, base: Technician, form: Submitted) -> Response:
    retire(base, texts_of(form, "stream"))
    return go(request, "/monitor")


@router.post("/alerts/acknowledge")
def acknowledge_all_form(request: Request, base: Technician, through: int) -> Response:
    acknowledge_all(base, through)
    return go(request, "/monitor")


@router.get("/alerts/{episode}")
def show_alert(request: Request, base: Viewer, episode: int, sensor: str = "") -> Response:
    return _alert_page(request, base, episode, sensor)


def _alert_page(
    request: Request,
    base: Base,
    episode: int,
    sensor: str = "",
    unsaved: FormData | None = None,
    seen: str = "",
) -> Response:
    """With `unsaved`, someone else's finding came first, or the alert is no longer as `seen`."""
    alert = stored_alert(base, episode)
    work = investigation_of(base, alert.query_id) if alert.query_id else None
    return render(
        request,
        "monitor_alert.html",
        200 if unsaved is None else 409,
        alert=alert,
        gist=gist(alert.finding),
        seen=seen,
        work=work,
        recorded=recorded_by(base, alert.case_id) if alert.case_id else None,
        has_page=bool(alert.machine and find_machine(base, alert.machine)),
        makes_case=can_become_case(alert),
        unsaved=None if unsaved is None else typing_of(unsaved),
        sensor=sensor,
        solutions=solutions_offered(base),
    )


@router.post("/alerts/{episode}/confirm")
def confirm_form(
    request: Request, base: Technician, episode: int, form: Submitted, seen: str = ""
) -> Response:
    said = finding_of(form)
    diagnosis, notes = said.pop("diagnosis"), said.pop("notes")
    check_diagnoses(base, [diagnosis], NEW in form)
    named = [diagnosis, *texts_of(form, "_also")] if diagnosis else None
    try:
        with as_seen(base, episode, seen):
            confirm_alert(base, episode, named, revision=UNSEEN, notes=notes, **said)
    except ConflictError:
        return _alert_page(request, base, episode, unsaved=form, seen=seen)
    return go(request, link(f"/monitor/alerts/{episode}", done="confirmed"))


@router.post("/alerts/{episode}/dismiss")
def dismiss_form(request: Request, base: Technician, episode: int, seen: str = "") -> Response:
    try:
        with as_seen(base, episode, seen):
            case = dismiss_alert(base, episode)
    except ConflictError:
        return _alert_page(request, base, episode, unsaved=FormData(), seen=seen)
    return go(request, link(f"/monitor/alerts/{episode}", done=case and "dismissed"))


@router.post("/alerts/{episode}/acknowledge")
def acknowledge_form(
    request: Request, base: Technician, episode: int, stay: bool = False, seen: str = ""
) -> Response:
    try:
        with as_seen(base, episode, seen):
            acknowledge(base, episode)
    except ConflictError:
        return _alert_page(request, base, episode, unsaved=FormData(), seen=seen)
    return go(request, f"/monitor/alerts/{episode}" if stay else "/monitor")
