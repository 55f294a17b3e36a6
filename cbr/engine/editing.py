"""Browsing and changing cases while other people do so too."""

from collections.abc import Sequence
from dataclasses import dataclass

from casebase.errors import ConflictError
from casebase.model import Case
from casebase.store.cases import Selection, find_ids, get_case, get_cases
from casebase.store.history import restore_case
from casebase.store.queries import track_records
from cbr.engine.base import Base


@dataclass(frozen=True)
class Listed:
    total: int
    cases: list[Case]


def page_of_cases(base: Base, selection: Selection, page: int, size: int) -> Listed:
    """Newest first."""
    ids = find_ids(base.store, selection)
    return Listed(len(ids), get_cases(base.store, ids[::-1][(page - 1) * size : page * size]))


def stored_case(base: Base, case_id: int) -> Case:
    """Even a removed one, to which an old answer or the history may still lead."""
    return get_case(base.store, case_id)


def track_record(base: Base, case_id: int) -> tuple[int, int, float] | None:
    """How often a case voted rightly, how often it voted, and the factor that this earns it."""
    right, used = track_records(base.store).get(case_id, (0, 0))
    library = base.library()
    factor = library["influence"][library["id"] == case_id]
    return (right, used, factor[0]) if used and len(factor) else None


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


def restore_cases(base: Base, case_ids: Sequence[int]) -> None:
    """Removed cases, in the state that they had."""
    listed = ", ".join(map(str, case_ids[:10])) + (", …" if len(case_ids) > 10 else "")
    with base.changing("restore", f"restored case {listed}") as change:
        for case_id in dict.fromkeys(case_ids):
            restore_case(change, case_id)
