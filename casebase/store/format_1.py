"""Moving the cases, history and queries of a format 1 base into the columns of format 2."""

import hashlib
from collections.abc import Iterator
from typing import Any

import orjson
from sqlite_utils import Database

from casebase.model import diagnosis_key
from casebase.plain import Plain, filled
from casebase.store.columns import Row, content_hash, sorted_json
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.search import index_cases

_PAGE = 1000
_KINDS = ("codes", "text", "recording", "series", "measurements")
# In the order in which format 1 hashed them.
_HASHED = (
    *("diagnosis_key", "state", "state_reason", "pinned", "simulated", "key", "repairs"),
    *("severity", "component", "source", "notes", "meta", "machine", "machine_type", "point"),
    *("date", "rpm", "orders", "line_frequency", "poles", *_KINDS),
)


def convert(db: Database) -> None:
    for row in _rows(db, "cases"):
        _convert_case(db, row)
    _join_words_for_healthy(db)
    for row in _rows(db, "queries"):
        _convert_query(db, row)
    index_cases(db, "json_valid(coalesce(repairs, '[]'))")
    # The register now knows these machines under the case's spelling too, and steers its features.
    registered = "FROM documents WHERE collection = 'machines'"
    db.execute(
        "DELETE FROM features WHERE case_id IN (SELECT id FROM cases"
        f" WHERE machine_id IN (SELECT {MACHINE_ID.format('documents.name')} {registered})"
        f" AND fold(machine) NOT IN (SELECT fold(name) {registered}))"
    )


def _rows(db: Database, table: str) -> Iterator[Row]:
    page, last = f"SELECT * FROM {table} WHERE id > ? ORDER BY id LIMIT {_PAGE}", 0
    while rows := list(db.query(page, [last])):
        yield from rows
        last = rows[-1]["id"]


def _convert_case(db: Database, row: Row) -> None:
    versions = [{name: row[name] for name in _HASHED}]
    for rowid, text in db.conn.execute(
        "SELECT rowid, before FROM replaced_cases WHERE case_id = ? AND json_valid(before)",
        [row["id"]],
    ).fetchall():
        versions.append(orjson.loads(text))
        before = _converted(versions[-1]) | {"finding_point": None, "other_findings": None}
        sql = "UPDATE replaced_cases SET before = ? WHERE rowid = ?"
        db.conn.execute(sql, [sorted_json(before), rowid])
    hashes = {old: _rehashed(old, versions) for old in {row["content"], row["origin"]} if old}
    db.conn.execute(
        "UPDATE cases SET content = ?, origin = ?, machine_id = ?, observations = ? WHERE id = ?",
        [
            *(hashes.get(row["content"]), hashes.get(row["origin"])),
            *(machine_id(db, row["machine"]), _observations(row), row["id"]),
        ],
    )


def _join_words_for_healthy(db: Database) -> None:
    """Format 1 held `normal` and `healthy` apart. The one that the base met first stays."""
    both, key = "diagnosis_key IN ('normal', 'healthy')", diagnosis_key("healthy")
    first = f"SELECT diagnosis FROM cases WHERE {both} ORDER BY state = 'removed', id LIMIT 1"
    for (name,) in db.execute(first).fetchall():
        [(words,)] = db.execute(f"SELECT count(DISTINCT diagnosis_key) FROM cases WHERE {both}")
        if words > 1:
            db.execute("DELETE FROM snapshots")
            db.execute(
                "UPDATE replaced_cases SET before = json_set(before, '$.diagnosis', ?)"
                " WHERE iif(json_valid(before), before ->> 'diagnosis_key', NULL) = ?",
                [name, key],
            )
        db.execute(f"UPDATE cases SET diagnosis = ?, diagnosis_key = ? WHERE {both}", [name, key])


def _rehashed(old: bytes, versions: list[Row]) -> bytes:
    """The hash of whichever version of a case had the old one. Damage keeps its wrong hash.

    An imported row is one of the versions, but for the state and the pin that an update kept.
    """
    active, unpinned = {"state": "active", "state_reason": None}, {"pinned": 0}
    for standing in ({}, active, unpinned, active | unpinned):
        for row in (version | standing for version in versions):
            if hashlib.sha256(orjson.dumps([row[name] for name in _HASHED])).digest()[:16] == old:
                return content_hash(_converted(row))
    return old


def _convert_query(db: Database, query: Row) -> None:
    try:
        row = _converted(orjson.loads(query["evidence"]))
        row["content"] = content_hash(row)
    except (KeyError, ValueError):  # left for `check` to report
        row = {"observations": query["evidence"], "content": b""}
    row |= {
        "at": row.get("date") or query["at"],
        "machine_id": machine_id(db, row.get("machine")),
    }
    sql = f"INSERT INTO readings ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    reading = db.conn.execute(sql, list(row.values())).lastrowid
    db.conn.execute("UPDATE queries SET reading_id = ? WHERE id = ?", [reading, query["id"]])


def _converted(row: Row) -> Row:
    kept = {name: value for name, value in row.items() if name not in _KINDS}
    if "diagnosis_key" in kept:
        kept["diagnosis_key"] = diagnosis_key(kept["diagnosis_key"])
    return kept | {"observations": _observations(row)}


def _observations(row: Row) -> str | None:
    cells = {kind: row[kind] for kind in sorted(_KINDS) if row[kind]}
    try:
        return sorted_json([_observation(kind, cell) for kind, cell in cells.items()])
    except (KeyError, ValueError):  # left for `check` to report
        return str(cells)


def _observation(kind: str, cell: str) -> Plain:
    data: Any = cell if kind == "text" else orjson.loads(cell)
    if kind not in ("recording", "series"):
        return {"kind": kind, "data": data}
    plain = {"kind": kind, "file": {"name": data.pop("name"), "digest": data.pop("digest")}}
    return plain | {"recording": filled(data)} if kind == "recording" else plain
