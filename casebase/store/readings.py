"""Readings: evidence about a machine at a time, without a finding."""

from dataclasses import dataclass
from typing import Any

from casebase.model import Evidence
from casebase.store.attachments import keep_attachments
from casebase.store.cases import select_rows
from casebase.store.changes import Change, now, types_of
from casebase.store.columns import content_hash
from casebase.store.connection import Store
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.renames import machine_names
from casebase.store.rows import evidence_from_row, evidence_row, from_json


@dataclass(frozen=True)
class StoredReading:
    id: int
    at: str  # the evidence's date, or else when it was stored
    evidence: Evidence
    query_id: str | None  # of the kept query that it came with
    levels: list[dict[str, Any]] | None = None  # of its places, if it was imported


def add_reading(change: Change, evidence: Evidence) -> int:
    """Undoing the change takes it back."""
    change.declare(types_of(evidence))
    return insert_reading(change.store, evidence, change.id)


def insert_reading(store: Store, evidence: Evidence, change_id: int | None = None) -> int:
    evidence = machine_names(store).evidence(evidence)  # a running monitor still says the old name
    keep_attachments(store, evidence.attachments)
    row = evidence_row(evidence)
    row |= {
        "content": content_hash(row),
        "created_in": change_id,
        "at": evidence.date or now(),
        "machine_id": machine_id(store.db, evidence.machine),
    }
    return store.insert("readings", row)


def list_readings(
    store: Store, machine: str | None = None, since: str = "", until: str = "", dated: bool = False
) -> list[StoredReading]:
    """Oldest first, kept queries' included. Both ends count: `until="2025-03"` takes all March.

    `dated` leaves out those that have only an age.
    """
    rows = select_rows(
        store,
        f"""
        SELECT readings.*, 'q' || queries.id AS query_id FROM readings
        LEFT JOIN changes ON changes.id = created_in LEFT JOIN queries ON reading_id = readings.id
        WHERE {"?1 IS NULL" if machine is None else f"machine_id = {MACHINE_ID.format('?1')}"}
        AND readings.at >= ?2 AND substr(readings.at, 1, length(?3)) <= ?3 AND undone_by IS NULL
        {"AND (age IS NULL OR date NOT NULL)" if dated else ""}
        ORDER BY readings.at, readings.id
        """,
        [machine, since, until],
    )
    return [
        StoredReading(
            r["id"], r["at"], evidence_from_row(store, r), r["query_id"], from_json(r["levels"])
        )
        for r in rows
    ]
