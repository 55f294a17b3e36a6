"""The queries about one fault, and whether someone has closed them."""

from collections.abc import Iterator
from dataclasses import dataclass

from casebase.model import Finding
from casebase.store.cases import select_rows
from casebase.store.changes import Change
from casebase.store.connection import Store
from casebase.store.machines import MACHINE_ID
from casebase.store.queries import KeptQuery, find_queries
from casebase.store.rows import findings_from_row


@dataclass(frozen=True)
class Closing:
    change: int
    at: str
    author: str
    why: str | None


def queries_of(store: Store, investigation: int) -> list[KeptQuery]:
    """Oldest first."""
    return find_queries(store, "investigation = ? ORDER BY queries.id", investigation)


def query_of_case(store: Store, case_id: int) -> KeptQuery | None:
    return next(iter(find_queries(store, "case_id = ? AND is_case", case_id)), None)


def unclosed(
    store: Store, machine: str | None = None
) -> Iterator[tuple[int, str, tuple[Finding, ...]]]:
    """Each one's number, its machine's `name_key`, and its case's findings. Newest first."""
    rows = select_rows(
        store,
        f"""
        SELECT investigation, machines.key, diagnosis, repairs, other_findings, severity, component,
            finding_point
        FROM queries CROSS JOIN readings ON readings.id = reading_id
        LEFT JOIN cases ON cases.id = case_id AND state != 'removed'
        LEFT JOIN machines ON machines.id = coalesce(cases.machine_id, readings.machine_id)
        LEFT JOIN changes ON changes.id = closed_in AND undone_by IS NULL
        WHERE is_work AND changes.id IS NULL
        AND (?1 IS NULL OR machines.id = {MACHINE_ID.format("?1")}) ORDER BY queries.id DESC
        """,
        [machine],
    )
    for row in rows:
        found = () if row["diagnosis"] is None else findings_from_row(row)
        yield row["investigation"], row["key"] or "", found


def closing_of(store: Store, latest: KeptQuery) -> Closing | None:
    row = store.execute(
        "SELECT changes.id, changes.at, changes.author, closed_why FROM queries"
        " JOIN changes ON changes.id = closed_in AND undone_by IS NULL WHERE queries.id = ?",
        [latest.number],
    ).fetchone()
    return Closing(*row) if row else None


def close(change: Change, latest: KeptQuery, why: str | None) -> None:
    sql = "UPDATE queries SET closed_in = ?, closed_why = ? WHERE id = ?"
    change.store.execute(sql, [change.id, why, latest.number])


def link_case(store: Store, query: KeptQuery, case_id: int) -> None:
    """The case holds this query's evidence. From now on its repairs say whether work is left."""
    store.execute(
        """
        UPDATE queries SET case_id = ?1, is_case = id = ?2,
            is_work = id = (SELECT max(id) FROM queries WHERE investigation = ?3)
        WHERE investigation = ?3
        """,
        [case_id, query.number, query.investigation],
    )


def disown_readings(store: Store, query: KeptQuery) -> None:
    """The wrong machine was named, so this visit is no part of that machine's history."""
    store.execute(
        "UPDATE readings SET machine_id = NULL WHERE date IS ?"
        " AND id IN (SELECT reading_id FROM queries WHERE investigation = ?)",
        [query.evidence.date, query.investigation],
    )
