"""The machines that cases and readings name. Kept queries and alerts have a reading each."""

from dataclasses import dataclass
from typing import Any

import orjson

from casebase.store.changes import now
from casebase.store.connection import Store
from casebase.store.documents import MACHINES, REMOVED_MACHINES
from casebase.store.lives import last_reading

_CASES = "FROM cases WHERE machine_id = machines.id AND state != 'removed'"
STANDING_READINGS = "readings LEFT JOIN changes ON changes.id = created_in"


@dataclass(frozen=True)
class Named:
    name: str
    cases: int


def named_machines(store: Store, key: str | None = None) -> dict[str, Named]:
    """By `name_key`, each as its first case or reading spells it. With a `key`, only that one."""
    rows = store.execute(
        f"""
        SELECT key, (SELECT count(*) {_CASES}), coalesce(
            (SELECT machine {_CASES} ORDER BY id),
            (SELECT machine FROM {STANDING_READINGS}
             WHERE machine_id = machines.id AND undone_by IS NULL ORDER BY readings.at))
        FROM machines WHERE {"?1 IS NULL" if key is None else "key = ?1"}
        """,
        [key],
    )
    return {key: Named(name, cases) for key, cases, name in rows if name}


def registered_as(store: Store, key: str) -> dict[str, Any]:
    """The register's entries with this `name_key`: one, or more in a base from format 1."""
    sql = "SELECT name, value FROM documents WHERE collection = ? AND machine_key(name) = ?"
    return {name: orjson.loads(value) for name, value in store.execute(sql, [MACHINES, key])}


def entries_once(store: Store, key: str) -> list[Any]:
    """What the register has held under this `name_key` before, oldest first."""
    rows = store.execute(
        "SELECT before FROM replaced_documents WHERE collection = ? AND machine_key(name) = ?"
        " AND before NOT NULL ORDER BY change_id",
        [MACHINES, key],
    )
    return [orjson.loads(before) for (before,) in rows]


def removal_mark(store: Store) -> dict[str, object]:
    """Tells the readings that come after now from those before."""
    return {"at": now(), "reading": last_reading(store)}


def removed_machines(store: Store) -> set[str]:
    """The keys of those that were removed. One that is measured again is evidently still there."""
    rows = store.execute(
        f"""
        SELECT mark.name FROM documents AS mark WHERE collection = ? AND NOT EXISTS (
            SELECT 1 FROM {STANDING_READINGS} LEFT JOIN queries ON reading_id = readings.id
            WHERE machine_id = (SELECT id FROM machines WHERE key = mark.name)
            AND undone_by IS NULL AND (coalesce(queries.at, changes.at), readings.id)
                > (value ->> 'at', value ->> 'reading'))
        """,
        [REMOVED_MACHINES],
    )
    return {key for (key,) in rows}
