"""Uploading a route, and its report."""

from fastapi import APIRouter, Request, Response

from casebase.errors import InputError
from cbr.web.access import Viewer
from cbr.web.api.route import start_route
from cbr.web.given import Submitted, text_of
from cbr.web.rendering import go, render
from cbr.web.site import TheSite

router = APIRouter(prefix="/route")


@router.get("")
def upload_form(request: Request, base: Viewer) -> Response:
    return render(request, "route.html", problem=None)


@router.post("")
def upload(request: Request, site: TheSite, base: Viewer, form: Submitted) -> Response:
    key = start_route(request, site, base, form, keep=not text_of(form, "try"))
    job = site.routes.get(key).job
    if job and job.is_ready():
        job.future.result()  # told at once, a mistake leaves the form its files
    return go(request, f"/route/{key}")


@router.get("/{key}")
def show_route(request: Request, site: TheSite, base: Viewer, key: str) -> Response:
    upload = site.routes.get(key)
    try:
        report = upload.result().report if upload.job and upload.job.is_ready() else None
    except InputError as error:
        return render(request, "route.html", 400, problem=str(error))
    return render(request, "route_report.html", key=key, job=upload.job, report=report)
