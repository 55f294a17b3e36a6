"""A machine's history follows a new name: its cases, readings, kept queries and alerts."""

from dataclasses import dataclass

from casebase.counting import counted
from casebase.machine_names import MachineNames
from casebase.store.cases import select_rows
from casebase.store.changes import Change
from casebase.store.columns import EVIDENCE_COLUMNS, Row, content_hash
from casebase.store.connection import Store
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.named_machines import STANDING_READINGS
from casebase.store.renames import NAMING_COLUMNS, with_machine_names
from casebase.store.rows import from_json, to_json

_OF_MACHINE = f"machine_id = {MACHINE_ID.format('?1')}"
_CASES = f"FROM cases WHERE {_OF_MACHINE} AND state != 'removed'"
_READINGS = f"FROM {STANDING_READINGS} WHERE {_OF_MACHINE} AND undone_by IS NULL"
_ASKED = "IN (SELECT value FROM json_each(?1))"


@dataclass(frozen=True)
class History:
    """The `queries` are among the `readings`, and the `alerts` among the queries."""

    cases: int
    readings: int
    queries: int
    alerts: int

    def __bool__(self) -> bool:
        return bool(self.cases or self.readings)

    def __str__(self) -> str:
        counts = [
            (self.cases, "case", "cases"),
            (self.readings - self.queries, "reading", "readings"),
            (self.queries, "kept query or route reading", "kept queries or route readings"),
            (self.alerts, "alert", "alerts"),
        ]
        return ", ".join(counted(*each) for each in counts if each[0]) or "no cases or readings"


def history_of(store: Store, machine: str, point: MachineNames | None = None) -> History:
    """All of it, or what is at a `point`: that which its renaming would change."""
    cases, readings = (
        [
            row["id"]
            for row in rows
            if not point or with_machine_names(row, point) | {"machine": row["machine"]} != row
        ]
        for rows in _rows(store, machine)
    )
    queries, alerts = store.execute(
        "SELECT count(DISTINCT queries.id), count(alerts.id) FROM queries"
        f" LEFT JOIN alerts ON query_id = queries.id WHERE reading_id {_ASKED}",
        [to_json(readings)],
    ).fetchone()
    return History(len(cases), len(readings), queries, alerts)


def points_named(store: Store, machine: str) -> list[str]:
    """In the machine's cases and readings, as they were given."""
    rows = store.execute(
        f"""
        WITH own AS (
            SELECT point, observations, finding_point, other_findings {_CASES}
            UNION ALL SELECT point, observations, NULL, NULL {_READINGS})
        SELECT point FROM own UNION SELECT finding_point FROM own
        UNION SELECT value ->> 'point' FROM own, json_each(observations)
        UNION SELECT value ->> 'finding_point' FROM own, json_each(other_findings)
        """,
        [machine],
    )
    return [point for (point,) in rows if point]


def rename_history(change: Change, names: MachineNames, back: MachineNames | None = None) -> None:
    """`back` is for a renaming that merges nothing: undoing it then also takes later arrivals."""
    store = change.store
    for entry in names.entries.values():
        cases, readings = _rows(store, entry["name"])
        for row in cases:
            if (new := with_machine_names(row, names)) != row:
                change.write_row(row["id"], new)
        for row in readings:
            if (new := with_machine_names(row, names)) != row:
                _rename_reading(change, row, new, names)
    if back:
        store.insert("renamings", {"change_id": change.id, "back": to_json(back.entries)})


def way_back(store: Store, change_id: int) -> MachineNames:
    sql = "SELECT back FROM renamings WHERE change_id = ?"
    return MachineNames(from_json(store.value(sql, [change_id])) or {})


def restore_readings(store: Store, change_id: int) -> None:
    for row in select_rows(
        store,
        "SELECT readings.*, before, answered FROM replaced_readings"
        " JOIN readings ON id = reading_id WHERE change_id = ?",
        [change_id],
    ):
        _write_reading(store, row | from_json(row["before"]), from_json(row["answered"]))


def _rows(store: Store, machine: str) -> tuple[list[Row], list[Row]]:
    cases = select_rows(store, f"SELECT * {_CASES}", [machine])
    return cases, select_rows(store, f"SELECT readings.* {_READINGS}", [machine])


def _rename_reading(change: Change, old: Row, new: Row, names: MachineNames) -> None:
    """Trends and the plant's condition are read from the points in the kept answer."""
    store, machine = change.store, old["machine"]
    answered: dict[str, str] = {}
    if names.points_of(machine):
        sql = (
            "SELECT fullkey, atom FROM queries, json_tree(answer) WHERE reading_id = ?"
            " AND type = 'text' AND (key = 'point' OR instr(path, 'heard_at'))"
            " AND NOT instr(path, 'cases[')"
        )
        answered = dict(store.execute(sql, [old["id"]]))
    before = {column: old[column] for column in NAMING_COLUMNS if old[column] != new[column]}
    if given := store.value("SELECT given FROM queries WHERE reading_id = ?", [old["id"]]):
        before["given"] = given
        typed = from_json(given) | {"machine": machine}
        new = new | {"given": to_json(with_machine_names(typed, names))}
    store.execute(
        "INSERT OR IGNORE INTO replaced_readings VALUES (?, ?, ?, ?)",
        [change.id, old["id"], to_json(before), to_json(answered)],
    )
    _write_reading(store, new, {path: names.point(machine, at) for path, at in answered.items()})


def _write_reading(store: Store, row: Row, answered: dict[str, str]) -> None:
    """With a new hash, by which a route that is read again finds it. A disowned one stays so."""
    content = content_hash({column: row[column] for column in EVIDENCE_COLUMNS})
    store.execute(
        "UPDATE readings SET machine = ?1, point = ?2, observations = ?3, content = ?4,"
        " levels = iif(point IS ?2 AND observations IS ?3, levels, NULL),"
        " machine_id = iif(machine_id, ?5, NULL) WHERE id = ?6",
        [*map(row.get, NAMING_COLUMNS), content, machine_id(store.db, row["machine"]), row["id"]],
    )
    if "given" in row:  # what a follow-up starts from
        sql = "UPDATE queries SET given = ? WHERE reading_id = ?"
        store.execute(sql, [row["given"], row["id"]])
    store.db.conn.executemany(
        "UPDATE queries SET answer = json_replace(answer, ?, ?) WHERE reading_id = ?",
        [(path, point, row["id"]) for path, point in answered.items()],
    )
