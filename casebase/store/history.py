"""The log of changes, and taking one back."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import orjson

from casebase.errors import ConflictError, InputError, NotFoundError
from casebase.store.cases import LARGEST_ID, select_rows, stored_row
from casebase.store.changes import Change, changing
from casebase.store.connection import Store
from casebase.store.rows import CASE_COLUMNS

_STANDING = "undone_by IS NULL AND action != 'undo'"


@dataclass(frozen=True)
class LogEntry:
    id: int
    at: str
    author: str
    action: str
    summary: str
    undone_by: int | None
    # In a case's history: each field that changed, with its values before and after.
    fields: dict[str, tuple[Any, Any]] = field(default_factory=dict)


def log(store: Store, limit: int = 50) -> list[LogEntry]:
    """The latest changes, newest first."""
    rows = select_rows(store, "SELECT * FROM changes ORDER BY id DESC LIMIT ?", [limit])
    return [LogEntry(**row) for row in rows]


def authors_of_cases(store: Store) -> set[str]:
    rows = store.execute("SELECT DISTINCT author FROM changes WHERE action IN ('import', 'add')")
    return {author for (author,) in rows}


def case_history(store: Store, case_id: int) -> list[LogEntry]:
    """Who changed what in one case, oldest first."""
    with store.reading():
        current = stored_row(store, case_id)
        created = _entry(store, current["created_in"])
        rows = select_rows(
            store,
            "SELECT changes.*, before FROM replaced_cases JOIN changes ON id = change_id"
            " WHERE case_id = ? ORDER BY id",
            [case_id],
        )
        taken_back = [_entry(store, created.undone_by)] if created.undone_by else []
    states = [orjson.loads(row.pop("before")) for row in rows] + [current]
    shown = [column for column in CASE_COLUMNS if column != "diagnosis_key"]
    edits = [
        LogEntry(**row, fields={c: (old[c], new[c]) for c in shown if old[c] != new[c]})
        for row, (old, new) in zip(rows, pairwise(states), strict=True)
    ]
    return [created, *edits, *taken_back]


def last_standing(store: Store) -> LogEntry | None:
    """The change that `undo` would take back."""
    change_id = store.value(f"SELECT id FROM changes WHERE {_STANDING} ORDER BY id DESC")
    return _entry(store, change_id) if change_id else None


def undo(store: Store, author: str, change_id: int | None = None) -> LogEntry:
    """Take back a change, by default the last that stands, and return it."""
    with store.writing():
        entry = last_standing(store) if change_id is None else _entry(store, change_id)
        if entry is None:
            raise InputError(f"{store.path.name} has no change to take back.")
        if entry.undone_by or entry.action == "undo":
            raise InputError(f"Change {entry.id} is an undo, or was taken back already.")
        if later := _dependant(store, entry.id):
            raise ConflictError(
                f"Change {entry.id} ({entry.summary}) cannot be taken back: change {later.id}"
                f" ({later.summary}) depends on it. Undo that one first."
            )
        with changing(store, author, "undo", f"took back change {entry.id}: {entry.summary}") as by:
            _restore_cases(by, entry)
            _restore_spellings(by)
            for collection, name, before in store.execute(
                "SELECT collection, name, before FROM replaced_documents WHERE change_id = ?",
                [entry.id],
            ).fetchall():
                by.put(collection, name, before and orjson.loads(before))
            store.execute("UPDATE changes SET undone_by = ? WHERE id = ?", [by.id, entry.id])
    return entry


def _restore_cases(by: Change, entry: LogEntry) -> None:
    store = by.store
    store.execute(
        "UPDATE cases SET state = 'removed', changed_in = ?, revision = revision + 1"
        " WHERE changed_in >= ? AND created_in = ?",
        [by.id, entry.id, entry.id],
    )
    for case_id, before in store.execute(
        "SELECT case_id, before FROM replaced_cases JOIN cases ON id = case_id"
        " WHERE change_id = ? AND created_in != change_id",
        [entry.id],
    ).fetchall():
        try:
            by.write_row(case_id, orjson.loads(before))
        except ConflictError:
            raise ConflictError(
                f"Change {entry.id} ({entry.summary}) cannot be taken back: a later case has the"
                f" id that case {case_id} had. Change or remove that one first."
            ) from None
        if entry.action == "import":  # or importing the update again would pass for a repeat
            store.execute("UPDATE cases SET origin = content WHERE id = ?", [case_id])


def _restore_spellings(by: Change) -> None:
    """A diagnosis has one spelling. Cases that came meanwhile take that of the restored ones."""
    store = by.store
    for key, spelling in store.execute(
        "SELECT diagnosis_key, min(diagnosis) FROM cases WHERE changed_in = ?"
        " AND state != 'removed' GROUP BY diagnosis_key",
        [by.id],
    ).fetchall():
        for row in select_rows(
            store,
            "SELECT * FROM cases WHERE diagnosis_key = ? AND state != 'removed' AND diagnosis != ?",
            [key, spelling],
        ):
            by.write_row(row["id"], row | {"diagnosis": spelling})


def _entry(store: Store, change_id: int) -> LogEntry:
    fits = 0 < change_id <= LARGEST_ID
    rows = select_rows(store, "SELECT * FROM changes WHERE id = ?", [change_id]) if fits else []
    if not rows:
        raise NotFoundError(f"{store.path.name} has no change {change_id}. See `cbr history`.")
    return LogEntry(**rows[0])


def _dependant(store: Store, change_id: int) -> LogEntry | None:
    """The latest standing change that altered what this one made or altered.

    A pruning depends on every case that was there: it retired some because others stand in.
    """
    later = store.value(
        f"""
        SELECT max(id) FROM changes WHERE id > ?1 AND {_STANDING} AND (
            id IN (
                SELECT change_id FROM replaced_cases JOIN cases ON cases.id = case_id
                WHERE created_in = ?1
                OR case_id IN (SELECT case_id FROM replaced_cases WHERE change_id = ?1))
            OR action = 'maintain' AND EXISTS (SELECT 1 FROM cases WHERE created_in = ?1)
            OR id IN (
                SELECT change_id FROM replaced_documents WHERE (collection, name) IN (
                    SELECT collection, name FROM replaced_documents WHERE change_id = ?1)))
        """,
        [change_id],
    )
    return _entry(store, later) if later else None
