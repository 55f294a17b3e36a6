"""Importing a spreadsheet: upload, preview with column mapping, progress, result."""

import sqlite3
from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Request, Response

from casebase.errors import InputError
from cbr.engine.failures import explained
from cbr.web import import_words
from cbr.web.access import Maintainer
from cbr.web.given import Submitted, files_of
from cbr.web.rendering import go, is_inline, render
from cbr.web.site import TheSite
from cbr.web.table_forms import draft_of, reading_of, targets_of

router = APIRouter(prefix="/import")
PREVIEW_SECONDS = 10  # only a table with many rows or recordings gets a progress page


@router.get("")
def upload_form(request: Request, base: Maintainer) -> Response:
    base.require_writable()
    return render(request, "import.html")


@router.post("")
def upload(request: Request, site: TheSite, _: Maintainer, form: Submitted) -> Response:
    draft = replace(draft_of(form), follows_guesses=True)
    return go(request, f"/import/{site.drafts.keep(draft)}")


@router.post("/starter")
def add_starter(request: Request, site: TheSite, base: Maintainer) -> Response:
    """The page's script is shown the progress. Anyone else gets the reply when it is done."""
    job = site.starter.add(base)
    if not is_inline(request):
        job.future.result()
    return go(request, "/start?starter=true")


@router.get("/{key}")
def show_draft(request: Request, site: TheSite, base: Maintainer, key: str) -> Response:
    draft, failure = site.drafts.get(key), None
    page = partial(render, request, draft=draft, words=import_words)
    if job := draft.job:
        try:
            report = job.future.result() if job.is_ready() else None
            return page("import_run.html", job=job, doing="Importing", report=report)
        except InputError as error:
            failure = f"Nothing was imported. {error}"
        except sqlite3.DatabaseError as error:
            failure = f"Nothing was imported. The case base {explained(error)}"
    with draft.lock:
        draft.looking = looking = draft.looking or site.workers.start(
            site.workers.imports, base, draft.preview
        )
    if not looking.is_ready(PREVIEW_SECONDS):
        return page("import_run.html", job=looking, doing="Checking every row", report=None)
    draft.looking = None  # the next look sees the base as it is by then
    preview = looking.future.result()
    return page(
        "import_preview.html",
        preview=preview,
        problem=preview.problem or failure,
        question=import_words.question_of(preview),
        read_as={column.name: column for column in preview.columns},
        targets=import_words.targets(base.measurement_types()),
    )


@router.post("/{key}")
def read_draft(
    request: Request, site: TheSite, base: Maintainer, key: str, form: Submitted, run: bool = False
) -> Response:
    """A draft is imported once, however often this is sent."""
    draft = site.drafts.get(key)
    with draft.lock:
        if draft.job is None or (draft.job.future.done() and draft.job.future.exception()):
            reading = reading_of(form)
            if reading.options.sheet != draft.reading.options.sheet:  # its columns are others
                reading, run = replace(reading, mapping={}, ignore=()), False
            draft.files.add(files_of(form, "files"))
            was_seen, draft.reading, draft.looking = reading == draft.reading, reading, None
            run = run and (was_seen or draft.is_read_as(base, targets_of(form)))
            draft.job = site.workers.start(site.workers.imports, base, draft.run) if run else None
    return go(request, f"/import/{key}")
