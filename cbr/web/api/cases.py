"""Browsing, adding, correcting and removing cases."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response
from pydantic import BaseModel

from casebase.errors import InputError
from casebase.where import parse_where
from cbr.engine import editing, storing
from cbr.engine.base import LogEntry
from cbr.engine.editing import Clash, ClashError, Erased
from cbr.engine.investigations import investigation_of_case
from cbr.engine.listing import case_summary, stored_summary
from cbr.engine.resending import add_once
from cbr.web import browsing
from cbr.web.access import Maintainer, Technician, Viewer
from cbr.web.api import shapes
from cbr.web.browsing import Filters, PageNumber, Revision, Search, States
from cbr.web.given import Given
from cbr.web.rendering import as_json

router = APIRouter(tags=["Cases"])

Key = Annotated[
    str | None,
    Header(
        max_length=200, description="Any text of your own that is new for each case, as a UUID is."
    ),
]


class Conflict(BaseModel):
    """Send the edit again with this `revision` to replace their values."""

    detail: str
    revision: int | None = None
    conflicts: list[Clash] = []


@router.get("/cases")
def list_cases(
    base: Viewer,
    where: Filters,
    search: Search = "",
    state: States = "active",
    page: PageNumber = 1,
    size: Annotated[int, Query(ge=1, le=1000)] = browsing.PER_PAGE,
) -> dict[str, Any]:
    """One page of `cases`, newest first, and their `total`. `state=review` is the review queue,
    and `where=diagnosis=` gives the orders without a cause."""
    found = browsing.page_of_cases(base, state, parse_where(where), search, page, size)
    return {"total": found.total, "cases": list(map(case_summary, found.cases))}


@router.post("/cases", status_code=201, openapi_extra=shapes.NEW_CASE)
def add_case(
    base: Technician, fields: Given, response: Response, idempotency_key: Key = None
) -> dict[str, Any]:
    """Add one solved case. `findings` may list several, each with its `repairs`.

    Sent again with the same key, it gives the same case with 200; with other content, 409.
    """
    doubts = editing.doubts_on_diagnoses(base, fields)
    sent = add_once(base, fields, idempotency_key, refuse_unlike=True)
    response.status_code = 200 if sent.again else 201
    return stored_summary(replace(sent.stored, warnings=doubts + sent.stored.warnings))


@router.get("/cases/{case_id}")
def read_case(base: Viewer, case_id: int) -> dict[str, Any]:
    """One case, with its `revision` and any `investigation` that it came from."""
    case, investigation = base.case(case_id), investigation_of_case(base, case_id)
    return case_summary(case) | {"investigation": investigation and investigation.id}


@router.patch(
    "/cases/{case_id}",
    openapi_extra=shapes.CHANGES,
    response_model=dict[str, Any],
    responses={409: {"model": Conflict, "description": "Someone else changed the same field."}},
)
def edit_case(base: Technician, case_id: int, revision: Revision, fields: Given) -> Response:
    """Change some fields, and merge with what others saved since. `changed` says whether any did.

    An empty value clears a field or detaches a file, and an empty `row:2` an inspection's row. A
    `repair` after a failed one is the next attempt. `findings` replaces all findings and attempts.
    """
    doubts = editing.doubts_on_diagnoses(base, fields)
    try:
        edited = storing.edit_case(base, case_id, fields, revision)
    except ClashError as error:
        refusal = {"detail": str(error), "revision": error.revision, "conflicts": error.clashes}
        return as_json(refusal, 409)
    return as_json(stored_summary(replace(edited, warnings=doubts + edited.warnings)))


@router.delete("/cases/{case_id}", status_code=204)
def remove_case(base: Maintainer, case_id: int, revision: Revision) -> None:
    """Remove a case. Undo or restoring brings it back."""
    editing.remove_case(base, case_id, revision)


@router.post("/cases/{case_id}/restore")
def restore_case(base: Maintainer, case_id: int) -> dict[str, Any]:
    """Bring a removed case back. `state=removed` lists them."""
    editing.restore_cases(base, [case_id])
    return case_summary(base.case(case_id))


@router.post("/cases/{case_id}/purge")
def purge_case(base: Maintainer, case_id: int, revision: Revision, yes: bool = False) -> Erased:
    """Erase a case for good, with its history and files. It needs `yes=true`."""
    if not yes:
        raise InputError("A purge cannot be undone. Add yes=true to go ahead, or remove the case.")
    return editing.purge_case(base, case_id, revision)


@router.get("/cases/{case_id}/history")
def read_case_history(base: Viewer, case_id: int) -> list[LogEntry]:
    """Who changed what in a case, oldest first."""
    return base.history(case_id)
