"""Browsing and changing cases while other people do so too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from casebase.errors import ConflictError
from casebase.model import Case
from casebase.names import field_named, finding_part
from casebase.store.cases import Selection, find_ids, get_case, get_cases
from casebase.store.edits import Choice, Choices, Clash, ClashError, case_at  # noqa: F401 - for front ends
from casebase.store.history import restore_case
from casebase.store.purging import Erased
from casebase.store.queries import track_records
from cbr.engine.base import Base
from cbr.engine.new_names import MistypedError, check_diagnoses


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


def case_as_read(base: Base, case_id: int, revision: int) -> Case:
    return case_at(base.store, base.case(case_id).id, revision)


def authors_since(base: Base, read: Case) -> list[str]:
    """Who has changed a case after it was read."""
    since = base.history(read.id)[read.revision :]
    return list(dict.fromkeys(entry.author for entry in since))


def diagnoses_in(fields: Mapping[str, object]) -> list[str]:
    """Those that the fields of a new or an edited case name, in whichever way."""
    inner = [each for name in ("findings", "inspection") for each in _items(fields.get(name))]
    return [
        each
        for own in (fields, *inner)
        if isinstance(own, Mapping)
        for name, value in own.items()
        if (part := finding_part(field_named(name) or "")) and part[0] == "diagnosis"
        for each in _items(value)
        if isinstance(each, str)
    ]


def _items(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [value]


def doubts_on_diagnoses(base: Base, fields: Mapping[str, object]) -> tuple[str, ...]:
    """For a script, which cannot be asked whether it meant a new diagnosis. Ask before saving."""
    doubts = []
    for name in diagnoses_in(fields):
        try:
            check_diagnoses(base, [name])
        except MistypedError as error:
            doubts.append(f"{error} It was saved as a new diagnosis.")
    return tuple(doubts)


def track_record(base: Base, case_id: int) -> tuple[int, int, float] | None:
    """How often a case voted rightly, how often it voted, and the factor that this earns it."""
    right, used = track_records(base.store).get(case_id, (0, 0))
    library = base.library()
    factor = library["influence"][library["id"] == case_id]
    return (right, used, factor[0]) if used and len(factor) else None


def remove_case(base: Base, case_id: int, revision: int) -> None:
    with base.store.writing():
        base.remove(_as_seen(base.case(case_id), revision).id)


def purge_case(base: Base, case_id: int, revision: int) -> Erased:
    return base.purge(_as_seen(stored_case(base, case_id), revision).id)


def restore_cases(base: Base, case_ids: Sequence[int]) -> None:
    """Removed cases, in the state that they had."""
    listed = ", ".join(map(str, case_ids))
    with base.changing("restore", f"restored case {listed}") as change:
        for case_id in dict.fromkeys(case_ids):
            restore_case(change, case_id)


def _as_seen(case: Case, revision: int) -> Case:
    if case.revision != revision:
        raise ConflictError(
            f"Case {case.id} was changed by someone else meanwhile, so it stays."
            " Load it again to see their change."
        )
    return case
