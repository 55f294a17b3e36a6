"""A diagnosis has one spelling in a base, so an edit of its capitals concerns all its cases."""

from collections.abc import Mapping
from dataclasses import replace

from casebase.cells.text import quoted
from casebase.counting import counted
from casebase.model import Case, diagnosis_key
from casebase.store.cases import STORED, Selection, find_cases, usual_spelling
from casebase.store.changes import Change
from casebase.store.connection import Store
from casebase.store.rows import case_row

Spellings = Mapping[str, str]  # by the diagnosis's key


def new_spellings(before: Case, after: Case) -> Spellings:
    old = _spellings(before)
    return {key: name for key, name in _spellings(after).items() if old.get(key, name) != name}


def as_spelt(case: Case, like: Case) -> Case:
    return _spelt(case, _spellings(like))


def spellings_kept(store: Store, case: Case, new: Spellings) -> tuple[Case, tuple[str, ...]]:
    """With the `new` spellings and else the base's, and a hint for each name that this changed."""
    typed = _spellings(case)
    kept = {key: new.get(key) or usual_spelling(store, typed[key], case.id) for key in typed}
    hints = tuple(
        f"{quoted(typed[key])} is spelt {quoted(name)} in this base. To respell it in all cases,"
        " change that alone."
        for key, name in kept.items()
        if name != typed[key] and key not in new
    )
    return _spelt(case, kept), hints


def respell(change: Change, spellings: Spellings, edited: int) -> int:
    """In all but the `edited` case. Gives how many that changed."""
    others = {
        case.id: new
        for name in spellings.values()
        for case in find_cases(change.store, Selection(STORED, {"diagnosis": name}))
        if case.id != edited and (new := _spelt(case, spellings)) != case
    }
    for case in others.values():
        change.write_row(case.id, case_row(case))
    if others:
        names = " and ".join(spellings.values())
        change.describe(
            f"edited case {edited}, and spelt {names} so in {counted(len(others), 'other')}"
        )
    return len(others)


def _spellings(case: Case) -> dict[str, str]:
    return {
        diagnosis_key(each.diagnosis): each.diagnosis for each in case.findings if each.diagnosis
    }


def _spelt(case: Case, spellings: Spellings) -> Case:
    findings = [
        replace(each, diagnosis=spellings.get(diagnosis_key(each.diagnosis), each.diagnosis))
        for each in case.findings
    ]
    return replace(case, findings=tuple(findings))
