"""Reading and searching cases."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from casebase.errors import InputError, NotFoundError
from casebase.model import Case, MeasurementType, State, spelling_key
from casebase.names import field_named, is_order
from casebase.store.connection import Store
from casebase.store.rows import Row, case_from_row, to_json

STORED: tuple[State, ...] = ("active", "retired", "review")
PAGE = 1000
LARGEST_ID = 2**63 - 1

_TEXT_FIELDS = {
    "id": "key",
    "case_uuid": "uuid",
    "case_state": "state",
    **{name: name for name in ("machine", "machine_type", "point", "source", "date")},
    **{name: name for name in ("severity", "component", "notes", "text")},
    **{name: f"recording ->> '{name}'" for name in ("quantity", "unit", "channel")},
    **{name: f"{name} ->> 'name'" for name in ("recording", "series")},
}
_NUMBER_FIELDS = {
    **{name: name for name in ("rpm", "line_frequency", "poles")},
    "sample_rate": "recording ->> 'sample_rate'",
}
# The column that holds the list, and the part of an item that counts.
_LIST_FIELDS = {
    "codes": ("codes", "value"),
    "repair": ("repairs", "value ->> 0"),
    "outcome": ("repairs", "value ->> 1"),
}
_SEARCHED = ("diagnosis", "text", "notes", "machine", "machine_type", "component", "key")


@dataclass(frozen=True)
class Selection:
    """Which cases: by state, by `field=value`, and by words that must all occur."""

    states: tuple[State, ...] = ("active",)
    where: Mapping[str, object] = field(default_factory=dict)
    search: str = ""


def select_rows(store: Store, sql: str, parameters: Iterable[Any] = ()) -> list[Row]:
    cursor = store.execute(sql, list(parameters))
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]


def stored_row(store: Store, case_id: int) -> Row:
    fits = 0 < case_id <= LARGEST_ID
    rows = select_rows(store, "SELECT * FROM cases WHERE id = ?", [case_id]) if fits else []
    if not rows:
        raise NotFoundError(f"{store.path.name} has no case {case_id}. `cbr list` shows the cases.")
    return rows[0]


def get_case(store: Store, case_id: int) -> Case:
    """A case in any state, removed ones included."""
    return _case(store, stored_row(store, case_id))


def get_cases(store: Store, ids: Iterable[int]) -> list[Case]:
    """In the order asked for."""
    rows = select_rows(
        store,
        "SELECT cases.* FROM json_each(?) AS asked JOIN cases ON cases.id = asked.value"
        " ORDER BY asked.key",
        [to_json([int(case_id) for case_id in ids])],
    )
    return [_case(store, row) for row in rows]


def find_ids(store: Store, selection: Selection) -> list[int]:
    condition, parameters = _condition(store, selection)
    rows = store.execute(f"SELECT id FROM cases WHERE {condition} ORDER BY id", parameters)
    return [case_id for (case_id,) in rows]


def find_cases(store: Store, selection: Selection) -> Iterator[Case]:
    """Page by page, so that a slow reader does not hold up writers."""
    ids = find_ids(store, selection)
    for start in range(0, len(ids), PAGE):
        yield from get_cases(store, ids[start : start + PAGE])


def diagnosis_counts(store: Store) -> dict[str, int]:
    """Stored cases per diagnosis, commonest first."""
    return dict(
        store.execute(
            "SELECT diagnosis, count(*) FROM cases WHERE state != 'removed'"
            " GROUP BY diagnosis_key ORDER BY 2 DESC, 1"
        )
    )


def usual_spelling(store: Store, diagnosis: str, besides: int = 0) -> str:
    """The base's own spelling of a diagnosis, leaving one case out of account."""
    found: str | None = store.value(
        "SELECT diagnosis FROM cases WHERE diagnosis_key = ? AND state != 'removed' AND id != ?",
        [spelling_key(diagnosis), besides],
    )
    return found or diagnosis


def measurement_types(store: Store) -> dict[str, MeasurementType]:
    """The base's measurements, in the order they arrived."""
    # Every added case leaves rows here, so hop from name to name along the index.
    return dict(
        store.execute(
            """
            WITH RECURSIVE names (name) AS (
                SELECT min(name) FROM measurement_types
                UNION ALL
                SELECT (SELECT min(name) FROM measurement_types WHERE name > names.name)
                FROM names WHERE name IS NOT NULL)
            SELECT name, type FROM measurement_types WHERE rowid IN (
                SELECT (
                    SELECT used.rowid FROM measurement_types AS used
                    CROSS JOIN changes ON changes.id = change_id
                    WHERE used.name = names.name AND undone_by IS NULL ORDER BY change_id)
                FROM names)
            ORDER BY rowid
            """
        )
    )


def _case(store: Store, row: Row) -> Case:
    try:
        return case_from_row(store, row)
    except (KeyError, ValueError):
        raise InputError(f"{store.path} holds a damaged case. Run `cbr check`.") from None


def _condition(store: Store, selection: Selection) -> tuple[str, list[Any]]:
    conditions = ["state IN (SELECT value FROM json_each(?))"]
    parameters: list[Any] = [to_json(list(selection.states))]
    for name, value in selection.where.items():
        condition, values = _field_equals(store, name, str(value))
        conditions.append(condition)
        parameters += values
    prose = " || ' ' || ".join([*(f"coalesce({c}, '')" for c in _SEARCHED), _joined("repair")])
    for word in selection.search.split():
        # A code is found only whole: 42 is not 0042.
        conditions.append(
            f"(instr(fold({prose}), fold(?))"
            f" OR instr(' ' || fold({_joined('codes')}) || ' ', ' ' || fold(?) || ' '))"
        )
        parameters += [word, word]
    return " AND ".join(conditions), parameters


def _joined(field: str) -> str:
    column, item = _LIST_FIELDS[field]
    return f"coalesce((SELECT group_concat({item}, ' ') FROM json_each({column})), '')"


def _field_equals(store: Store, name: str, value: str) -> tuple[str, list[Any]]:
    """Text matches without regard to case or spacing, and a number by its value."""
    name = _folded(name)
    field = field_named(name) or name
    if field == "diagnosis":
        return "diagnosis_key = ?", [spelling_key(value)]
    if field in _TEXT_FIELDS:
        return f"coalesce(fold({_TEXT_FIELDS[field]}), '') = fold(?)", [value]
    if field in _NUMBER_FIELDS:
        return f"{_NUMBER_FIELDS[field]} = ?", [_number(name, value)]
    if field in _LIST_FIELDS:
        column, item = _LIST_FIELDS[field]
        return f"EXISTS (SELECT 1 FROM json_each({column}) WHERE fold({item}) = fold(?))", [value]
    types = {_folded(known): kind for known, kind in measurement_types(store).items()}
    entry = "SELECT 1 FROM json_each({}) AS item WHERE fold(item.key) = ?"
    if types.get(name) == "number" or is_order(field):
        numbers = entry.format("measurements" if name in types else "orders")
        return f"EXISTS ({numbers} AND item.value = ?)", [name, _number(name, value)]
    column = "measurements" if name in types else "meta"
    if name not in types and not store.value(
        f"SELECT 1 FROM cases WHERE meta IS NOT NULL AND EXISTS ({entry.format('meta')})", [name]
    ):
        names = ["diagnosis", *_TEXT_FIELDS, *_NUMBER_FIELDS, *_LIST_FIELDS, *types]
        close = difflib.get_close_matches(name, names, 1)
        mend = f"Did you mean {close[0]}?" if close else "`cbr show` gives a case's fields."
        raise InputError(f"No case has a field called {name} to filter by. {mend}")
    return f"EXISTS ({entry.format(column)} AND fold(item.value) = fold(?))", [name, value]


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _number(name: str, value: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise InputError(f"Filter {name}={value}: {name} is a number, such as 12.5.") from None
