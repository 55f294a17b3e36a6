"""The open work, and recording what was found and done."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.datastructures import FormData

from casebase.errors import ConflictError, InputError
from cbr.engine import investigations
from cbr.engine.base import Base
from cbr.engine.investigations import investigation_of, open_work
from cbr.engine.queries import MOST_DAYS, kept_query, purge_queries
from cbr.engine.suggestions import solutions_offered
from cbr.engine.work_listing import left_to_try
from cbr.web import asking
from cbr.web.access import Maintainer, Technician, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.case_form import typing_of
from cbr.web.finding_form import statements_of
from cbr.web.given import NEW, Submitted, text_of, texts_of
from cbr.web.rendering import go, link, render

router = APIRouter(prefix="/queries")


@router.get("")
def list_work(
    request: Request, base: Viewer, machine: Search = "", page: PageNumber = 1
) -> Response:
    found = open_work(base, machine.strip() or None, PER_PAGE + 1, (page - 1) * PER_PAGE)
    shown = {"work": found[:PER_PAGE], "more": len(found) > PER_PAGE}
    return render(request, "queries.html", machine=machine.strip(), page=page, **shown)


@router.post("/purge")
def purge(
    request: Request,
    base: Maintainer,
    days: Annotated[int, Form(ge=0, le=MOST_DAYS)],
    readings: Annotated[bool, Form()] = False,
) -> Response:
    kept = purge_queries(base, days, readings).kept
    return go(request, link("/queries", done="cleared-some" if kept else "cleared"))


@router.post("/close")
def close(request: Request, base: Technician, form: Submitted) -> Response:
    if not (chosen := texts_of(form, "query")):
        raise InputError("Tick the work that is to be closed.")
    done = "closed" if investigations.close(base, chosen, text_of(form, "why")) else "as-it-was"
    alone = f"/{kept_query(base, chosen[0]).id}" if "stay" in form else ""
    return go(request, link(f"/queries{alone}", done=done))


@router.post("/{query_id}/reopen")
def reopen(request: Request, base: Technician, query_id: str) -> Response:
    investigations.reopen(base, query_id)
    return go(request, f"/queries/{investigation_of(base, query_id).latest.id}")


@router.get("/{query_id}/confirm")
def confirm_form(request: Request, base: Technician, query_id: str) -> Response:
    return _confirm_page(request, base, query_id, None)


def _confirm_page(
    request: Request, base: Base, query_id: str, unsaved: FormData | None
) -> Response:
    """What is on record now, beside what was typed over an earlier state of it."""
    query, work = kept_query(base, query_id), investigation_of(base, query_id)
    return render(
        request,
        "confirm.html",
        200 if unsaved is None else 409,
        unsaved=typing_of(unsaved) if unsaved else {},
        query=query,
        answer=asking.kept_answer(work.latest),
        work=work,
        to_try=left_to_try(base, work),
        solutions=solutions_offered(base),
    )


@router.post("/{query_id}/confirm")
def confirm(
    request: Request,
    base: Technician,
    query_id: str,
    form: Submitted,
    revision: int | None = None,
) -> Response:
    notes = text_of(form, "notes") or ("" if "notes" in form else None)
    stated = partial(statements_of, form)
    try:
        saved = asking.confirm(base, query_id, revision, stated, notes, NEW in form)
    except ConflictError:
        return _confirm_page(request, base, query_id, form)
    done = "new-diagnosis" if saved.new_diagnoses else "confirmed" if saved.changed else "as-it-was"
    return go(request, link(f"/queries/{kept_query(base, query_id).id}", done=done))
