"""Browsing, adding, correcting and importing cases."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from casebase.where import parse_where
from cbr.engine import editing, storing
from cbr.engine.base import LogEntry
from cbr.engine.listing import case_summary, stored_summary
from cbr.web import browsing
from cbr.web.access import Maintainer, Technician, Viewer
from cbr.web.api import shapes
from cbr.web.browsing import Filters, PageNumber, Revision, Search, States
from cbr.web.given import Given

router = APIRouter(tags=["Cases"])


@router.get("/cases")
def list_cases(
    base: Viewer,
    where: Filters,
    search: Search = "",
    state: States = "active",
    page: PageNumber = 1,
    size: Annotated[int, Query(ge=1, le=1000)] = browsing.PER_PAGE,
) -> dict[str, Any]:
    """One page of `cases`, newest first, and their `total`. `state=review` is the review queue."""
    found = browsing.page_of_cases(base, state, parse_where(where), search, page, size)
    return {"total": found.total, "cases": list(map(case_summary, found.cases))}


@router.post("/cases", status_code=201, openapi_extra=shapes.NEW_CASE)
def add_case(base: Technician, fields: Given) -> dict[str, Any]:
    """Add one solved case."""
    return stored_summary(storing.add_fields(base, fields))


@router.get("/cases/{case_id}")
def read_case(base: Viewer, case_id: int) -> dict[str, Any]:
    """One case, with its `revision`."""
    return case_summary(base.case(case_id))


@router.patch("/cases/{case_id}", openapi_extra=shapes.CHANGES)
def edit_case(base: Technician, case_id: int, revision: Revision, fields: Given) -> dict[str, Any]:
    """Change some fields; an empty value clears one. 409 if someone else changed the case first."""
    return stored_summary(storing.edit_case(base, case_id, fields, revision))


@router.delete("/cases/{case_id}", status_code=204)
def remove_case(base: Maintainer, case_id: int, revision: Revision) -> None:
    """Remove a case. Undo brings it back."""
    editing.remove_case(base, case_id, revision)


@router.get("/cases/{case_id}/history")
def read_case_history(base: Viewer, case_id: int) -> list[LogEntry]:
    """Who changed what in a case, oldest first."""
    return base.history(case_id)
