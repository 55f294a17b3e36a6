"""A maintainer's own decisions: the review queue, pins, and merging names."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from casebase.errors import InputError
from casebase.fields import case_from
from casebase.findings import check_findings, merged
from casebase.model import WRONG, Case, Finding, spelling_key
from casebase.store.cases import Selection, diagnoses_found, get_cases, usual_spelling
from casebase.store.loading import repair_actions
from casebase.store.rows import case_row
from cbr.engine.base import Base

Ruling = Literal["accept", "reject", "pin", "unpin"]
Merged = Literal["diagnosis", "repair"]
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


def merge_diagnoses(base: Base, names: Sequence[str], into: str) -> int:
    """Give these diagnoses one name, old or new. Returns how many cases that changed."""
    into = case_from({"diagnosis": into}, base.attach, {}).diagnosis
    with base.store.writing():
        found = diagnoses_found(base.store)
        keys = _keys("diagnosis", names, sorted({name for _, name in found}))
        if spelling_key(into) not in keys:
            into = usual_spelling(base.store, into)

        def renamed(each: Finding) -> Finding:
            return replace(each, diagnosis=into) if spelling_key(each.diagnosis) in keys else each

        summary = f"merged {', '.join(names)} into {into}"
        ids = sorted({at for at, name in found if spelling_key(name) in keys})
        return _merge(base, summary, ids, renamed)


def merge_repairs(base: Base, names: Sequence[str], into: str) -> int:
    """Give these repairs one name, so that their outcomes are counted together."""
    if not (into := " ".join(into.split())):
        raise InputError("The merged repair needs a name.")
    with base.store.writing():
        actions = repair_actions(base.store)
        known = sorted({action for its in actions.values() for action in its})
        keys = _keys("repair", names, known) | {spelling_key(into)}

        def renamed(finding: Finding) -> Finding:
            attempts = (
                replace(each, action=into) if spelling_key(each.action) in keys else each
                for each in finding.repairs
            )
            return replace(finding, repairs=tuple(attempts))

        ids = [at for at, its in actions.items() if keys & set(map(spelling_key, its))]
        summary = f"merged the repairs {', '.join(names)} into {into}"
        return _merge(base, summary, ids, renamed)


def _merge(base: Base, summary: str, ids: list[int], renamed: Callable[[Finding], Finding]) -> int:
    healthy = base.register().healthy

    def altered(case: Case) -> Case:
        findings = merged(map(renamed, case.findings))
        try:
            check_findings(findings, healthy)
        except InputError as error:
            raise InputError(f"Case {case.id} would be at odds with itself: {error}") from None
        return replace(case, findings=findings)

    return len(_rewrite(base, "merge", summary, get_cases(base.store, ids), altered))


def _keys(field: str, names: Sequence[str], known: list[str]) -> set[str]:
    keys = set(map(spelling_key, known))
    for name in names:
        if spelling_key(name) not in keys:
            close = difflib.get_close_matches(name, known, 1)
            mend = f"Did you mean {close[0]}?" if close else "`cbr list --all` shows the cases."
            raise InputError(f"No case has the {field} {name}. {mend}")
    return set(map(spelling_key, names))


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
MERGES: dict[Merged, Callable[[Base, Sequence[str], str], int]] = {
    "diagnosis": merge_diagnoses,
    "repair": merge_repairs,
}
