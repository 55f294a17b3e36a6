"""The open work, and recording what was found and done."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from casebase.errors import InputError
from casebase.model import Finding, Outcome, Repair
from cbr.engine import investigations
from cbr.engine.listing import case_summary
from cbr.engine.work_listing import whole_summary, work_summary
from cbr.web import asking
from cbr.web.access import Technician, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search

router = APIRouter(tags=["Work"])


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class Attempt(_Body):
    repair: str = Field(min_length=1)
    outcome: Outcome | None = None


class Found(_Body):
    """What is left out stays as it is on record, and "" clears it."""

    diagnosis: str = ""
    repair: str | None = None
    outcome: Literal[Outcome, "unknown"] | None = None
    severity: str | None = None
    component: str | None = None
    point: str | None = None
    repairs: list[Attempt] | None = Field(None, description="In place of the attempts on record.")

    def statement(self) -> asking.Statement:
        tried = self.repairs
        attempts = None if tried is None else tuple(Repair(a.repair, a.outcome) for a in tried)
        details = (self.repair, self.outcome, self.severity, self.component, self.point)
        return asking.Statement(self.diagnosis, *details, attempts)


class Confirmation(Found):
    """One finding, beside which any others stay; or else all the `findings`."""

    findings: list[Found] = Field([], max_length=20)
    notes: str | None = None
    new: bool = Field(False, description="A diagnosis that is much like a known one is meant.")

    def statements(self, _: tuple[Finding, ...]) -> list[asking.Statement]:
        if self.statement() != asking.Statement(""):
            raise InputError("Give either one finding's fields or findings, not both.")
        return [each.statement() for each in self.findings]


class Reason(_Body):
    why: str | None = None


@router.get("/work")
def list_open_work(
    base: Viewer, machine: Search = "", page: PageNumber = 1
) -> list[dict[str, Any]]:
    """The investigations that no repair has ended and nobody has closed, 50 a page."""
    found = investigations.open_work(base, machine or None, PER_PAGE, (page - 1) * PER_PAGE)
    return list(map(work_summary, found))


@router.get("/work/{query_id}")
def read_investigation(base: Viewer, query_id: str) -> dict[str, Any]:
    """The investigation of any of its queries, with the repairs that are left to try."""
    return whole_summary(base, investigations.investigation_of(base, query_id))


@router.post("/work/{query_id}/close")
def close_investigation(
    base: Technician, query_id: str, reason: Reason | None = None
) -> dict[str, Any]:
    """Take it off the open work."""
    investigations.close(base, [query_id], reason.why if reason else None)
    return read_investigation(base, query_id)


@router.post("/work/{query_id}/reopen")
def reopen_investigation(base: Technician, query_id: str) -> dict[str, Any]:
    """Put a closed one back."""
    investigations.reopen(base, query_id)
    return read_investigation(base, query_id)


@router.post("/queries/{query_id}/confirm")
def confirm_query(
    base: Technician,
    query_id: str,
    said: Confirmation,
    revision: Annotated[int | None, Query(description="Its case's, to confirm again.")] = None,
) -> dict[str, Any]:
    """Record what was found and done. A query and its follow-ups become one case."""
    stated = said.statements if said.findings else partial(asking.among, said.statement())
    saved = asking.confirm(base, query_id, revision, stated, said.notes, said.new)
    return case_summary(saved.case) | {"new_diagnoses": saved.new_diagnoses}
