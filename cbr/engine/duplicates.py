"""Removing the cases that were entered twice, without losing what only a copy says."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from casebase.cells.text import cell_text
from casebase.counting import counted
from casebase.errors import ConflictError, InputError
from casebase.flattened import fields_of
from casebase.model import Attachment, Case, spelling_key
from casebase.names import STATUS
from casebase.store.cases import get_cases
from casebase.store.census import confirmed_cases
from casebase.store.loading import changed_ids
from cbr.engine.base import Base
from cbr.retain.findings import Cases


@dataclass(frozen=True)
class Difference:
    field: str
    copy: str
    kept: str | None


@dataclass(frozen=True)
class Copy:
    id: int
    lost: list[Difference]  # what it says, and the kept case does not
    pinned: bool
    confirmed: bool  # its investigation would be left without a finding

    @property
    def is_plain(self) -> bool:
        """Whether it adds nothing but its own number, which any second entry has."""
        return not (self.pinned or self.confirmed) and all(each.field == "id" for each in self.lost)


@dataclass(frozen=True)
class DuplicateSet:
    keep: int
    copies: list[Copy]


@dataclass(frozen=True)
class Duplicates:
    sets: list[DuplicateSet]
    plain: list[int]  # the copies that add nothing
    seen: str  # changes whenever one of the cases does


def plan_removal(base: Base, found: Iterable[Cases], as_of: int) -> Duplicates:
    """From the duplicates of a health report. A case that changed after it is left out."""
    sets, revisions = [], []
    with base.store.reading():
        changed, confirmed = changed_ids(base.store, as_of), confirmed_cases(base.store)
        for each in found:
            cases = get_cases(base.store, (at for at in each.ids if at not in changed))
            if cases[1:]:
                sets.append(_set_of(cases, confirmed))
                revisions.append([(case.id, case.revision) for case in cases])
    plain = [copy.id for each in sets for copy in each.copies if copy.is_plain]
    return Duplicates(sets, plain, hashlib.sha256(repr(revisions).encode()).hexdigest()[:16])


def remove_duplicates(
    base: Base, found: Iterable[Cases], as_of: int, seen: str, chosen: Collection[int] | None = None
) -> list[int]:
    """In one change: the `chosen` copies, or else all that add nothing."""
    with base.store.writing():
        plan = plan_removal(base, found, as_of)
        if plan.seen != seen:
            raise ConflictError(
                "These duplicates have changed since they were listed, so this was not applied."
                " Look at them again."
            )
        ids = plan.plain if chosen is None else sorted(set(chosen))
        if others := set(ids) - {copy.id for each in plan.sets for copy in each.copies}:
            raise InputError(f"Case {min(others)} is not listed as a copy. Nothing was removed.")
        if ids:
            with base.changing("remove", f"removed {counted(len(ids), 'duplicate')}") as change:
                for case_id in ids:
                    change.set_state(case_id, "removed")
    return ids


def _set_of(cases: list[Case], confirmed: set[int]) -> DuplicateSet:
    """Keeps a pinned case, else the one that says most, else a confirmed one, else the oldest."""
    said = {case.id: _said(case) for case in cases}

    def worth(case: Case) -> tuple[int, ...]:
        says = len(said[case.id]), len(case.notes or "")
        return case.pinned, *says, case.id in confirmed, -case.id

    keep = max(cases, key=worth).id
    copies = [
        Copy(c.id, _lost(said[c.id], said[keep]), c.pinned, c.id in confirmed)
        for c in cases
        if c.id != keep
    ]
    return DuplicateSet(keep, copies)


def _said(case: Case) -> dict[str, object]:
    return {name: value for name, value in fields_of(case).items() if name not in STATUS}


def _lost(copy: dict[str, object], kept: dict[str, object]) -> list[Difference]:
    return [
        Difference(name, _text(value), _text(kept[name]) if name in kept else None)
        for name, value in copy.items()
        if _essence(value) != _essence(kept.get(name))
    ]


def _essence(value: object) -> str:
    return value.digest if isinstance(value, Attachment) else spelling_key(cell_text(value))


def _text(value: object) -> str:
    return value.name if isinstance(value, Attachment) else cell_text(value)
