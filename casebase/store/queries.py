"""Queries that are kept until someone confirms what was really found."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

from casebase.errors import NotFoundError
from casebase.model import REDUNDANT, Case, Evidence
from casebase.store.attachments import drop_unused
from casebase.store.cases import get_case, select_rows
from casebase.store.changes import now
from casebase.store.columns import EVIDENCE_COLUMNS, Row, content_hash
from casebase.store.connection import Store
from casebase.store.readings import insert_reading
from casebase.store.rows import evidence_from_row, evidence_row, to_json

_WITH_CASE = (
    f"SELECT queries.*, {', '.join(f'readings.{name}' for name in EVIDENCE_COLUMNS)},"
    " cases.id AS confirmed_as FROM queries JOIN readings ON readings.id = reading_id"
    " LEFT JOIN cases ON cases.id = case_id AND state != 'removed'"
)
_OPEN = f"{_WITH_CASE} WHERE cases.id IS NULL AND queries.at <= ?"


@dataclass(frozen=True)
class Purged:
    queries: int
    files: int
    bytes: int


@dataclass(frozen=True)
class KeptQuery:
    number: int
    at: str
    author: str
    evidence: Evidence
    answer: dict[str, Any]
    case_id: int | None  # the case that it became; None while it is open

    @property
    def id(self) -> str:
        return f"q{self.number}"

    @property
    def answered(self) -> list[str]:
        """The faults that the answer found, or else its first diagnosis."""
        found = self.answer.get("findings") or self.answer["diagnoses"][:1]
        return [each["diagnosis"] for each in found]


def keep_query(
    store: Store,
    author: str,
    evidence: Evidence,
    answer: Mapping[str, Any],
    votes: Mapping[int, float],
) -> str:
    with store.writing():
        row = {"at": now(), "author": author, "answer": to_json(answer)}
        number = store.insert("queries", row | {"reading_id": insert_reading(store, evidence)})
        _set_votes(store, number, votes)
    return f"q{number}"


def replace_query(
    store: Store,
    query: KeptQuery,
    evidence: Evidence,
    answer: Mapping[str, Any],
    votes: Mapping[int, float],
) -> None:
    """Its number stays."""
    before = store.value("SELECT reading_id FROM queries WHERE id = ?", [query.number])
    store.execute(
        "UPDATE queries SET reading_id = ?, answer = ? WHERE id = ?",
        [insert_reading(store, evidence), to_json(answer), query.number],
    )
    store.execute("DELETE FROM readings WHERE id = ?", [before])
    _set_votes(store, query.number, votes)
    drop_unused(store, query.evidence.attachments)


def _set_votes(store: Store, number: int, votes: Mapping[int, float]) -> None:
    store.execute("DELETE FROM votes WHERE query_id = ?", [number])
    store.db.conn.executemany(
        "INSERT INTO votes VALUES (?, ?, ?)", [(number, *vote) for vote in votes.items()]
    )


def drop_queries(store: Store, numbers: list[int]) -> list[int]:
    """With their readings and the files that only those used. Gives the files' sizes."""
    files = []
    for number in numbers:
        sql = "DELETE FROM queries WHERE id = ? RETURNING reading_id"
        [reading] = store.execute(sql, [number]).fetchall()
        [row] = select_rows(store, "DELETE FROM readings WHERE id = ? RETURNING *", reading)
        files += evidence_from_row(store, row).attachments
    return drop_unused(store, files)


def get_query(store: Store, query_id: str) -> KeptQuery:
    number = re.fullmatch(r"q?([0-9]{1,18})", query_id.strip().lower())
    rows = number and select_rows(store, f"{_WITH_CASE} WHERE queries.id = ?", [int(number[1])])
    if not rows:
        raise NotFoundError(
            f"{store.path.name} has no query {query_id}. `cbr queries` shows the open ones."
        )
    return _query(store, rows[0])


def open_queries(
    store: Store, limit: int = -1, offset: int = 0, older_than: float = 0
) -> list[KeptQuery]:
    """Unconfirmed queries, newest first. `older_than` is in days."""
    rows = select_rows(
        store,
        f"{_OPEN} ORDER BY queries.id DESC LIMIT ? OFFSET ?",
        [_days_ago(older_than), limit, offset],
    )
    return [_query(store, row) for row in rows]


def purge_queries(store: Store, older_than: float = 0) -> Purged:
    """Delete open queries for good, with the files that only they used."""
    with store.writing():
        rows = store.execute(f"SELECT id FROM ({_OPEN})", [_days_ago(older_than)])
        queries = [number for (number,) in rows]
        sizes = drop_queries(store, queries)
    # Rewriting the file is slow, and SQLite fills a little free space again by itself.
    if store.value("PRAGMA freelist_count") > store.value("PRAGMA page_count") / 10:
        with store.best_effort():
            store.execute("VACUUM")
    return Purged(len(queries), len(sizes), sum(sizes))


def removed_case(store: Store, query: KeptQuery) -> Case | None:
    """The case that an open query once became, if undoing a change could bring it back."""
    case_id = store.value(
        "SELECT cases.id FROM queries JOIN cases ON cases.id = case_id"
        " JOIN changes ON changes.id = created_in WHERE queries.id = ? AND undone_by IS NULL",
        [query.number],
    )
    return get_case(store, case_id) if case_id else None


def link_query(store: Store, query: KeptQuery, case_id: int) -> None:
    store.execute("UPDATE queries SET case_id = ? WHERE id = ?", [case_id, query.number])


def track_records(store: Store) -> dict[int, tuple[int, int]]:
    """Per case: how often it voted for what was then found, and how often it voted.

    A voter was right if all its findings were among those found.
    Derived from the confirmed queries, so that confirming again, correcting and undoing need no
    bookkeeping. Votes under a twentieth swayed nothing and are not held against a case,
    nor are those in an `unknown` answer, or for a finding that is in review or was rejected.
    """
    keys = (
        "SELECT {0}.diagnosis_key UNION ALL"
        " SELECT value ->> 'diagnosis_key' FROM json_each({0}.other_findings)"
    ).format
    rows = store.execute(
        f"""
        SELECT voter.id, sum(NOT EXISTS ({keys("voter")} EXCEPT SELECT * FROM ({keys("found")}))),
            count(*)
        FROM queries
        CROSS JOIN cases AS found ON found.id = queries.case_id
            AND (found.state = 'active' OR found.state = 'retired' AND found.state_reason = ?)
        CROSS JOIN votes ON query_id = queries.id AND vote >= 0.05
        CROSS JOIN cases AS voter ON voter.id = votes.case_id
        WHERE queries.case_id IS NOT NULL AND answer ->> 'status' != 'unknown' GROUP BY voter.id
        """,
        [REDUNDANT],
    )
    return {case_id: (right, used) for case_id, right, used in rows}


def _days_ago(days: float) -> str:
    return (datetime.now(UTC) - timedelta(days)).isoformat(timespec="seconds")


def _query(store: Store, row: Row) -> KeptQuery:
    evidence = evidence_from_row(store, row)
    answer = orjson.loads(row["answer"]) | {"query_id": f"q{row['id']}"}
    return KeptQuery(row["id"], row["at"], row["author"], evidence, answer, row["confirmed_as"])


def query_of(store: Store, evidence: Evidence) -> str | None:
    """The latest kept query that has this very evidence."""
    found: str | None = store.value(
        "SELECT 'q' || max(queries.id) FROM readings CROSS JOIN queries"
        " ON reading_id = readings.id WHERE content = ?",
        [content_hash(evidence_row(evidence))],
    )
    return found
