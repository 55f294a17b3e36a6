"""Changing a base: one transaction, logged with its author and with what it replaced."""

import sqlite3
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from casebase.errors import ConflictError, InputError
from casebase.model import MEASUREMENTS, Case, Evidence, MeasurementType, State
from casebase.store.attachments import keep_attachments
from casebase.store.cases import get_case, measurement_types, stored_row, usual_spelling
from casebase.store.columns import CASE_COLUMNS, EVIDENCE_COLUMNS, Row, content_hash
from casebase.store.connection import Store
from casebase.store.documents import BEARINGS, COMPARED, MACHINES
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.renames import machine_names
from casebase.store.rows import case_row, respelt, to_json
from casebase.store.search import index_cases


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def last_change(store: Store) -> int:
    """Passes over those that give nobody a reason to load or learn anything again."""
    sql = "SELECT id FROM changes WHERE action NOT IN ('acknowledge', 'retire') ORDER BY id DESC"
    return int(store.value(f"{sql} LIMIT 1") or 0)


def purged_since(store: Store, change_id: int) -> bool:
    """What was loaded or learned as of that change may then hold words that are gone."""
    return bool(store.value("SELECT 1 FROM changes WHERE id > ? AND action = 'purge'", [change_id]))


@dataclass(frozen=True)
class Change:
    """A change in progress."""

    store: Store
    id: int

    def describe(self, summary: str) -> None:
        self.store.execute("UPDATE changes SET summary = ? WHERE id = ?", [summary, self.id])

    def add(self, case: Case) -> int:
        row = self._prepare(case)
        row |= {
            "content": content_hash(row),
            "uuid": case.uuid or str(uuid.uuid4()),
            "created_in": self.id,
            "changed_in": self.id,
            "machine_id": machine_id(self.store.db, row["machine"]),
        }
        with _unique_key(row):
            return self.store.insert("cases", row)

    def update(self, case: Case) -> None:
        """Replace the case with this `id`, unless it changed after `revision` was read."""
        if stored_row(self.store, case.id)["revision"] != case.revision:
            raise ConflictError(
                f"Case {case.id} was changed by someone else meanwhile. Look at it again."
            )
        self.write_row(case.id, self._prepare(case))

    def set_state(self, case_id: int, state: State, reason: str | None = None) -> None:
        case = replace(get_case(self.store, case_id), state=state, state_reason=reason)
        self.write_row(case_id, case_row(case))

    def write_row(self, case_id: int, row: Row) -> None:
        """Set CASE_COLUMNS, keeping the old values in the log."""
        stored = stored_row(self.store, case_id)
        before = {column: stored[column] for column in CASE_COLUMNS}
        self.store.execute(
            "INSERT OR IGNORE INTO replaced_cases VALUES (?, ?, ?)",
            [self.id, case_id, to_json(before)],
        )
        row = {column: row[column] for column in CASE_COLUMNS}
        row |= {
            "content": content_hash(row),
            "changed_in": self.id,
            "machine_id": machine_id(self.store.db, row["machine"]),
        }
        with _unique_key(row):
            self.store.execute(
                f"UPDATE cases SET {', '.join(f'{column} = ?' for column in row)},"
                " revision = revision + 1 WHERE id = ?",
                [*row.values(), case_id],
            )
        if any(before[column] != row[column] for column in EVIDENCE_COLUMNS):
            self.store.execute("DELETE FROM features WHERE case_id = ?", [case_id])

    def put(self, collection: str, name: str, value: object) -> None:
        """Set a document, or delete it with None."""
        which = "collection = ? AND name = ?"
        if collection == BEARINGS:
            self._recompute_bearings()
        self.store.execute(
            "INSERT OR IGNORE INTO replaced_documents VALUES"
            f" (?, ?, ?, (SELECT value FROM documents WHERE {which}))",
            [self.id, collection, name, collection, name],
        )
        self.store.execute(f"DELETE FROM documents WHERE {which}", [collection, name])
        if value is not None:
            self.store.execute(
                "INSERT INTO documents VALUES (?, ?, ?)", [collection, name, to_json(value)]
            )
        if collection == MACHINES:
            self._recompute_machine(name)
        if collection == COMPARED:
            self._recompute("instr(observations, ?)", to_json(name))

    def declare(self, types: Mapping[str, MeasurementType]) -> None:
        """Note the measurements that this change uses."""
        known = measurement_types(self.store)
        for name, kind in types.items():
            if known.get(name, kind) != kind:
                raise InputError(f"{name} is a {known[name]} in this base, not a {kind}.")
        self.store.db.conn.executemany(
            "INSERT INTO measurement_types VALUES (?, ?, ?)",
            [(name, kind, self.id) for name, kind in types.items()],
        )

    def _prepare(self, case: Case) -> Row:
        keep_attachments(self.store, case.evidence.attachments)
        self.declare(types_of(case))
        row = case_row(machine_names(self.store).case(case))
        return respelt(row, lambda _, name: usual_spelling(self.store, name, case.id))

    def _recompute_machine(self, name: str) -> None:
        """A machine's facts steer the features of its cases."""
        self._recompute(f"machine_id = {MACHINE_ID.format('?')}", name)

    def _recompute(self, which: str, value: str) -> None:
        self.store.execute(
            f"DELETE FROM features WHERE case_id IN (SELECT id FROM cases WHERE {which})", [value]
        )
        self.store.execute(f"UPDATE cases SET changed_in = ? WHERE {which}", [self.id, value])

    def _recompute_bearings(self) -> None:
        """Once in a change, for all cases with a part number: any row may stand in for theirs."""
        done = "SELECT 1 FROM replaced_documents WHERE change_id = ? AND collection = ? LIMIT 1"
        if self.store.value(done, [self.id, BEARINGS]):
            return
        with_one = (
            "instr(observations, ?1) OR machine_id IN"
            f" (SELECT {MACHINE_ID.format('documents.name')}"
            " FROM documents WHERE collection = ?2 AND instr(value, ?1))"
        )
        named = ['"bearing":', MACHINES]
        self.store.execute(
            f"DELETE FROM features WHERE case_id IN (SELECT id FROM cases WHERE {with_one})", named
        )
        self.store.execute(f"UPDATE cases SET changed_in = ?3 WHERE {with_one}", [*named, self.id])


def types_of(holder: Case | Evidence) -> dict[str, MeasurementType]:
    evidence = holder.evidence if isinstance(holder, Case) else holder
    return {
        name: "category" if isinstance(value, str) else "number"
        for each in evidence.observations
        if each.kind == MEASUREMENTS
        for name, value in each.content.items()
    }


@contextmanager
def changing(store: Store, author: str, action: str, summary: str = "") -> Iterator[Change]:
    with store.writing():
        entry = {"at": now(), "author": author, "action": action, "summary": summary}
        change = Change(store, store.insert("changes", entry))
        yield change
        index_cases(store.db, f"changed_in = {change.id}")


@contextmanager
def _unique_key(row: Row) -> Iterator[None]:
    try:
        yield
    except sqlite3.IntegrityError:
        clash = f"id {row['key']}" if row["key"] else "UUID"
        raise ConflictError(f"Another case has the same {clash}. Change or remove it.") from None
