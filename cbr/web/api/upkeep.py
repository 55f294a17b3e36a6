"""Health, review, pruning and the history."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response

from casebase.model import NameField
from cbr.engine.base import LogEntry
from cbr.engine.curation import RULINGS, Ruling
from cbr.engine.health import Health
from cbr.engine.maintenance import Pruning
from cbr.engine.merging import MERGES
from cbr.web.access import Maintainer, Viewer
from cbr.web.rendering import as_json
from cbr.web.reports import Rule
from cbr.web.site import TheSite

router = APIRouter(tags=["Maintenance"])


@router.get("/health", response_model=Health)
def read_health(site: TheSite, base: Viewer) -> Response:
    """Probable wrong labels, conflicts, duplicates, thin spots, and each case's SOM cell."""
    return as_json(site.reports.health(base).future.result())


@router.post("/review")
def decide_on_cases(
    base: Maintainer, decision: Annotated[Ruling, Body()], cases: Annotated[list[int], Body()]
) -> dict[str, list[int]]:
    """Accept, reject, pin or unpin cases."""
    return {"changed": RULINGS[decision](base, cases)}


@router.post("/merge")
def merge_names(
    base: Maintainer,
    names: Annotated[list[str], Body(min_length=1)],
    into: Annotated[str, Body(min_length=1)],
    field: Annotated[NameField, Body()] = "diagnosis",
) -> dict[str, int]:
    """Give several diagnoses, or repairs, one name."""
    return {"changed": MERGES[field](base, names, into)}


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
    """Take back a change; by default the last one, whoever made it."""
    return base.undo(change)


def _summary(pruning: Pruning, change: int | None) -> dict[str, Any]:
    return vars(pruning) | {"kept": pruning.kept, "warnings": pruning.warnings, "change": change}
