"""Giving several spellings of diagnoses and repairs one name, in one change that is remembered."""

import difflib
from collections.abc import Callable, Mapping, Sequence

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.fields import case_from
from casebase.findings import check_findings
from casebase.model import Case, NameField
from casebase.store.cases import diagnoses_found, get_cases, usual_spelling
from casebase.store.changes import Change
from casebase.store.documents import documents
from casebase.store.loading import repair_actions
from casebase.store.renames import COLLECTIONS, KEY_OF, Renames, remembered
from casebase.store.rows import case_row
from cbr.engine.base import Base

Merges = Mapping[NameField, Mapping[str, str]]  # for each field, the new name of each old one


def merge_diagnoses(base: Base, names: Sequence[str], into: str) -> int:
    """Give these diagnoses one name, old or new. Returns how many cases that changed."""
    summary = f"merged {', '.join(names)} into {into}"
    return merge_names(base, {"diagnosis": dict.fromkeys(names, into)}, summary)


def merge_repairs(base: Base, names: Sequence[str], into: str) -> int:
    """Give these repairs one name, so that their outcomes are counted together."""
    summary = f"merged the repairs {', '.join(names)} into {into}"
    return merge_names(base, {"repair": dict.fromkeys(names, into)}, summary)


def merge_names(base: Base, merges: Merges, summary: str = "") -> int:
    """Rename diagnoses and repairs in one change, which later imports follow.

    Parameters
    ----------
    base
        The open base.
    merges
        Under "diagnosis" and "repair", the new name of each old one.
    summary
        Its line in the history.
    """
    with base.store.writing():
        uses = {field: names_used(base, field) for field in merges}
        new = {field: _by_key(base, field, merges[field], uses[field]) for field in merges}
        ids = {at for field in new for at, name in uses[field] if KEY_OF[field](name) in new[field]}
        renames = Renames(new.get("diagnosis", {}), new.get("repair", {}))
        cases = get_cases(base.store, sorted(ids))
        changed = [after for case in cases if (after := renames.case(case)) != case]
        _refuse_at_odds(base, changed)
        if changed:
            count = sum(old != into for its in merges.values() for old, into in its.items())
            with base.changing("merge", summary or f"merged {count:,} spellings") as change:
                for case in changed:
                    change.write_row(case.id, case_row(case))
                for field, names in merges.items():
                    _remember(change, field, names, new[field])
        return len(changed)


def forget_merges(base: Base, field: NameField, names: Sequence[str]) -> None:
    """Let later cases keep these names. Those that were renamed stay so."""
    with base.store.writing():
        known = remembered(base.store, field)
        for name in names:
            if KEY_OF[field](name) not in map(KEY_OF[field], known):
                raise InputError(f"No merge gave up the {field} {name}. {_mend(name, list(known))}")
        with base.changing("merge", f"forgot the merge of {', '.join(names)}") as change:
            for name in names:
                change.put(COLLECTIONS[field], KEY_OF[field](name), None)


def names_used(base: Base, field: NameField) -> list[tuple[int, str]]:
    """Each with the number of its case."""
    if field == "diagnosis":
        return [(at, name) for at, name in diagnoses_found(base.store) if name]
    return [(at, action) for at, its in repair_actions(base.store).items() for action in its]


def _by_key(
    base: Base, field: NameField, merges: Mapping[str, str], used: list[tuple[int, str]]
) -> dict[str, str]:
    """The final name of each key, be it an old name's or a new one's."""
    key, known = KEY_OF[field], sorted({name for _, name in used})
    keys, found = set(map(key, known)), {}
    checked = {into: _checked(base, field, into) for into in set(merges.values())}
    for name, into in merges.items():
        if key(name) not in keys:
            raise InputError(f"No case has the {field} {name}. {_mend(name, known)}")
        found[key(name)] = checked[into]
    for into in list(found.values()):
        found.setdefault(key(into), usual_spelling(base.store, into) if field != "repair" else into)
    return {old: _final(old, found, key) for old in found}


def _final(old: str, found: Mapping[str, str], key: Callable[[str], str]) -> str:
    """A name follows the one that it went into."""
    seen = [old]
    while (following := key(found[seen[-1]])) != seen[-1]:
        if following in seen:
            one, other = quoted(found[seen[-1]]), quoted(found[following])
            raise InputError(f"{one} and {other} would each become the other. Keep one of them.")
        seen.append(following)
    return found[following]


def _checked(base: Base, field: NameField, into: str) -> str:
    into = " ".join(into.split())
    if into and field == "diagnosis":
        into = case_from({"diagnosis": into}, base.attach, {}).diagnosis
    if not into:
        raise InputError(f"The merged {field} needs a name.")
    return into


def _refuse_at_odds(base: Base, cases: Sequence[Case]) -> None:
    healthy = base.register().healthy
    for case in cases:
        try:
            check_findings(case.findings, healthy)
        except InputError as error:
            raise InputError(f"Case {case.id} would be at odds with itself: {error}") from None


def _remember(
    change: Change, field: NameField, names: Mapping[str, str], new: dict[str, str]
) -> None:
    """Earlier merges follow this one, and a name that is in use again is no longer given up."""
    key, before = KEY_OF[field], documents(change.store, COLLECTIONS[field])
    after = before | {key(name): {"name": name, "into": name} for name in names}
    for old, entry in after.items():
        into = new.get(old) or new.get(key(entry["into"]), entry["into"])
        value = None if key(into) == old else entry | {"into": into}
        if value != before.get(old):
            change.put(COLLECTIONS[field], old, value)


def _mend(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f"Did you mean {close[0]}?" if close else "`cbr list --all` shows the cases."


MERGES: dict[NameField, Callable[[Base, Sequence[str], str], int]] = {
    "diagnosis": merge_diagnoses,
    "repair": merge_repairs,
}
