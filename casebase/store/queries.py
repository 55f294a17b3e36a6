"""Queries that are kept until someone confirms what was really found."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

from casebase.errors import NotFoundError
from casebase.model import REDUNDANT, Case, Evidence
from casebase.store.attachments import drop_unused, keep_attachments
from casebase.store.cases import get_case, select_rows
from casebase.store.changes import now
from casebase.store.connection import Store
from casebase.store.rows import Row, evidence_from_row, evidence_row, to_json

_WITH_CASE = (
    "SELECT queries.*, cases.id AS confirmed_as FROM queries"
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


def keep_query(
    store: Store,
    author: str,
    evidence: Evidence,
    answer: Mapping[str, Any],
    votes: Mapping[int, float],
) -> str:
    with store.writing():
        keep_attachments(store, evidence.attachments)
        number = store.execute(
            "INSERT INTO queries (at, author, evidence, answer) VALUES (?, ?, ?, ?)",
            [now(), author, to_json(evidence_row(evidence)), to_json(answer)],
        ).lastrowid
        store.db.conn.executemany(
            "INSERT INTO votes VALUES (?, ?, ?)", [(number, *vote) for vote in votes.items()]
        )
    return f"q{number}"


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
        queries = store.execute(
            f"DELETE FROM queries WHERE id IN (SELECT id FROM ({_OPEN})) RETURNING evidence",
            [_days_ago(older_than)],
        ).fetchall()
        evidence = [evidence_from_row(store, orjson.loads(text)) for (text,) in queries]
        sizes = drop_unused(store, [file for each in evidence for file in each.attachments])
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

    Derived from the confirmed queries, so that confirming again, correcting and undoing need no
    bookkeeping. Votes under a twentieth swayed nothing and are not held against a case,
    nor are those in an `unknown` answer, or for a finding that is in review or was rejected.
    """
    rows = store.execute(
        """
        SELECT voter.id, sum(voter.diagnosis_key = found.diagnosis_key), count(*)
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
    evidence = evidence_from_row(store, orjson.loads(row["evidence"]))
    answer = orjson.loads(row["answer"]) | {"query_id": f"q{row['id']}"}
    return KeptQuery(row["id"], row["at"], row["author"], evidence, answer, row["confirmed_as"])


def query_of(store: Store, evidence: Evidence) -> str | None:
    """The latest kept query that has this very evidence."""
    sql = "SELECT 'q' || max(id) FROM queries WHERE evidence = ?"
    found: str | None = store.value(sql, [to_json(evidence_row(evidence))])
    return found
