"""Importing a spreadsheet: upload, preview with column mapping, progress, result."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response

from casebase.after_repair import AMOUNTS, TECHNICIAN
from casebase.errors import InputError
from casebase.names import FIELDS, STATUS
from cbr.engine.starter import add_starter_library
from cbr.web.access import Maintainer
from cbr.web.given import Submitted
from cbr.web.rendering import go, link, render
from cbr.web.site import TheSite
from cbr.web.table_forms import draft_of, reading_of

router = APIRouter(prefix="/import")
_FIRST = ("diagnosis", "repair", "outcome", "text", "codes", "machine", "date", "recording")
_TARGETS = [name for name in dict.fromkeys((*_FIRST, *FIELDS)) if name not in STATUS]


@router.get("")
def upload_form(request: Request, base: Maintainer) -> Response:
    base.require_writable()
    return render(request, "import.html")


@router.post("")
def upload(request: Request, site: TheSite, _: Maintainer, form: Submitted) -> Response:
    return go(request, f"/import/{site.drafts.keep(draft_of(form))}")


@router.post("/starter")
def add_starter(request: Request, site: TheSite, base: Maintainer) -> Response:
    site.workers.start(site.workers.imports, base, add_starter_library).future.result()
    return go(request, link("/cases", done="starter"))


@router.get("/{key}")
def show_draft(request: Request, site: TheSite, base: Maintainer, key: str) -> Response:
    draft, failure = site.drafts.get(key), None
    if job := draft.job:
        try:
            report = job.future.result() if job.is_ready() else None
            return render(request, "import_run.html", draft=draft, job=job, report=report)
        except InputError as error:
            failure = f"Nothing was imported. {error}"
    preview = draft.preview(base)
    return render(
        request,
        "import_preview.html",
        draft=draft,
        preview=preview,
        problem=preview.problem or failure,
        read_as={column.name: column for column in preview.columns},
        fields=_TARGETS,
        after_repair=[*AMOUNTS, TECHNICIAN],
        measurements=list(base.measurement_types()),
    )


@router.post("/{key}")
def read_draft(
    request: Request, site: TheSite, base: Maintainer, key: str, form: Submitted, run: bool = False
) -> Response:
    draft = site.drafts.get(key)
    if draft.job is None or (draft.job.future.done() and draft.job.future.exception()):
        reading = reading_of(form)
        if reading.options.sheet != draft.reading.options.sheet:  # its columns are others
            reading, run = replace(reading, mapping={}, ignore=()), False
        draft.reading = reading
        draft.job = site.workers.start(site.workers.imports, base, draft.run) if run else None
    return go(request, f"/import/{key}")
