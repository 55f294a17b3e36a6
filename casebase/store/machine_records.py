"""All that a base holds of one machine, in brief: without answers, and without files."""

from typing import Any, NamedTuple

import orjson

from casebase.model import Evidence, Finding
from casebase.store.cases import select_rows
from casebase.store.connection import Store
from casebase.store.machines import MACHINE_ID
from casebase.store.rows import evidence_from_row, findings_from_row

_ITS = MACHINE_ID.format("?1")


class Brief(NamedTuple):
    """A reading, which may be a query's and an alert's, or a case."""

    at: str | None  # its date, or else when it was asked about; a case may have neither
    date: str | None
    entered: str
    point: str | None
    observations: str | None  # as JSON
    reading: int | None
    query: int | None
    investigation: int | None
    case: int | None  # itself, or the case that its investigation became
    is_case: bool  # a case, or the query whose evidence a case took
    closed_in: int | None  # the change that closed the work at this query
    alert: int | None
    alert_state: str | None
    machine_type: str | None
    rpm: float | None
    age: float | None
    age_unit: str | None
    levels: str | None  # of an imported reading's places, as JSON

    @property
    def order(self) -> tuple[str, str, float]:
        """By date. What is dated the day on which it came in is as late as its coming."""
        at = self.entered if self.at == self.entered[:10] else self.at or ""
        return at[:19], self.entered, self.reading or float("inf")


def revisions(store: Store) -> dict[str, int]:
    """By `name_key`. Each rises with any change to a machine's cases, readings, work or alerts."""
    return dict(store.execute("SELECT key, revision FROM machines"))


def all_revisions(store: Store) -> int:
    return int(store.value("SELECT coalesce(sum(revision), 0) FROM machines"))


def all_documents(store: Store) -> list[tuple[str, str, str]]:
    """The register and the settings, unparsed: to see whether any has changed."""
    return store.execute("SELECT collection, name, value FROM documents").fetchall()


def only_in_textbook(store: Store, key: str | None = None) -> set[str]:
    """The keys of the machines that nothing names but simulated cases without a date."""
    rows = store.execute(
        f"""
        SELECT key FROM machines WHERE {"?1 IS NULL" if key is None else "key = ?1"}
        AND NOT EXISTS (SELECT 1 FROM readings WHERE machine_id = machines.id)
        AND NOT EXISTS (SELECT 1 FROM cases WHERE machine_id = machines.id AND state != 'removed'
                        AND (date NOT NULL OR NOT simulated))
        """,
        [key],
    )
    return {key for (key,) in rows}


def readings_in_brief(store: Store, machine: str) -> list[Brief]:
    rows = store.execute(
        f"""
        SELECT readings.at, readings.date, coalesce(queries.at, added.at, readings.at),
            readings.point, readings.observations, readings.id, queries.id, investigation, cases.id,
            is_case AND cases.id NOT NULL, closing.id, alerts.id, alerts.state,
            readings.machine_type, readings.rpm, age, age_unit, levels
        FROM readings LEFT JOIN changes AS added ON added.id = readings.created_in
        LEFT JOIN queries ON reading_id = readings.id
        LEFT JOIN cases ON cases.id = case_id AND cases.state != 'removed'
        LEFT JOIN changes AS closing ON closing.id = closed_in AND closing.undone_by IS NULL
        LEFT JOIN alerts ON query_id = queries.id
        WHERE readings.machine_id = {_ITS} AND added.undone_by IS NULL
        """,
        [machine],
    )
    return list(map(Brief._make, rows))


def cases_in_brief(
    store: Store, machine: str, dated: bool = False
) -> list[tuple[Brief, tuple[Finding, ...]]]:
    """Each with its findings, and with the query that it came from."""
    rows = select_rows(
        store,
        f"""
        SELECT coalesce(cases.date, readings.at) AS at, cases.date,
            coalesce(queries.at, added.at) AS entered, cases.point, cases.observations,
            readings.id AS reading, queries.id AS query, investigation, cases.id AS "case",
            true AS is_case, closing.id AS closed_in, alerts.id AS alert,
            alerts.state AS alert_state, cases.machine_type, cases.rpm,
            diagnosis, repairs, other_findings, severity, component, finding_point
        FROM cases JOIN changes AS added ON added.id = cases.created_in
        LEFT JOIN queries ON case_id = cases.id AND queries.is_case
        LEFT JOIN readings ON readings.id = reading_id
        LEFT JOIN changes AS closing ON closing.id = queries.closed_in AND closing.undone_by IS NULL
        LEFT JOIN alerts ON query_id = queries.id
        WHERE cases.machine_id = {_ITS} AND cases.state != 'removed'
        {"AND cases.date NOT NULL" if dated else ""}
        """,
        [machine],
    )
    return [(Brief._make(map(row.get, Brief._fields)), findings_from_row(row)) for row in rows]


def evidence_of(store: Store, brief: Brief) -> Evidence:
    table, number = ("cases", brief.case) if brief.is_case else ("readings", brief.reading)
    [row] = select_rows(store, f"SELECT * FROM {table} WHERE id = ?", [number])
    return evidence_from_row(store, row)


def answer_of(store: Store, query: int) -> dict[str, Any]:
    answer: dict[str, Any] = orjson.loads(
        store.value("SELECT answer FROM queries WHERE id = ?", [query])
    )
    return answer | {"query_id": f"q{query}"}


def levels_in_answer(store: Store, query: int) -> tuple[list[dict[str, Any]], list[str]]:
    """Its places, and the rules of its doubts. Far quicker than the whole answer."""
    sql = "SELECT json_extract(answer, '$.condition.places', '$.doubts') FROM queries WHERE id = ?"
    places, doubts = orjson.loads(store.value(sql, [query]))
    return places or [], [each["rule"] for each in doubts or ()]


def earlier_findings(store: Store, case_id: int) -> list[tuple[str, tuple[Finding, ...]]]:
    """When the case was made and changed, each with its findings before that. Oldest first."""
    made = store.value(
        "SELECT at FROM cases JOIN changes ON changes.id = created_in WHERE cases.id = ?", [case_id]
    )
    rows = store.execute(
        "SELECT at, before FROM replaced_cases JOIN changes ON changes.id = change_id"
        " WHERE case_id = ? AND undone_by IS NULL AND action != 'undo' ORDER BY change_id",
        [case_id],
    )
    return [(made, ()), *((at, findings_from_row(orjson.loads(before))) for at, before in rows)]
