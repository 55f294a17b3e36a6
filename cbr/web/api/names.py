"""Names and words: merging, causes for orders without one, repeats, and the glossary."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from casebase.model import NameField
from cbr.engine import words
from cbr.engine.grouping import proposed_groups
from cbr.engine.labelling import accept_as_shown, accept_sure, page_of_suggestions
from cbr.engine.listing import case_summary
from cbr.engine.merge_preview import MergePreview, apply_merge, names_in_use, preview_merge
from cbr.engine.merging import merge_names
from cbr.engine.registering import Registered
from cbr.engine.repeats import WITHIN_DAYS, Offender, repeat_offenders
from cbr.retain.findings import Spellings
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search

router = APIRouter()
Names = Annotated[list[str], Body(min_length=1)]
OfField = Annotated[NameField, Body()]


@router.get("/names")
def read_names(base: Viewer, field: NameField = "diagnosis", search: Search = "") -> dict[str, int]:
    """Each diagnosis, or each repair, with its number of cases."""
    return {each.name: len(each.cases) for each in names_in_use(base, field, search)}


@router.get("/merge/preview")
def preview_names(
    base: Viewer, name: Annotated[list[str], Query()], field: NameField = "diagnosis"
) -> MergePreview:
    """The cases of each `name`, and the `seen` that a merge of just those takes."""
    return preview_merge(base, field, name)


@router.post("/merge")
def merge(
    base: Maintainer,
    names: Names,
    into: Annotated[str, Body(min_length=1)],
    field: OfField = "diagnosis",
    seen: Annotated[str | None, Body()] = None,
) -> dict[str, int]:
    """Give several diagnoses, or repairs, one name. 409 if they are no longer as `seen`."""
    return {"changed": apply_merge(base, field, names, into, seen)}


@router.get("/spellings")
def read_spellings(base: Viewer) -> list[Spellings]:
    """The groups of diagnoses, and of repairs, that are probably one."""
    return proposed_groups(base)


@router.post("/spellings")
def merge_spellings(base: Maintainer, merges: dict[NameField, dict[str, str]]) -> dict[str, int]:
    """In one change. Under `diagnosis` and `repair`, give the new name of each old one."""
    return {"changed": merge_names(base, merges)}


@router.get("/causes")
def read_suggestions(base: Viewer, page: PageNumber = 1) -> dict[str, Any]:
    """The orders without a cause, 50 to a page, each with a suggestion."""
    total, found = page_of_suggestions(base, page, PER_PAGE)
    orders = [
        case_summary(each.case)
        | {"suggested": each.diagnosis, "confidence": each.confidence}
        | {"sure": each.sure, "named": each.named}
        for each in found
    ]
    return {"total": total, "cases": orders}


@router.post("/causes")
def accept_suggestions(base: Maintainer, suggested: dict[int, str]) -> dict[str, list[int]]:
    """Give each case's number with its suggestion. 409 if that is no longer the suggestion."""
    return {"changed": accept_as_shown(base, suggested)}


@router.post("/causes/sure")
def accept_sure_suggestions(base: Maintainer) -> dict[str, list[int]]:
    """Accept every suggestion of 90% or more, in one change."""
    return {"changed": accept_sure(base)}


@router.get("/repeats")
def read_repeats(base: Viewer, within: Annotated[int, Query(ge=1)] = WITHIN_DAYS) -> list[Offender]:
    """The machines that had a fault again within these days of its repair, worst first."""
    return repeat_offenders(base, within)


@router.get("/glossary")
def read_glossary(base: Viewer, word: Search = "", shipped: bool = False) -> list[words.Entry]:
    """The plant's own shorthand. With a `word`, all that mean the same."""
    return words.entries_of(base, shipped, word.strip() or None)


@router.post("/glossary")
def add_to_glossary(base: Maintainer, meanings: dict[str, str]) -> Registered:
    """Give the meaning of each phrase."""
    return words.add_entries(base, meanings)


@router.delete("/glossary")
def remove_from_glossary(base: Maintainer, phrase: Search) -> dict[str, list[str]]:
    """Take out one of the plant's entries, or turn a built-in one off."""
    return {"removed": words.remove_entries(base, [phrase])}


@router.get("/healthy")
def read_healthy(base: Viewer) -> list[str]:
    """The diagnoses that mean that nothing is wrong."""
    return list(base.register().healthy.names)


@router.put("/healthy")
def set_healthy(base: Maintainer, diagnoses: Names) -> list[str]:
    """Replace them."""
    words.name_healthy(base, diagnoses)
    return read_healthy(base)
