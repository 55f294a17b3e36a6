"""Reading and searching cases."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from casebase.errors import InputError, NotFoundError
from casebase.model import (
    Case,
    MeasurementType,
    State,
    diagnosis_key,
)
from casebase.store.columns import FINDINGS, Row, kind_mark
from casebase.store.connection import Store
from casebase.store.filters import passing
from casebase.store.glossary import glossary_of
from casebase.store.rows import case_from_row, to_json
from casebase.store.search import holding_words
from casebase.where import Where, filters_of

STORED: tuple[State, ...] = ("active", "retired", "review")
PURGED = "purged"  # why a removed case's row is blank: it only holds the number
PAGE = 1000
LARGEST_ID = 2**63 - 1


@dataclass(frozen=True)
class Selection:
    """Which cases: by state, by filters, and by words that must all occur.

    `where` has values by field. A comparison may follow the field: `{"cost>=": 500}`.
    """

    states: tuple[State, ...] = ("active",)
    where: Where = field(default_factory=dict)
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
    if (rows[0]["state"], rows[0]["state_reason"]) == ("removed", PURGED):
        raise NotFoundError(f"Case {case_id} was purged. `cbr history` shows when.")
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


def with_uuid_prefix(store: Store, prefix: str) -> dict[str, int]:
    """The numbers of the stored cases whose UUID begins so, by UUID."""
    sql = "SELECT uuid, id FROM cases WHERE uuid >= ? AND uuid < ? AND state != 'removed'"
    return dict(store.execute(sql, [prefix, f"{prefix}~"]))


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
    """Stored cases per diagnosis, commonest first. First findings are counted in the index."""
    rows = store.execute(
        """
        WITH counts (name_key, name, number) AS (
            SELECT diagnosis_key, (SELECT diagnosis FROM cases WHERE id = earliest), number FROM (
                SELECT diagnosis_key, min(id) AS earliest, count(*) AS number
                FROM cases WHERE state != 'removed' GROUP BY 1)
            UNION ALL
            SELECT value ->> 'diagnosis_key', value ->> 'diagnosis', count(DISTINCT cases.id)
            FROM cases INDEXED BY cases_with_other_findings, json_each(other_findings)
            WHERE other_findings NOT NULL AND state != 'removed'
                AND value ->> 'diagnosis_key' != diagnosis_key GROUP BY 1)
        SELECT name, sum(number) FROM counts WHERE name_key != '' GROUP BY name_key
        ORDER BY 2 DESC, 1
        """
    )
    return dict(rows)


def leads_a_case(store: Store, key: str) -> bool:
    """Whether this diagnosis is a stored case's first. Unlike counting, it reads one case."""
    sql = "SELECT 1 FROM cases WHERE diagnosis_key = ? AND state != 'removed'"
    return bool(store.value(sql, [key]))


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
        [diagnosis_key(diagnosis), besides],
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
    if "removed" in selection.states:
        conditions.append(f"state_reason IS NOT '{PURGED}'")
    for each in filters_of(selection.where):
        condition, values = passing(store, measurement_types(store), each)
        conditions.append(condition)
        parameters += values
    if selection.search.split():
        conditions.append("id IN (SELECT value FROM json_each(?))")
        parameters.append(to_json(holding_words(store.db, selection.search, glossary_of(store))))
    return _all_of(conditions), parameters


def _all_of(conditions: list[str]) -> str:
    """By halves, since SQLite limits how deep an expression goes, and a chain is its own depth."""
    if half := len(conditions) // 2:
        return f"({_all_of(conditions[:half])} AND {_all_of(conditions[half:])})"
    return conditions[0]
