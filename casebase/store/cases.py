"""Reading and searching cases."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from casebase.assemble import parse_field
from casebase.errors import InputError, NotFoundError
from casebase.model import (
    CODES,
    MEASUREMENTS,
    SERIES,
    SIGNALS,
    TEXT,
    Case,
    MeasurementType,
    State,
    name_key,
    spelling_key,
)
from casebase.names import (
    OF_SENSOR,
    REGISTERED,
    YIELDING,
    field_named,
    is_file,
    is_numeric,
    is_order,
)
from casebase.store.columns import FINDINGS, Row, kind_mark, observed
from casebase.store.connection import Store
from casebase.store.rows import case_from_row, to_json
from casebase.store.search import fold, holding_words

STORED: tuple[State, ...] = ("active", "retired", "review")
PAGE = 1000
LARGEST_ID = 2**63 - 1

# What a filter compares, by field: a column, or the values that a SELECT gives.
_COLUMNS = {
    "id": "key",
    "case_uuid": "uuid",
    "case_state": "state",
    **{name: name for name in ("machine_type", "source", "date", "notes")},
    **{name: name for name in ("rpm", "line_frequency", "poles")},
}
_OF_FINDINGS = (
    "SELECT {0} AS value UNION ALL SELECT other.value ->> '{0}'"
    " FROM json_each(other_findings) AS other"
).format
_OF_OBSERVATIONS = (
    "SELECT seen.value ->> '$.{}' AS value FROM json_each(observations) AS seen".format
)
_SELECTS = {
    **{name: _OF_FINDINGS(name) for name in ("severity", "component", "finding_point")},
    **{
        name: f"SELECT attempt.value ->> {at} AS value"
        f" FROM ({_OF_FINDINGS('repairs')}) AS its, json_each(its.value) AS attempt"
        for at, name in enumerate(("repair", "outcome"))
    },
    **{name: _OF_OBSERVATIONS(name) for name in OF_SENSOR},
    "point": f"{_OF_OBSERVATIONS('point')} UNION ALL SELECT point",
    **{
        name: _OF_OBSERVATIONS(f"recording.{name}")
        for name in ("quantity", "unit", "channel", "sample_rate")
    },
}
_KINDS = (*SIGNALS, SERIES, CODES, TEXT)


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
            f"SELECT diagnosis, count(DISTINCT case_id) FROM {FINDINGS} WHERE state != 'removed'"
            " AND diagnosis_key != '' GROUP BY diagnosis_key ORDER BY 2 DESC, 1"
        )
    )


def holding_more(store: Store, kinds: list[str], repeatable: Iterable[str]) -> list[int]:
    """The cases with a second observation of one of these `kinds`, or with any other kind.

    Observations of `repeatable` kinds do not count.
    """
    rows = store.execute(
        """
        SELECT id FROM cases WHERE state != 'removed' AND (
            SELECT count(*) > count(DISTINCT iif(
                value ->> 'kind' IN (SELECT value FROM json_each(?)), value ->> 'kind', NULL))
            FROM json_each(observations)
            WHERE value ->> 'kind' NOT IN (SELECT value FROM json_each(?)))
        """,
        [to_json(kinds), to_json(list(repeatable))],
    )
    return [case_id for (case_id,) in rows]


def holds_kind(store: Store, kind: str) -> bool:
    sql = "SELECT 1 FROM cases WHERE instr(observations, ?) AND state != 'removed'"
    return bool(store.value(sql, [kind_mark(kind)]))


def diagnoses_found(store: Store) -> list[tuple[int, str]]:
    """The case number and diagnosis of every finding."""
    sql = f"SELECT case_id, diagnosis FROM {FINDINGS} WHERE state != 'removed'"
    return list(store.execute(sql))


def usual_spelling(store: Store, diagnosis: str, besides: int = 0) -> str:
    """The base's own spelling of a diagnosis, leaving one case out of account."""
    found: str | None = store.value(
        f"SELECT diagnosis FROM {FINDINGS}"
        " WHERE diagnosis_key = ? AND state != 'removed' AND case_id != ? LIMIT 1",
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
    if selection.search.split():
        condition, words = holding_words(selection.search)
        conditions.append(condition)
        parameters += words
    return " AND ".join(conditions), parameters


def _field_equals(store: Store, name: str, value: str) -> tuple[str, list[Any]]:
    """Text matches in any letter case, and a number by its value. Of several, one must match."""
    name = fold(name) or ""
    field = field_named(name) or name
    if field == "diagnosis":
        found = f"SELECT case_id FROM {FINDINGS} WHERE diagnosis_key = ?"
        return f"id IN ({found})", [spelling_key(value)]
    if field == "machine":
        key = "SELECT key FROM machines WHERE machines.id = machine_id"
        return f"coalesce(({key}), '') = ?", [name_key(value)]
    if field in YIELDING - {"inspection"}:
        return _field_or_measurement(store, name, field, value)
    return _has_value(store, name, field, value)


def _field_or_measurement(store: Store, name: str, field: str, value: str) -> tuple[str, list[Any]]:
    """A base may also know a measurement of the field's name."""
    word = value
    with suppress(InputError):
        word = str(parse_field(field, value)) if field == "direction" else value
    condition, parameters = _has_value(store, name, field, word)
    if name in map(fold, measurement_types(store)):
        other, more = _has_value(store, name, "", value)
        return f"({condition} {'OR' if value.strip() else 'AND'} {other})", parameters + more
    return condition, parameters


def _has_value(store: Store, name: str, field: str, value: str) -> tuple[str, list[Any]]:
    numeric, parameters = is_numeric(field), []
    if field in _COLUMNS:
        values = f"SELECT {_COLUMNS[field]} AS value"
    elif field in _SELECTS:
        values = _SELECTS[field]
    elif field in (*_KINDS, *REGISTERED):
        values = f"SELECT item.value {_items(field, '$.file.name' if is_file(field) else '$.data')}"
    else:
        values, numeric = _named_values(store, name, field)
        parameters = [name]
    if numeric:
        return f"? IN ({values})", [_number(name, value), *parameters]
    if not value.strip():
        return f"NOT EXISTS (SELECT 1 FROM ({values}) WHERE value != '')", parameters
    return f"? IN (SELECT fold(value) FROM ({values}))", [fold(value), *parameters]


def _items(kind: str, path: str) -> str:
    observations = f"(SELECT seen.value FROM {observed(kind)}) AS one"
    return f"FROM {observations}, json_each(one.value, '{path}') AS item"


def _named_values(store: Store, name: str, field: str) -> tuple[str, bool]:
    """A SELECT of a measurement, order or bookkeeping column, and whether it gives numbers."""
    types = {fold(known) or "": kind for known, kind in measurement_types(store).items()}
    select = "SELECT item.value {} WHERE fold(item.key) = ?".format
    if name in types:
        return select(_items(MEASUREMENTS, "$.data")), types[name] == "number"
    if is_order(field):
        return select("FROM json_each(orders) AS item"), True
    meta = select("FROM json_each(meta) AS item")
    if not store.value(f"SELECT 1 FROM cases WHERE meta IS NOT NULL AND EXISTS ({meta})", [name]):
        names = ["diagnosis", "machine", *_KINDS, *_COLUMNS, *_SELECTS]
        close = difflib.get_close_matches(name, [*names, *REGISTERED, *types], 1)
        mend = f"Did you mean {close[0]}?" if close else "`cbr show` gives a case's fields."
        raise InputError(f"No case has a field called {name} to filter by. {mend}")
    return meta, False


def _number(name: str, value: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise InputError(f"Filter {name}={value}: {name} is a number, such as 12.5.") from None
