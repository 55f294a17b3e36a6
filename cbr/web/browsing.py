"""Finding, adding and removing cases, for the pages and the API alike."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Query

from casebase.cells.text import quoted
from casebase.errors import ConflictError, InputError
from casebase.fields import case_from
from casebase.model import Case
from casebase.store.cases import STORED, Selection, find_ids, get_cases
from cbr.engine import storing
from cbr.engine.base import Base

PER_PAGE = 50
MOST_WORDS = 20
States = Literal["active", "retired", "review", "all"]
PageNumber = Annotated[int, Query(ge=1, le=10**9)]
Search = Annotated[str, Query(max_length=500, description="Words that must all occur.")]
Filters = Annotated[
    list[str], Query(default_factory=list, max_length=20, description="FIELD=VALUE; repeatable.")
]
Revision = Annotated[int, Query(ge=1, description="The case's revision, as you last read it.")]


@dataclass(frozen=True)
class Listed:
    total: int
    cases: list[Case]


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
    base: Base, state: States, where: dict[str, str], search: str, page: int, size: int = PER_PAGE
) -> Listed:
    """Newest first."""
    if len(search.split()) > MOST_WORDS:
        raise InputError(f"Search for {MOST_WORDS} words at most.")
    ids = find_ids(base.store, Selection(STORED if state == "all" else (state,), where, search))
    return Listed(len(ids), get_cases(base.store, ids[::-1][(page - 1) * size : page * size]))


def add_case(base: Base, fields: dict[str, object]) -> storing.StoredCase:
    return storing.add_case(base, case_from(fields, base.attach, base.measurement_types()))


def unchanged_case(base: Base, case_id: int, revision: int) -> Case:
    case = base.case(case_id)
    if case.revision != revision:
        raise ConflictError(
            f"Case {case_id} was changed by someone else meanwhile, so your change was not saved."
            " Load it again to see theirs."
        )
    return case


def remove_case(base: Base, case_id: int, revision: int) -> None:
    with base.store.writing():
        base.remove(unchanged_case(base, case_id, revision).id)
