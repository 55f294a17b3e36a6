"""Asking, the answer, and confirming it."""

from base64 import b64encode
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from casebase.model import Case, Evidence
from cbr.answer import Answer
from cbr.engine.answering import QueryOptions
from cbr.engine.base import Base
from cbr.engine.editing import stored_case
from cbr.engine.listing import case_facts, rows_in_brief
from cbr.engine.queries import MOST_DAYS, KeptQuery, kept_query, open_queries, purge_queries
from cbr.engine.suggestions import evidence_offered, solutions_offered
from cbr.web import asking, pictures
from cbr.web.access import Maintainer, Technician, Viewer, user_of
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.given import Given, Submitted, finding_of
from cbr.web.rendering import go, link, render
from cbr.web.site import TheSite

router = APIRouter()
CASES_SHOWN = 5


@router.get("/")
@router.get("/diagnose")
def diagnose_form(request: Request, base: Viewer, after: str | None = None) -> Response:
    return render(
        request,
        "diagnose.html",
        offered=evidence_offered(base),
        earlier=kept_query(base, after) if after else None,
        waiting=open_queries(base, 4),
    )


@router.post("/diagnose")
def diagnose(
    request: Request, site: TheSite, base: Viewer, fields: Given, after: str | None = None
) -> Response:
    keep = user_of(request).may("technician")
    evidence, answer = asking.ask(site, base, fields, QueryOptions(), after, keep)
    if answer.query_id:
        return go(request, f"/queries/{answer.query_id}")
    return _answer_page(request, base, evidence, answer, None)


@router.get("/queries")
def list_queries(request: Request, base: Viewer, page: PageNumber = 1) -> Response:
    found = open_queries(base, PER_PAGE + 1, (page - 1) * PER_PAGE)
    more = len(found) > PER_PAGE
    return render(request, "queries.html", queries=found[:PER_PAGE], page=page, more=more)


@router.post("/queries/purge")
def purge(
    request: Request, base: Maintainer, days: Annotated[int, Form(ge=0, le=MOST_DAYS)]
) -> Response:
    purge_queries(base, days)
    return go(request, "/queries")


@router.get("/queries/{query_id}")
def show_answer(request: Request, base: Viewer, query_id: str) -> Response:
    query = kept_query(base, query_id)
    return _answer_page(request, base, query.evidence, asking.kept_answer(query), query)


@router.get("/queries/{query_id}/confirm")
def confirm_form(request: Request, base: Technician, query_id: str) -> Response:
    query = kept_query(base, query_id)
    return render(
        request,
        "confirm.html",
        query=query,
        answer=asking.kept_answer(query),
        case=base.case(query.case_id) if query.case_id else None,
        solutions=solutions_offered(base),
    )


@router.post("/queries/{query_id}/confirm")
def confirm(
    request: Request,
    site: TheSite,
    base: Technician,
    query_id: str,
    form: Submitted,
    revision: int | None = None,
) -> Response:
    asking.confirm(site, base, query_id, revision, finding_of(form))
    return go(request, link(f"/queries/{kept_query(base, query_id).id}", done="confirmed"))


def _answer_page(
    request: Request, base: Base, evidence: Evidence, answer: Answer, query: KeptQuery | None
) -> Response:
    """An answer that was not kept has no address for its plots, so it carries the first."""
    shown = answer.cases[:CASES_SHOWN]
    plot = None
    if query is None and shown:
        plot = b64encode(pictures.comparison(base, evidence, answer, shown[0])).decode()
    return render(
        request,
        "answer.html",
        query=query,
        evidence=evidence,
        facts=case_facts(Case(evidence, "")) + rows_in_brief(evidence),
        answer=answer,
        closest=[(each, stored_case(base, each.id)) for each in shown],
        found=base.case(query.case_id) if query and query.case_id else None,
        measurements=base.measurement_types(),
        plot=plot,
    )
