"""Merging any names that a maintainer picks: what it would change, and then exactly that."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from casebase.cells.text import quoted
from casebase.errors import ConflictError, InputError
from casebase.model import NameField, spelling_key
from casebase.store.renames import KEY_OF
from cbr.engine.base import Base
from cbr.engine.merging import MERGES, names_used


@dataclass(frozen=True)
class UsedName:
    name: str
    cases: list[int]


@dataclass(frozen=True)
class MergePreview:
    field: NameField
    names: list[UsedName]  # commonest first
    warnings: list[str]
    seen: str  # changes whenever a case gains or loses one of the names


def names_in_use(base: Base, field: NameField, search: str = "") -> list[UsedName]:
    """In alphabetical order, so that spellings stand together. Each word of `search` must occur."""
    words = list(map(spelling_key, search.split()))
    found = (
        e for e in _by_key(base, field).values() if all(w in spelling_key(e.name) for w in words)
    )
    return sorted(found, key=lambda each: each.name.casefold())


def preview_merge(base: Base, field: NameField, names: Sequence[str]) -> MergePreview:
    """Changes nothing."""
    used, key = _by_key(base, field), KEY_OF[field]
    if not names:
        raise InputError("Choose the names to merge, or one to rename.")
    for name in names:
        if key(name) not in used:
            raise InputError(f"No case has the {field} {quoted(name)} now. Choose again.")
    chosen = [used[each] for each in sorted(set(map(key, names)))]
    seen = hashlib.sha256(repr(chosen).encode()).hexdigest()[:16]
    chosen.sort(key=lambda each: -len(each.cases))
    return MergePreview(field, chosen, _warnings(base, field, chosen), seen)


def apply_merge(
    base: Base, field: NameField, names: Sequence[str], into: str, seen: str | None = None
) -> int:
    """Returns how many cases changed. With a preview's `seen`, only its cases are touched."""
    with base.store.writing():
        if seen is not None:
            _require_as_seen(base, field, names, into, seen)
        return MERGES[field](base, [each for each in names if each != into] or names, into)


def _require_as_seen(
    base: Base, field: NameField, names: Sequence[str], into: str, seen: str
) -> None:
    used, key = _by_key(base, field), KEY_OF[field]
    keys = set(map(key, names))
    if not keys <= used.keys() or preview_merge(base, field, names).seen != seen:
        raise ConflictError(
            "The cases with these names have changed since the preview, so this was not applied."
            " Preview it again."
        )
    if key(into) not in keys and (other := used.get(key(into))):
        raise InputError(
            f"{quoted(other.name)} is in use, and was not in the preview. Choose it too, or give"
            " another name."
        )


def _by_key(base: Base, field: NameField) -> dict[str, UsedName]:
    found: dict[str, UsedName] = {}
    for case_id, name in sorted(set(names_used(base, field))):
        cases = found.setdefault(KEY_OF[field](name), UsedName(name, [])).cases
        if cases[-1:] != [case_id]:
            cases.append(case_id)
    return found


def _warnings(base: Base, field: NameField, chosen: list[UsedName]) -> list[str]:
    healthy = base.register().healthy
    named = {each.name in healthy: quoted(each.name) for each in chosen}
    if field == "repair" or len(named) < 2:
        return []
    return [f"{named[True]} means that nothing is wrong, but {named[False]} counts as a fault."]
