"""Finding, adding and removing cases, for the pages and the API alike."""

from typing import Annotated, Literal

from fastapi import Query

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.where import Where
from cbr.engine import editing
from cbr.engine.base import STORED, Base, Selection

PER_PAGE = 50
MOST_WORDS = 20
States = Literal["active", "retired", "review", "all", "removed"]
PageNumber = Annotated[int, Query(ge=1, le=10**9)]
Search = Annotated[str, Query(max_length=500, description="Words that must all occur.")]
Filters = Annotated[
    list[str],
    Query(
        default_factory=list,
        max_length=20,
        description="FIELD=VALUE, or with != < <= > >=; repeatable.",
    ),
]
Revision = Annotated[int, Query(ge=1, description="The case's revision, as you last read it.")]


def pairs(given: list[str]) -> dict[str, str]:
    """From NAME=VALUE texts; empty ones are left out."""
    found: dict[str, str] = {}
    for pair in filter(str.strip, given):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals:
            raise InputError(f"Write {quoted(pair)} as NAME=VALUE, such as machine=P-101.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{quoted(name)} is given twice. Give it once.")
    return found


def page_of_cases(
    base: Base, state: States, where: Where, search: str, page: int, size: int = PER_PAGE
) -> editing.Listed:
    if len(search.split()) > MOST_WORDS:
        raise InputError(f"Search for {MOST_WORDS} words at most.")
    selection = Selection(STORED if state == "all" else (state,), where, search)
    return editing.page_of_cases(base, selection, page, size)
