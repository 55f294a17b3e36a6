"""Imported readings in bulk, and where lives end."""

from collections.abc import Sequence
from typing import NamedTuple

from casebase.model import End, Evidence
from casebase.store.changes import Change, now
from casebase.store.columns import EVIDENCE_COLUMNS, content_hash
from casebase.store.connection import Store
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.rows import evidence_row

ACTION = "readings"
_ITS = MACHINE_ID.format("?1")
_REPAIRED = (
    "FROM cases WHERE machine_id NOT NULL AND date NOT NULL"
    " AND (repairs NOT NULL OR other_findings NOT NULL)"
)
_ENDS = "life_ends JOIN changes ON changes.id = change_id AND undone_by IS NULL"


class LifeEnd(NamedTuple):
    end: End
    diagnosis: str | None
    repair: str | None


class NewReading(NamedTuple):
    row: dict[str, object]
    content: bytes
    age: float | None
    age_unit: str | None
    levels: str | None

    @classmethod
    def of(
        cls, evidence: Evidence, age: float | None, unit: str | None, levels: str | None
    ) -> "NewReading":
        row = evidence_row(evidence)
        return cls(row, content_hash(row), age, unit, levels)


class Imported(NamedTuple):
    id: int
    content: bytes
    age: float | None
    age_unit: str | None
    at: str
    point: str | None
    observations: str | None


def imported_readings(store: Store, machine: str) -> list[Imported]:
    """In the order in which they came."""
    rows = store.execute(
        "SELECT readings.id, content, age, age_unit, readings.at, point, observations"
        " FROM readings JOIN changes"
        f" ON changes.id = created_in WHERE machine_id = {_ITS} AND undone_by IS NULL"
        " ORDER BY readings.id",
        [machine],
    )
    return list(map(Imported._make, rows))


def add_readings(change: Change, new: Sequence[NewReading]) -> list[int]:
    """Of one machine. Gives their numbers."""
    store, stored = change.store, now()
    machine = machine_id(store.db, str(new[0].row["machine"])) if new else None
    own = ["created_in", "machine_id", "at", "content", "age", "age_unit", "levels"]
    names = [*own, *EVIDENCE_COLUMNS]
    sql = f"INSERT INTO readings ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
    rows = (
        [
            change.id,
            machine,
            each.row["date"] or stored,
            *each[1:],
            *map(each.row.get, EVIDENCE_COLUMNS),
        ]
        for each in new
    )
    return [int(store.db.conn.execute(sql, row).lastrowid or 0) for row in rows]


def end_life(change: Change, reading: int, end: LifeEnd) -> None:
    sql = "INSERT OR REPLACE INTO life_ends VALUES (?, ?, ?, ?, ?)"
    change.store.execute(sql, [reading, change.id, *end])


def life_ends(store: Store, machine: str) -> dict[int, LifeEnd]:
    """By reading."""
    rows = store.execute(
        f'SELECT reading_id, "end", diagnosis, repair FROM {_ENDS}'
        f" JOIN readings ON readings.id = reading_id WHERE machine_id = {_ITS} ORDER BY change_id",
        [machine],
    )
    return {reading: LifeEnd(*end) for reading, *end in rows}


def has_history(store: Store, machine: str) -> bool:
    """Whether any of its readings has a date or an age."""
    sql = f"SELECT 1 FROM readings WHERE machine_id = {_ITS} AND coalesce(date, age) NOT NULL"
    return bool(store.value(f"{sql} LIMIT 1", [machine]))


def machines_read(store: Store) -> dict[str, bool]:
    """By `name_key`, those with readings, and whether a life of theirs may have ended."""
    rows = store.execute(
        f"""
        SELECT key, id IN (SELECT machine_id {_REPAIRED} UNION
            SELECT machine_id FROM {_ENDS} JOIN readings ON readings.id = reading_id)
        FROM machines WHERE EXISTS (SELECT 1 FROM readings WHERE machine_id = machines.id)
        """
    )
    return {key: bool(ended) for key, ended in rows}


def past_version(store: Store) -> str:
    """Changes when a life ends or is corrected, or when machines are told apart otherwise."""
    sql = f"SELECT count(*), total(revision), total(id) {_REPAIRED}"
    actions = f"('{ACTION}', 'undo', 'rename', 'machines', 'purge')"
    last = store.value(f"SELECT max(id) FROM changes WHERE action IN {actions}")
    return f"{last} {store.execute(sql).fetchone()}"


def last_reading(store: Store) -> int:
    return int(store.value("SELECT coalesce(max(id), 0) FROM readings"))
