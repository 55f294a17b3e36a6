"""The machines that cases, readings and streams name. A kept query has a reading."""

from dataclasses import dataclass
from typing import Any

import orjson

from casebase.machine_names import MachineNames
from casebase.model import name_key
from casebase.store.changes import now
from casebase.store.connection import Store
from casebase.store.documents import MACHINES, REMOVED_MACHINES
from casebase.store.lives import last_reading
from casebase.store.renames import machine_names
from casebase.store.stream_status import RETIRED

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
    named = {key: Named(name, cases) for key, cases, name in rows if name}
    return {its: each for its, each in _watched(store).items() if key in (None, its)} | named


def _watched(store: Store) -> dict[str, Named]:
    """Those of live streams and standing alerts. A monitor may go by a former name."""
    rows = store.execute(
        f"""
        SELECT DISTINCT machine FROM streams WHERE machine NOT NULL AND id IN (
            SELECT stream_id FROM alerts WHERE acknowledged_by IS NULL OR state = 'open' UNION
            SELECT id FROM streams WHERE live AND NOT {RETIRED}
            AND id IN (SELECT max(id) FROM streams GROUP BY name))
        """
    ).fetchall()
    names = machine_names(store) if rows else MachineNames()
    today = (names.machine(name) or name for (name,) in rows)
    return {name_key(name): Named(name, 0) for name in today}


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
