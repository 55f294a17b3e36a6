"""Cleaning up causes: grouping their spellings, and labelling the orders that have none."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from casebase.errors import ConflictError, InputError
from casebase.model import NameField
from cbr.engine.grouping import proposed_groups
from cbr.engine.labelling import accept_causes, suggest_causes
from cbr.engine.merging import merge_names
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber
from cbr.web.rendering import go, link, render

router = APIRouter(prefix="/maintain")
MOST_NAMES = 300  # a form takes a thousand fields; the rest are shown once these are merged


@router.get("/spellings")
def show_spellings(request: Request, base: Viewer) -> Response:
    groups, room = [], MOST_NAMES
    for group in proposed_groups(base):
        if room:
            groups.append((group, list(group.counts)[:room]))
            room -= len(groups[-1][1])
    return render(request, "spellings.html", groups=groups)


@router.post("/spellings")
def merge_spellings(
    request: Request,
    base: Maintainer,
    field: Annotated[list[NameField], Form()],
    name: Annotated[list[str], Form()],
    into: Annotated[list[str], Form()],
) -> Response:
    if not len(field) == len(name) == len(into):
        raise InputError("Each name needs its field and the name that it becomes.")
    merges: defaultdict[NameField, dict[str, str]] = defaultdict(dict)
    for its_field, old, new in zip(field, name, into, strict=True):
        merges[its_field][old] = new.strip() or old
    if not merge_names(base, merges):
        raise InputError("Every name stays as it is, so there is nothing to merge.")
    return go(request, link("/maintain/history", done="merged"))


@router.get("/causes")
def show_suggestions(request: Request, base: Viewer, page: PageNumber = 1) -> Response:
    library = base.library()
    ids = library["id"][library.without_cause].tolist()
    shown = ids[(page - 1) * PER_PAGE : page * PER_PAGE]
    return render(
        request,
        "causes.html",
        suggestions=suggest_causes(base, shown) if shown else [],
        total=len(ids),
        page=page,
        pages=-(-len(ids) // PER_PAGE),
    )


@router.post("/causes")
def accept_suggestions(
    request: Request, base: Maintainer, ticked: Annotated[list[str] | None, Form()] = None
) -> Response:
    """Each of `ticked` is a case's number and the cause that was shown for it."""
    shown = dict(each.partition(" ")[::2] for each in ticked or ())
    if not shown or not all(map(str.isdecimal, shown)):
        raise InputError("Tick the suggestions to accept.")
    found = suggest_causes(base, list(map(int, shown)))
    if any(each.diagnosis != shown.get(str(each.case.id)) for each in found):
        raise ConflictError("The suggestions have changed, so none was accepted. Load them again.")
    accept_causes(base, found)
    return go(request, link("/maintain/causes", done="saved"))
