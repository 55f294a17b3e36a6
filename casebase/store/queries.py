"""Queries that are kept until someone confirms what was really found."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

from casebase.errors import NotFoundError
from casebase.model import MEASUREMENTS, REDUNDANT, SIGNALS, Case, Evidence
from casebase.store.attachments import drop_unused
from casebase.store.cases import get_case, select_rows
from casebase.store.changes import now
from casebase.store.columns import EVIDENCE_COLUMNS, Row, content_hash
from casebase.store.connection import Store
from casebase.store.readings import insert_reading
from casebase.store.rows import evidence_from_row, evidence_row, from_json, to_json

_WITH_CASE = (
    f"SELECT queries.*, {', '.join(f'readings.{name}' for name in EVIDENCE_COLUMNS)},"
    " cases.id AS confirmed_as FROM queries JOIN readings ON readings.id = reading_id"
    " LEFT JOIN cases ON cases.id = case_id AND state != 'removed'"
)
# The latest query of each investigation that has no case.
_UNCONFIRMED = (
    "cases.id IS NULL AND queries.at <= ? AND queries.id ="
    " (SELECT max(id) FROM queries AS its WHERE its.investigation = queries.investigation)"
)
_OF_STANDING_ALERT = """
    SELECT investigation FROM alerts JOIN queries ON queries.id = query_id
    WHERE acknowledged_by IS NULL OR state = 'open'
"""
# Trends, remaining lives and the plant's condition rest on what was measured on a machine.
_IN_TREND = """
    SELECT investigation FROM queries JOIN readings ON readings.id = reading_id
    WHERE machine_id NOT NULL AND EXISTS (
        SELECT 1 FROM json_each(observations) AS seen
        WHERE seen.value ->> 'kind' IN (SELECT value FROM json_each(?)))
"""


@dataclass(frozen=True)
class Purged:
    queries: int
    files: int
    bytes: int
    kept: int  # old enough, but needed by an alert or a trend


@dataclass(frozen=True)
class KeptQuery:
    number: int
    at: str
    author: str
    evidence: Evidence
    answer: dict[str, Any]
    case_id: int | None  # the case that its investigation became
    is_case: bool  # whether that case took this query's evidence
    investigation: int  # the number of the first query about this fault
    is_work: bool
    given: Evidence  # before the register filled it in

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
    given: Evidence | None = None,
    follows: KeptQuery | None = None,
    is_work: bool = True,
) -> str:
    """It begins an investigation, or joins that of the query which it `follows`."""
    with store.writing():
        row = {"at": now(), "author": author, "answer": to_json(answer), "is_work": is_work}
        row |= {"reading_id": insert_reading(store, evidence), "given": _given(evidence, given)}
        number = store.insert("queries", row)
        store.execute(
            """
            UPDATE queries SET investigation = ?2, is_work = is_work AND id = ?1,
                case_id = (SELECT max(case_id) FROM queries WHERE investigation = ?2)
            WHERE id = ?1 OR investigation = ?2
            """,
            [number, follows.investigation if follows else number],
        )
        _set_votes(store, number, votes)
    return f"q{number}"


def replace_query(
    store: Store,
    query: KeptQuery,
    evidence: Evidence,
    answer: Mapping[str, Any],
    votes: Mapping[int, float],
    given: Evidence | None = None,
    is_work: bool = True,
) -> None:
    """Its number stays, and so does its place in an investigation of several queries."""
    before = store.value("SELECT reading_id FROM queries WHERE id = ?", [query.number])
    reading, first = insert_reading(store, evidence), query.investigation
    store.execute(
        """
        UPDATE queries SET reading_id = ?2, answer = ?3, given = ?4, is_work =
            iif((SELECT count(*) FROM queries WHERE investigation = ?6) > 1, is_work, ?5)
        WHERE id = ?1
        """,
        [query.number, reading, to_json(answer), _given(evidence, given), is_work, first],
    )
    store.execute("DELETE FROM readings WHERE id = ?", [before])
    _set_votes(store, query.number, votes)
    drop_unused(store, query.evidence.attachments)


def _given(evidence: Evidence, given: Evidence | None) -> str | None:
    return None if given is None or given == evidence else to_json(evidence_row(given))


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
    found = number and find_queries(store, "queries.id = ?", int(number[1]))
    if not found:
        raise NotFoundError(
            f"{store.path.name} has no query {query_id}. `cbr queries` shows the open ones."
        )
    return found[0]


def find_queries(store: Store, which: str, *values: object) -> list[KeptQuery]:
    rows = select_rows(store, f"{_WITH_CASE} WHERE {which}", values)
    return [_query(store, row) for row in rows]


def open_queries(
    store: Store, limit: int = -1, offset: int = 0, older_than: float = 0
) -> list[KeptQuery]:
    """The latest of each unconfirmed and unclosed investigation, newest first.

    `older_than` is in days.
    """
    closed = "SELECT 1 FROM changes WHERE changes.id = closed_in AND undone_by IS NULL"
    which = f"{_UNCONFIRMED} AND NOT EXISTS ({closed}) ORDER BY queries.id DESC LIMIT ? OFFSET ?"
    return find_queries(store, which, _days_ago(older_than), limit, offset)


def purge_queries(store: Store, older_than: float = 0, readings: bool = False) -> Purged:
    """Delete unconfirmed queries for good, closed ones too, with the files that only they used.

    The evidence of an open or unacknowledged alert stays. So do a machine's `readings`, unless
    they are asked for.
    """
    with store.writing():
        rows = store.execute(
            f"SELECT id, investigation IN ({_OF_STANDING_ALERT} UNION {_IN_TREND}) FROM queries"
            " WHERE investigation IN"
            f" (SELECT investigation FROM ({_WITH_CASE} WHERE {_UNCONFIRMED}))",
            [to_json([] if readings else [*SIGNALS, MEASUREMENTS]), _days_ago(older_than)],
        ).fetchall()
        queries = [number for number, is_needed in rows if not is_needed]
        sizes = drop_queries(store, queries)
    # Rewriting the file is slow, and SQLite fills a little free space again by itself.
    if store.value("PRAGMA freelist_count") > store.value("PRAGMA page_count") / 10:
        with store.best_effort():
            store.execute("VACUUM")
    return Purged(len(queries), len(sizes), sum(sizes), len(rows) - len(queries))


def removed_case(store: Store, query: KeptQuery) -> Case | None:
    """The case that an open query once became, if undoing a change could bring it back."""
    case_id = store.value(
        "SELECT cases.id FROM queries JOIN cases ON cases.id = case_id"
        " JOIN changes ON changes.id = created_in WHERE queries.id = ? AND undone_by IS NULL",
        [query.number],
    )
    return get_case(store, case_id) if case_id else None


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
        WHERE queries.case_id IS NOT NULL AND is_case AND answer ->> 'status' != 'unknown'
        GROUP BY voter.id
        """,
        [REDUNDANT],
    )
    return {case_id: (right, used) for case_id, right, used in rows}


def _days_ago(days: float) -> str:
    return (datetime.now(UTC) - timedelta(days)).isoformat(timespec="seconds")


def _query(store: Store, row: Row) -> KeptQuery:
    evidence = evidence_from_row(store, row)
    answer = orjson.loads(row["answer"]) | {"query_id": f"q{row['id']}"}
    given = evidence_from_row(store, from_json(row["given"])) if row["given"] else evidence
    return KeptQuery(
        *(row["id"], row["at"], row["author"], evidence, answer),
        case_id=row["confirmed_as"],
        is_case=bool(row["is_case"] and row["confirmed_as"]),
        investigation=row["investigation"],
        is_work=bool(row["is_work"]),
        given=replace(given, machine=evidence.machine),
    )


def query_of(store: Store, evidence: Evidence) -> str | None:
    """The latest kept query that has this very evidence."""
    found: str | None = store.value(
        "SELECT 'q' || max(queries.id) FROM readings CROSS JOIN queries"
        " ON reading_id = readings.id WHERE content = ?",
        [content_hash(evidence_row(evidence))],
    )
    return found
