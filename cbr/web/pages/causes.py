"""Cleaning up causes: merging names, labelling the orders that have none, and what came back."""

from collections import defaultdict
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from casebase.errors import InputError
from casebase.model import NameField
from cbr.engine.editing import stored_case
from cbr.engine.grouping import proposed_groups
from cbr.engine.labelling import accept_as_shown, accept_sure, page_of_suggestions
from cbr.engine.merge_preview import apply_merge, names_in_use, preview_merge
from cbr.engine.merging import merge_names
from cbr.engine.repeats import WITHIN_DAYS, repeat_offenders
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.given import Submitted, text_of, texts_of
from cbr.web.rendering import go, link, render
from cbr.web.site import TheSite

router = APIRouter(prefix="/maintain")
GROUPS_PER_PAGE = 40
NAMES_PER_PAGE = 200
EXAMPLES = 3
MERGED = "/maintain/history?done=merged"
Chosen = Annotated[list[str], Query(default_factory=list, max_length=NAMES_PER_PAGE)]


@router.get("/names")
def choose_names(
    request: Request,
    base: Viewer,
    name: Chosen,
    field: NameField = "diagnosis",
    search: Search = "",
    page: PageNumber = 1,
) -> Response:
    """The names that are ticked stay so through searches and pages."""
    found = names_in_use(base, field, search)
    shown = found[(page - 1) * NAMES_PER_PAGE : page * NAMES_PER_PAGE]
    earlier = [
        each for each in names_in_use(base, field) if each.name in name and each not in shown
    ]
    return render(
        request,
        "names.html",
        names=earlier + shown,
        asked={"field": field, "search": search, "name": name},
        page=page,
        pages=-(-len(found) // NAMES_PER_PAGE),
    )


@router.get("/merge")
def show_merge(
    request: Request, base: Viewer, name: Chosen, field: NameField = "diagnosis", into: str = ""
) -> Response:
    preview = preview_merge(base, field, name)
    examples = {
        each.name: [stored_case(base, at) for at in each.cases[: -EXAMPLES - 1 : -1]]
        for each in preview.names
    }
    into = into if into in examples else preview.names[0].name
    return render(request, "merge.html", preview=preview, examples=examples, into=into)


@router.post("/merge")
def merge(
    request: Request,
    site: TheSite,
    base: Maintainer,
    form: Submitted,
    field: NameField = "diagnosis",
    seen: str | None = None,
) -> Response:
    """A name that was typed goes before the one that is ticked."""
    names, into = texts_of(form, "name"), text_of(form, "new") or text_of(form, "into") or ""

    def apply() -> None:
        _require_some(apply_merge(base, field, names, into, seen))

    return go(request, site.once(base, (field, names, into), apply, MERGED))


@router.get("/spellings")
def show_spellings(request: Request, base: Viewer, page: PageNumber = 1) -> Response:
    groups = proposed_groups(base)
    return render(
        request,
        "spellings.html",
        groups=groups[(page - 1) * GROUPS_PER_PAGE : page * GROUPS_PER_PAGE],
        page=page,
        pages=-(-len(groups) // GROUPS_PER_PAGE),
    )


@router.post("/spellings")
def merge_spellings(request: Request, site: TheSite, base: Maintainer, form: Submitted) -> Response:
    fields, names, intos = (texts_of(form, each) for each in ("field", "name", "into"))
    known: dict[str, NameField] = {each: each for each in get_args(NameField)}
    if not len(fields) == len(names) == len(intos) or set(fields) - known.keys():
        raise InputError("Each name needs its field and the name that it becomes.")
    merges: defaultdict[NameField, dict[str, str]] = defaultdict(dict)
    for field, old, new in zip(fields, names, intos, strict=True):
        merges[known[field]][old] = new.strip() or old
    return go(
        request, site.once(base, merges, lambda: _require_some(merge_names(base, merges)), MERGED)
    )


@router.get("/causes")
def show_suggestions(request: Request, base: Viewer, page: PageNumber = 1) -> Response:
    total, found = page_of_suggestions(base, page, PER_PAGE)
    pages = -(-total // PER_PAGE)
    if page > pages > 0:  # the last page has been accepted
        return go(request, link("/maintain/causes", **{**request.query_params, "page": pages}))
    return render(request, "causes.html", suggestions=found, total=total, page=page, pages=pages)


@router.post("/causes")
def accept_suggestions(
    request: Request, site: TheSite, base: Maintainer, form: Submitted, page: PageNumber = 1
) -> Response:
    """Each `ticked` is a case's number and the cause that was shown for it."""
    pairs = (each.partition(" ") for each in texts_of(form, "ticked"))
    shown = {int(at): cause for at, _, cause in pairs if at.isdecimal() and len(at) < 19}
    then = link("/maintain/causes", page=page, done="saved")
    return go(request, site.once(base, shown, lambda: accept_as_shown(base, shown), then))


@router.post("/causes/sure")
def accept_sure_suggestions(request: Request, site: TheSite, base: Maintainer) -> Response:
    def accept() -> None:
        if not accept_sure(base):
            raise InputError("No suggestion reaches 90%, so none was accepted.")

    return go(request, site.once(base, "sure", accept, "/maintain/causes?done=saved"))


@router.get("/repeats")
def show_repeats(
    request: Request,
    base: Viewer,
    within: Annotated[int, Query(ge=1)] = WITHIN_DAYS,
    page: PageNumber = 1,
) -> Response:
    found = repeat_offenders(base, within)
    return render(
        request,
        "repeats.html",
        offenders=found[(page - 1) * PER_PAGE : page * PER_PAGE],
        within=within,
        without_cause=int(base.library().without_cause.sum()),
        page=page,
        pages=-(-len(found) // PER_PAGE),
    )


def _require_some(changed: int) -> None:
    if not changed:
        raise InputError("Every name stays as it is, so there is nothing to merge.")
