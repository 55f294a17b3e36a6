"""Looking for damage, from the file's pages up to each case's content."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import orjson

from casebase.model import spelling_key
from casebase.store.cases import PAGE, select_rows
from casebase.store.connection import Store
from casebase.store.opening import empty_base
from casebase.store.rows import CASE_COLUMNS, content_hash

MOST_PROBLEMS = 100  # of each kind
_CACHE = ("snapshots", "features")


@dataclass(frozen=True)
class Checked:
    """`cases` and `files` are None if damage kept them from being counted."""

    cases: int | None
    files: int | None
    problems: list[str]
    cache_problems: list[str]  # `clear_cache` mends these


def check_base(store: Store) -> Checked:
    """Changes nothing. Each step takes its own lock, so that writers get their turn."""
    problems: list[str] = []
    try:
        for step in (_pages, _tables):
            if problems := list(step(store)):
                return Checked(None, None, problems, [])
        for step in (_references, _cases, _files, _lost_files, _records):
            problems += islice(step(store), MOST_PROBLEMS)
        return Checked(
            store.value("SELECT count(*) FROM cases WHERE state != 'removed'"),
            store.value("SELECT count(*) FROM attachments"),
            problems,
            list(islice(_features(store), MOST_PROBLEMS)),
        )
    except sqlite3.DatabaseError as error:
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
    page, last = "SELECT * FROM cases WHERE id > ? AND state != 'removed' ORDER BY id LIMIT ?", 0
    while rows := select_rows(store, page, [last, PAGE]):
        for row in rows:
            last = row["id"]
            if (
                content_hash({column: row[column] for column in CASE_COLUMNS}) != row["content"]
                or spelling_key(row["diagnosis"]) != row["diagnosis_key"]
            ):
                yield f"Case {last} is not as it was saved."


def _files(store: Store) -> Iterator[str]:
    for (digest,) in store.execute("SELECT digest FROM attachments").fetchall():
        data = store.value("SELECT data FROM attachments WHERE digest = ?", [digest])
        if data is not None and hashlib.sha256(data).hexdigest() != digest:
            users = store.execute(f"{_USES} WHERE file ->> 'digest' = ?", [digest]).fetchall()
            yield from (f"The file {name} of {user} is damaged." for user, name in users)


def _lost_files(store: Store) -> Iterator[str]:
    lost = f"{_USES} WHERE file ->> 'digest' NOT IN (SELECT digest FROM attachments)"
    for user, name in store.execute(lost).fetchall():
        yield f"The file {name} of {user} is missing."


def _records(store: Store) -> Iterator[str]:
    for (record,) in store.execute(
        "SELECT 'Query q' || id FROM queries"
        " WHERE NOT (json_valid(evidence) AND json_valid(answer))"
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


# Each use of a file: by whom, and under which name.
_USES = """
    SELECT user, file ->> 'name' FROM (
        SELECT 'case ' || id AS user, recording AS file FROM cases WHERE json_valid(recording)
        UNION ALL SELECT 'case ' || id, series FROM cases WHERE json_valid(series)
        UNION ALL SELECT 'query q' || id, evidence ->> kind
        FROM queries, (SELECT 'recording' AS kind UNION SELECT 'series')
        WHERE json_valid(evidence) AND evidence ->> kind NOT NULL)
"""
