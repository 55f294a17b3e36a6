"""Health, review, pruning and the history."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response

from cbr.engine.base import LogEntry
from cbr.engine.confirming import retention_policy, set_retention_policy
from cbr.engine.curation import RULINGS, Ruling
from cbr.engine.duplicates import Duplicates, plan_removal, remove_duplicates
from cbr.engine.health import Health
from cbr.engine.health_cases import Kind, flagged_cases
from cbr.engine.listing import case_summary
from cbr.engine.maintenance import Pruning
from cbr.retain.policies import POLICIES
from cbr.web.access import Maintainer, Viewer
from cbr.web.api import names
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.rendering import as_json
from cbr.web.reports import HEALTH, Rule
from cbr.web.site import TheSite

router = APIRouter(tags=["Maintenance"])
router.include_router(names.router)


@dataclass(frozen=True)
class Retention:
    policy: str
    policies: dict[str, str]  # what each means


@router.get("/health", response_model=Health)
def read_health(site: TheSite, base: Viewer) -> Response:
    """Probable wrong labels, conflicts, duplicates, thin spots, and each case's SOM cell."""
    return as_json(site.reports.health(base).future.result())


@router.get("/health/cases")
def read_flagged_cases(
    site: TheSite, base: Viewer, kind: Kind, page: PageNumber = 1
) -> dict[str, Any]:
    """The cases behind one kind of finding, in groups, 50 to a page."""
    found = flagged_cases(base, site.reports.health(base).future.result(), kind, page, PER_PAGE)
    groups = [
        {
            "title": its.title,
            "cases": [case_summary(e.case) | {"remark": e.remark} for e in its.cases],
        }
        for its in found.groups
    ]
    return vars(found) | {"groups": groups}


@router.get("/duplicates")
def preview_duplicates(site: TheSite, base: Viewer) -> Duplicates:
    """The case to keep of each set, and what would be lost with each copy."""
    site.reports.health(base)
    report = site.reports.latest[HEALTH]
    return plan_removal(base, report.job.future.result().duplicates, report.as_of)


@router.post("/duplicates/remove")
def remove_copies(
    site: TheSite,
    base: Maintainer,
    seen: Annotated[str, Body()],
    cases: Annotated[list[int] | None, Body()] = None,
) -> dict[str, list[int]]:
    """Remove these copies, or else the `plain` ones. 409 if they are no longer as `seen`."""
    report = site.reports.last_health(base)
    found = report.job.future.result().duplicates
    return {"removed": remove_duplicates(base, found, report.as_of, seen, cases)}


@router.post("/review")
def decide_on_cases(
    base: Maintainer, decision: Annotated[Ruling, Body()], cases: Annotated[list[int], Body()]
) -> dict[str, list[int]]:
    """Accept, reject, pin or unpin cases."""
    return {"changed": RULINGS[decision](base, cases)}


@router.get("/retention")
def read_retention(base: Viewer) -> Retention:
    """Which confirmed cases vote."""
    return Retention(retention_policy(base), POLICIES)


@router.put("/retention")
def set_retention(base: Maintainer, policy: Annotated[str, Body(embed=True)]) -> Retention:
    """For the cases that are confirmed from now on."""
    set_retention_policy(base, policy)
    return read_retention(base)


@router.post("/pruning/preview")
def preview_pruning(site: TheSite, base: Maintainer, method: Rule = "drop4") -> Response:
    """Which cases would be retired, and what that does to accuracy. Changes nothing."""
    return as_json(_summary(site.reports.pruning(base, method).future.result(), None))


@router.post("/pruning/apply")
def apply_pruning(site: TheSite, base: Maintainer, method: Rule, as_of: int) -> Response:
    """Retire the cases of the preview that gave this `as_of`. 409 if the base has changed."""
    return as_json(_summary(*site.reports.apply(base, method, as_of)))


@router.get("/history")
def read_history(
    base: Viewer, limit: Annotated[int, Query(ge=1, le=10_000)] = 50
) -> list[LogEntry]:
    """Who changed what, newest first."""
    return base.history(limit=limit)


@router.post("/undo")
def undo_change(base: Maintainer, change: int | None = None) -> LogEntry:
    """Take back a change; by default the last one, whoever made it.

    Name the `change` in a request that may be sent again: it is then taken back only once.
    """
    return base.undo(change)


def _summary(pruning: Pruning, change: int | None) -> dict[str, Any]:
    return vars(pruning) | {"kept": pruning.kept, "warnings": pruning.warnings, "change": change}
