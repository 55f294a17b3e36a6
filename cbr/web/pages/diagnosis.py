"""Asking, following up, and the answer."""

from base64 import b64encode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from casebase.cells.text import cell_text, tidy
from casebase.errors import ConflictError, InputError
from casebase.model import Case, Evidence
from cbr.answer import Answer, SimilarCase
from cbr.engine.answering import QueryOptions
from cbr.engine.base import Base
from cbr.engine.editing import stored_case
from cbr.engine.following import asked, asked_before
from cbr.engine.investigations import investigation_of, open_work
from cbr.engine.listing import case_facts, inspection_rows
from cbr.engine.plant import plant_machines
from cbr.engine.queries import KeptQuery, kept_query
from cbr.engine.suggestions import evidence_offered
from cbr.engine.work_listing import added_by, given_and_filled_in, left_to_try
from cbr.reuse.setbacks import after_failures
from cbr.web import asking, pictures
from cbr.web.access import Viewer, user_of
from cbr.web.browsing import Search
from cbr.web.given import Given
from cbr.web.rendering import go, render
from cbr.web.site import TheSite

router = APIRouter()
CASES_SHOWN, WORK_SHOWN = 5, 4


@router.get("/")
def front_page(request: Request, base: Viewer, after: str | None = None) -> Response:
    if plant_machines(base) and not (after or "done" in request.query_params):
        return RedirectResponse("/plant", 303)
    return diagnose_form(request, base, after)


@router.get("/diagnose")
def diagnose_form(
    request: Request, base: Viewer, after: str | None = None, machine: Search = ""
) -> Response:
    earlier = investigation_of(base, after).latest if after else None
    return render(
        request,
        "diagnose.html",
        offered=evidence_offered(base),
        machine=machine,
        earlier=earlier,
        facts=given_and_filled_in(earlier.given, earlier.evidence) if earlier else None,
        waiting=open_work(base, machine or None, WORK_SHOWN),
    )


@router.post("/diagnose")
def diagnose(
    request: Request, site: TheSite, base: Viewer, fields: Given, after: str | None = None
) -> Response:
    fields = {name: value for name, value in fields.items() if value != ""}
    return _ask(request, site, base, *asked(base, fields, after))


@router.get("/queries/{query_id}/correct")
def correct_form(request: Request, base: Viewer, query_id: str) -> Response:
    query = investigation_of(base, query_id).latest
    values, offered = _correctable(query), evidence_offered(base)
    return render(request, "correct.html", query=query, values=values, offered=offered)


@router.post("/queries/{query_id}/correct")
def correct(
    request: Request, site: TheSite, base: Viewer, query_id: str, fields: Given
) -> Response:
    """Only what differs from the form as it was shown, so that a later follow-up is kept."""
    shown = _correctable(kept_query(base, query_id))
    changed = {name: v for name, v in fields.items() if tidy(str(v)) != shown.get(name, "")}
    if any(name.startswith("row:") for name in changed) and (
        investigation_of(base, query_id).latest.given != kept_query(base, query_id).given
    ):
        raise ConflictError("More evidence has come in meanwhile. Open its latest answer first.")
    if not changed:
        raise InputError("Nothing was changed. Correct a box, or cancel.")
    return _ask(request, site, base, *asked(base, changed, query_id, correct=True), corrects=True)


@router.get("/queries/{query_id}")
def show_answer(request: Request, base: Viewer, query_id: str) -> Response:
    query = kept_query(base, query_id)
    answer = asking.kept_answer(query)
    return _answer_page(request, base, query.given, query.evidence, answer, query)


def _closest(answer: Answer) -> list[SimilarCase]:
    """With several findings, some for each."""
    if len(answer.findings) < 2:
        return answer.cases[:CASES_SHOWN]
    return list({case.id: case for each in answer.findings for case in each.cases[:2]}.values())


def _correctable(query: KeptQuery) -> dict[str, str]:
    """Each row of an inspection is there by its number, and so is each of its fields."""
    values = dict(case_facts(Case(query.given, "")))
    for number, row in enumerate(inspection_rows(query.given), 1):
        values |= {f"row:{number}:{name}": cell_text(value) for name, value in row.items()}
        values[f"row:{number}"] = " ".join(filter(None, map(cell_text, row.values())))
    return values


def _ask(
    request: Request,
    site: TheSite,
    base: Base,
    given: Evidence,
    earlier: KeptQuery | None,
    corrects: bool = False,
) -> Response:
    query, keep = base.query(given), user_of(request).may("technician")
    options = QueryOptions(follows=earlier or asked_before(base, query.evidence), corrects=corrects)
    answer = asking.ask(site, base, query, options, keep)
    if answer.query_id:
        return go(request, f"/queries/{answer.query_id}")
    return _answer_page(request, base, given, query.evidence, answer, None)


def _answer_page(
    request: Request,
    base: Base,
    given: Evidence,
    evidence: Evidence,
    answer: Answer,
    query: KeptQuery | None,
) -> Response:
    """An answer that was not kept has no address for its plots, so it carries the first."""
    shown, plots = _closest(answer), {}
    if query is None and shown:
        for medium in ("screen", "paper"):
            drawn = pictures.comparison(base, evidence, answer, shown[0], medium)
            plots[medium] = b64encode(drawn).decode()
    work = investigation_of(base, query.id) if query else None
    beside = open_work(base, evidence.machine, WORK_SHOWN) if evidence.machine else []
    return render(
        request,
        "answer.html",
        query=query,
        evidence=evidence,
        facts=given_and_filled_in(given, evidence),
        answer=after_failures(answer, work.case.findings if work and work.case else ()),
        closest=[(each, stored_case(base, each.id)) for each in shown],
        work=work,
        to_try=left_to_try(base, work) if work else [],
        added_by=added_by,
        other_work=[each for each in beside if not work or each.id != work.id],
        measurements=base.measurement_types(),
        healthy=base.register().healthy,
        plots=plots,
    )
