"""A maintainer's own decisions: the review queue and pins."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from casebase.errors import InputError
from casebase.model import WRONG, Case
from casebase.store.cases import Selection
from casebase.store.rows import case_row
from cbr.engine.base import Base

Ruling = Literal["accept", "reject", "pin", "unpin"]
_ACTIVE = {"state": "active", "state_reason": None}


def review_queue(base: Base) -> Iterator[Case]:
    """Oldest first."""
    return base.cases(Selection(("review",)))


def accept(base: Base, case_ids: Sequence[int]) -> list[int]:
    """Let cases in review, or retired ones, take part. Returns those that this changed."""
    return _set(base, "review", "accepted", case_ids, _ACTIVE)


def reject(base: Base, case_ids: Sequence[int]) -> list[int]:
    """Retire cases as wrong: they stay stored, and inform nothing."""
    with base.store.writing():
        for case in map(base.case, case_ids):
            if case.pinned:
                raise InputError(f"Case {case.id} is pinned. Release it with `cbr pin --off`.")
        wrong = {"state": "retired", "state_reason": WRONG}
        return _set(base, "review", "rejected", case_ids, wrong)


def pin(base: Base, case_ids: Sequence[int], pinned: bool = True) -> list[int]:
    """A pinned case is active, and is never retired."""
    if pinned:
        return _set(base, "pin", "pinned", case_ids, {"pinned": True, **_ACTIVE})
    return _set(base, "pin", "unpinned", case_ids, {"pinned": False})


def _set(
    base: Base, action: str, verb: str, case_ids: Sequence[int], values: dict[str, Any]
) -> list[int]:
    listed = ", ".join(map(str, case_ids[:10])) + (", …" if len(case_ids) > 10 else "")
    with base.store.writing():
        cases = [base.case(case_id) for case_id in dict.fromkeys(case_ids)]
        return _rewrite(
            base, action, f"{verb} case {listed}", cases, lambda c: replace(c, **values)
        )


def _rewrite(
    base: Base, action: str, summary: str, cases: list[Case], altered: Callable[[Case], Case]
) -> list[int]:
    """What changes nothing is not logged, so `undo` never spends itself on it."""
    changed = [new for case in cases if (new := altered(case)) != case]
    if changed:
        with base.changing(action, summary) as change:
            for case in changed:
                change.write_row(case.id, case_row(case))
    return [case.id for case in changed]


RULINGS: dict[Ruling, Callable[[Base, Sequence[int]], list[int]]] = {
    "accept": accept,
    "reject": reject,
    "pin": pin,
    "unpin": partial(pin, pinned=False),
}
