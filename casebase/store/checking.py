"""Looking for damage, from the file's pages up to each case's content."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import orjson

from casebase.model import diagnosis_key
from casebase.store.cases import PAGE, select_rows
from casebase.store.columns import CASE_COLUMNS, DIGEST, EVIDENCE_COLUMNS, Row, content_hash, files
from casebase.store.connection import Store
from casebase.store.opening import empty_base

MOST_PROBLEMS = 100  # of each kind
_CACHE = ("snapshots", "features")
_NOT_THE_FILE = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_IOERR_WRITE")


@dataclass(frozen=True)
class Checked:
    """`cases` and `files` are None if damage kept them from being counted."""

    cases: int | None
    files: int | None
    problems: list[str]
    cache_problems: list[str]  # `clear_cache` mends these


def check_base(store: Store) -> Checked:
    """Changes nothing."""
    problems: list[str] = []
    try:
        with store.frozen():
            for step in (_pages, _tables):
                if problems := list(step(store)):
                    return Checked(None, None, problems, [])
            for step in (_references, _cases, _readings, _files, _lost_files, _records):
                problems += islice(step(store), MOST_PROBLEMS)
            return Checked(
                store.value("SELECT count(*) FROM cases WHERE state != 'removed'"),
                store.value("SELECT count(*) FROM attachments"),
                problems,
                list(islice(_features(store), MOST_PROBLEMS)),
            )
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(_NOT_THE_FILE):
            raise
        return Checked(None, None, [*problems, f"The file cannot be read through: {error}."], [])


def clear_cache(store: Store) -> None:
    """The next query computes the features and learns the similarity anew."""
    with store.writing():
        for table in _CACHE:
            store.execute(f"DELETE FROM {table}")
        # Sound layouts stay, since they fix the order of the channels.
        store.execute("DELETE FROM layouts WHERE NOT json_valid(layout)")


def _pages(store: Store) -> Iterator[str]:
    for (finding,) in store.execute(f"PRAGMA integrity_check({MOST_PROBLEMS})").fetchall():
        if finding != "ok":
            yield f"The file is damaged: {' '.join(finding.split())}."


def _tables(store: Store) -> Iterator[str]:
    names = """
        SELECT type, name FROM sqlite_schema WHERE sql NOT NULL UNION
        SELECT 'column', each.name || '.' || info.name
        FROM sqlite_schema AS each, pragma_table_info(each.name) AS info
    """
    with closing(empty_base()) as new:
        absent = set(new.execute(names)) - set(store.execute(names))
    return (f"The {kind} {name} is missing." for kind, name in sorted(absent))


def _references(store: Store) -> Iterator[str]:
    broken = 'SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2'
    for table, parent, count in store.execute(broken).fetchall():
        yield f"Rows of {table} that refer to missing {parent}: {count:,}."


def _cases(store: Store) -> Iterator[str]:
    for row in _rows(store, "cases", "state != 'removed'"):
        if _altered(row, CASE_COLUMNS) or diagnosis_key(row["diagnosis"]) != row["diagnosis_key"]:
            yield f"Case {row['id']} is not as it was saved."


def _readings(store: Store) -> Iterator[str]:
    for row in _rows(store, "readings", "true"):
        if _altered(row, EVIDENCE_COLUMNS):
            name = store.value(f"SELECT {_READING} FROM readings WHERE id = ?", [row["id"]])
            yield f"{name.capitalize()} is not as it was saved."


def _rows(store: Store, table: str, condition: str) -> Iterator[Row]:
    page, last = f"SELECT * FROM {table} WHERE id > ? AND {condition} ORDER BY id LIMIT ?", 0
    while rows := select_rows(store, page, [last, PAGE]):
        yield from rows
        last = rows[-1]["id"]


def _altered(row: Row, columns: tuple[str, ...]) -> bool:
    try:
        return bool(content_hash({column: row[column] for column in columns}) != row["content"])
    except (TypeError, ValueError):
        return True


def _files(store: Store) -> Iterator[str]:
    for (digest,) in store.execute("SELECT digest FROM attachments").fetchall():
        data = store.value("SELECT data FROM attachments WHERE digest = ?", [digest])
        if data is not None and hashlib.sha256(data).hexdigest() != digest:
            users = store.execute(f"{_USES} WHERE digest = ?", [digest]).fetchall()
            yield from (f"The file {name} of {user} is damaged." for user, name in users)


def _lost_files(store: Store) -> Iterator[str]:
    lost = f"{_USES} WHERE digest NOT IN (SELECT digest FROM attachments)"
    for user, name in store.execute(lost).fetchall():
        yield f"The file {name} of {user} is missing."


def _records(store: Store) -> Iterator[str]:
    for (record,) in store.execute(
        "SELECT 'Query q' || id FROM queries WHERE NOT json_valid(answer)"
        " UNION ALL SELECT 'Entry ' || name || ' of the ' || collection FROM documents"
        " WHERE NOT json_valid(value)"
    ).fetchall():
        yield f"{record} cannot be read."


def _features(store: Store) -> Iterator[str]:
    with store.reading():
        layouts = store.execute("SELECT id, layout FROM layouts WHERE json_valid(layout)")
        widths = {shape: 8 * len(orjson.loads(layout)[1]) for shape, layout in layouts}
        rows = store.execute("SELECT case_id, layout_id, length(packed) FROM features")
        damaged = {case_id for case_id, shape, size in rows if widths.get(shape) != size}
    return (f"The cached features of case {case_id} are damaged." for case_id in sorted(damaged))


_READING = """coalesce(
    (SELECT 'query q' || queries.id FROM queries WHERE reading_id = readings.id),
    'reading ' || readings.id)"""
_FILE = f"seen.value ->> '$.file.name' AS name, {DIGEST} AS digest"
# Each use of a file: by whom, and under which name.
_USES = f"""
    SELECT user, name FROM (
        SELECT 'case ' || cases.id AS user, {_FILE} FROM cases, {files()}
        UNION ALL SELECT {_READING}, {_FILE} FROM readings, {files()})
"""
