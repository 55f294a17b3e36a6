"""Asking, and the queries that were kept."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from casebase.where import parse_where
from cbr.answer import Answer
from cbr.engine.answering import QueryOptions
from cbr.engine.following import asked
from cbr.engine.listing import query_summary
from cbr.engine.queries import MOST_DAYS, KeptQuery, Purged, kept_query, open_queries, purge_queries
from cbr.engine.work_listing import given_and_filled_in
from cbr.web import asking
from cbr.web.access import Maintainer, Viewer, require, user_of
from cbr.web.api import shapes
from cbr.web.browsing import PER_PAGE, Filters, PageNumber
from cbr.web.given import Given
from cbr.web.rendering import as_json
from cbr.web.site import TheSite

router = APIRouter(tags=["Diagnosis"])


@router.post("/diagnose", response_model=Answer, openapi_extra=shapes.EVIDENCE)
def diagnose(
    request: Request,
    site: TheSite,
    base: Viewer,
    fields: Given,
    where: Filters,
    k: Annotated[int | None, Query(ge=1, le=1000, description="How many cases vote.")] = None,
    method: str | None = None,
    after: Annotated[str | None, Query(description="Add to this kept query's evidence.")] = None,
    correct: Annotated[bool, Query(description="Correct that evidence instead.")] = False,
    keep: Annotated[bool | None, Query(description="By default yes, unless a viewer asks.")] = None,
) -> Response:
    """Answer one query, and keep it for confirming."""
    if keep:
        require(request, "technician")
    keep = keep is not False and user_of(request).may("technician")
    if not correct:
        fields = {name: value for name, value in fields.items() if value not in (None, "")}
    evidence, earlier = asked(base, fields, after, correct)
    options = QueryOptions(method, k, parse_where(where), follows=earlier, corrects=correct)
    return as_json(asking.ask(site, base, base.query(evidence), options, keep).to_dict())


@router.get("/queries")
def list_open_queries(base: Viewer, page: PageNumber = 1) -> list[dict[str, Any]]:
    """The latest query of each investigation without a finding, newest first, 50 a page."""
    return list(map(_summary, open_queries(base, PER_PAGE, (page - 1) * PER_PAGE)))


@router.delete("/queries")
def purge_open_queries(
    base: Maintainer,
    older_than: Annotated[int, Query(ge=0, le=MOST_DAYS, description="In days.")],
    readings: Annotated[bool, Query(description="Also those that trends show.")] = False,
) -> Purged:
    """Delete old open queries and their files for good, except those of standing alerts."""
    return purge_queries(base, older_than, readings)


@router.get("/queries/{query_id}")
def read_query(base: Viewer, query_id: str) -> dict[str, Any]:
    """A kept query, with the answer that it was given."""
    return _summary(kept_query(base, query_id))


@router.get("/diagnoses")
def list_diagnoses(base: Viewer) -> dict[str, int]:
    """Each diagnosis with its number of cases, commonest first."""
    return base.diagnoses()


@router.get("/measurements")
def list_measurements(base: Viewer) -> dict[str, str]:
    """The base's measurements: each is a number or a category."""
    return dict(base.measurement_types())


def _summary(query: KeptQuery) -> dict[str, Any]:
    given, filled_in = map(dict, given_and_filled_in(query.given, query.evidence))
    links = {"investigation": f"q{query.investigation}", "case_id": query.case_id}
    facts = {"given": given, "filled_in": filled_in}
    return query_summary(query) | links | facts | {"answer": query.answer}
