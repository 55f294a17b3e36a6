"""The review queue, pruning, the history and the models' report."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from casebase.errors import InputError
from casebase.model import WRONG
from cbr.engine.confirming import retention_policy, set_retention_policy
from cbr.engine.curation import RULINGS, Ruling
from cbr.models.ranking import last_ranking
from cbr.retain.policies import POLICIES
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, page_of_cases
from cbr.web.pages import health, words
from cbr.web.rendering import go, link, render
from cbr.web.reports import Rule
from cbr.web.site import TheSite

router = APIRouter()
router.include_router(health.router)
router.include_router(words.router)
Typed = Annotated[str, Form()]


@router.get("/maintain/review")
def review_queue(request: Request, base: Viewer, page: PageNumber = 1) -> Response:
    found = page_of_cases(base, "review", {}, "", page)
    return render(
        request,
        "review.html",
        found=found,
        page=page,
        pages=-(-found.total // PER_PAGE),
        policy=retention_policy(base),
        policies=POLICIES,
    )


@router.post("/maintain/review")
def decide(
    request: Request, base: Maintainer, case: int, decision: Ruling, queue: bool = False
) -> Response:
    RULINGS[decision](base, [case])
    return go(request, link("/maintain/review" if queue else f"/cases/{case}", done="saved"))


@router.post("/maintain/retention")
def set_retention(request: Request, base: Maintainer, policy: Typed) -> Response:
    set_retention_policy(base, policy)
    return go(request, link("/maintain/review", done="saved"))


@router.get("/maintain/prune")
def show_pruning(
    request: Request, site: TheSite, base: Viewer, method: Rule = "drop4", page: PageNumber = 1
) -> Response:
    report = site.reports.latest.get(method)
    failure = report and report.job.is_ready() and report.job.future.exception()
    ready = report and report.job.future.done() and not failure
    pruning = report.job.future.result() if report and ready else None
    retire = sorted(pruning.retire, key=lambda each: each.reason != WRONG) if pruning else []
    return render(
        request,
        "prune.html",
        method=method,
        job=report and report.job,
        failure=failure,
        pruning=pruning,
        is_current=report and report.is_current(base),
        listed=retire[(page - 1) * PER_PAGE : page * PER_PAGE],
        page=page,
        pages=-(-len(retire) // PER_PAGE),
    )


@router.post("/maintain/prune")
def preview_pruning(
    request: Request, site: TheSite, base: Maintainer, method: Annotated[Rule, Form()]
) -> Response:
    site.reports.pruning(base, method)
    return go(request, link("/maintain/prune", method=method))


@router.post("/maintain/prune/apply")
def apply_pruning(
    request: Request, site: TheSite, base: Maintainer, method: Rule, as_of: int
) -> Response:
    def retire() -> None:
        if site.reports.apply(base, method, as_of)[1] is None:
            raise InputError("This pruning has no case to retire.")

    return go(request, site.once(base, (method, as_of), retire, "/maintain/history?done=pruned"))


@router.get("/maintain/history")
def show_history(
    request: Request, base: Viewer, page: Annotated[int, Query(ge=1, le=10_000)] = 1
) -> Response:
    entries = base.history(limit=page * PER_PAGE + 1)[(page - 1) * PER_PAGE :]
    more = len(entries) > PER_PAGE
    return render(request, "history.html", entries=entries[:PER_PAGE], page=page, more=more)


@router.post("/maintain/undo")
def undo(request: Request, site: TheSite, base: Maintainer, change: int) -> Response:
    then = "/maintain/history?done=undone"
    return go(request, site.once(base, change, lambda: base.undo(change), then))


@router.get("/maintain/models")
def show_models(request: Request, base: Viewer) -> Response:
    return render(request, "models.html", is_ranked=last_ranking(base) is not None)


@router.get("/maintain/api")
def show_api(request: Request, _: Viewer) -> Response:
    return render(request, "api.html", paths=request.app.openapi()["paths"])
