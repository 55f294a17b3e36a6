"""The log of changes, and taking one back."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import orjson

from casebase.errors import ConflictError, InputError, NotFoundError
from casebase.store.cases import LARGEST_ID, select_rows, stored_row, usual_spelling
from casebase.store.changes import Change, changing
from casebase.store.columns import CASE_COLUMNS, FINDING_COLUMNS, FINDINGS, Row
from casebase.store.connection import Store
from casebase.store.renames import machine_names, with_machine_names
from casebase.store.reverting import STANDING, LaterChangeError, revert, standing_before_removal
from casebase.store.rows import from_json, respelt, to_json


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
    states = [_fields(orjson.loads(row.pop("before"))) for row in rows] + [_fields(current)]
    edits = [
        LogEntry(**row, fields=_differences(old, new))
        for row, (old, new) in zip(rows, pairwise(states), strict=True)
    ]
    return [created, *edits, *taken_back]


def _differences(old: Row, new: Row) -> dict[str, tuple[Any, Any]]:
    pairs = {name: (old.get(name), new.get(name)) for name in old | new}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _fields(row: Row) -> Row:
    """A case's columns, with a name of its own for each observation and part of a finding."""
    fields = {column: row[column] for column in CASE_COLUMNS if column != "diagnosis_key"}
    for number, finding in enumerate(from_json(fields.pop("other_findings")) or (), 2):
        fields |= {f"{name} {number}": finding[name] for name in FINDING_COLUMNS}
    counts = Counter[str]()
    for each in from_json(fields.pop("observations")) or ():
        name = " ".join(each[part] for part in ("kind", "point", "direction") if part in each)
        counts[name] += 1
        if counts[name] > 1 or name in fields:
            name += f" ({counts[name]})"
        fields[name] = each["file"] | each.get("recording", {}) if "file" in each else each["data"]
        fields |= {
            f"{key} of {name}": each[key] for key in ("rpm", "orders", "bearing") if key in each
        }
    return {k: to_json(v) if isinstance(v, list | dict) else v for k, v in fields.items()}


def last_standing(store: Store) -> LogEntry | None:
    """The change that `undo` would take back."""
    change_id = store.value(f"SELECT id FROM changes WHERE {STANDING} ORDER BY id DESC")
    return _entry(store, change_id) if change_id else None


def undo(store: Store, author: str, change_id: int | None = None) -> LogEntry:
    """Take back a change, by default the last that stands, and return it."""
    with store.writing():
        entry = last_standing(store) if change_id is None else _entry(store, change_id)
        if entry is None:
            raise InputError(f"{store.path.name} has no change to take back.")
        if entry.action == "purge":
            raise InputError(f"Change {entry.id} is a purge, which only a backup can take back.")
        if entry.undone_by or entry.action == "undo":
            raise InputError(f"Change {entry.id} is an undo, or was taken back already.")
        if later := _dependant(store, entry.id):
            raise _refusal(entry, later)
        with changing(store, author, "undo", f"took back change {entry.id}: {entry.summary}") as by:
            try:
                revert(by, entry.id)
            except LaterChangeError as clash:
                raise _refusal(entry, _entry(store, clash.change_id), str(clash)) from None
            except ConflictError as error:
                raise ConflictError(
                    f"Change {entry.id} ({entry.summary}) cannot be taken back: {error}"
                ) from None
            _restore_spellings(by)
            store.execute("UPDATE changes SET undone_by = ? WHERE id = ?", [by.id, entry.id])
    return entry


def restore_case(change: Change, case_id: int) -> None:
    """Bring back a case that a user removed."""
    store, row = change.store, stored_row(change.store, case_id)
    if row["state"] != "removed":
        raise InputError(f"Case {case_id} is not removed. `cbr history` shows what was.")
    if undone_by := _entry(store, row["created_in"]).undone_by:
        raise InputError(f"Case {case_id} was taken back by change {undone_by}. Add it again.")
    row = with_machine_names(row | standing_before_removal(store, row), machine_names(store))
    spelt = respelt(row, lambda _, name: usual_spelling(store, name, case_id))
    change.write_row(case_id, spelt)


def _refusal(entry: LogEntry, later: LogEntry, why: str = "") -> ConflictError:
    return ConflictError(
        f"Change {entry.id} ({entry.summary}) cannot be taken back: change {later.id}"
        f" ({later.summary}) depends on it{why and f', as it also changed {why}'}."
        " Undo that one first."
    )


def _restore_spellings(by: Change) -> None:
    """A diagnosis has one spelling. Cases that came meanwhile take that of the restored ones."""
    store = by.store
    standing = f"FROM {FINDINGS} WHERE state != 'removed'"
    restored = f"SELECT diagnosis_key, diagnosis {standing} AND changed_in = ?"
    spellings = dict(store.execute(restored, [by.id]))
    for pair in spellings.items():
        others = f"SELECT case_id {standing} AND diagnosis_key = ? AND diagnosis != ?"
        for row in select_rows(store, f"SELECT * FROM cases WHERE id IN ({others})", pair):
            by.write_row(row["id"], respelt(row, spellings.get))


def _entry(store: Store, change_id: int) -> LogEntry:
    fits = 0 < change_id <= LARGEST_ID
    rows = select_rows(store, "SELECT * FROM changes WHERE id = ?", [change_id]) if fits else []
    if not rows:
        raise NotFoundError(f"{store.path.name} has no change {change_id}. See `cbr history`.")
    return LogEntry(**rows[0])


def _dependant(store: Store, change_id: int) -> LogEntry | None:
    """The latest standing change that would be lost or wrong, whichever fields it changed.

    Work on a case goes with the case; a renaming or removal is no such work. An import has noted
    what its table says now. A removal of cases that are all back has nothing left to undo. A
    pruning retired some cases because others stand in.
    """
    later = store.value(
        f"""
        SELECT max(id) FROM changes WHERE id > ?1 AND {STANDING} AND (
            action NOT IN ('merge', 'rename', 'remove') AND id IN (
                SELECT change_id FROM replaced_cases JOIN cases ON cases.id = case_id
                WHERE created_in = ?1 AND state != 'removed')
            OR action = 'import' AND id IN (
                SELECT later.change_id FROM origins AS later JOIN origins USING (case_id)
                JOIN changes AS own ON own.id = origins.change_id
                WHERE own.id = ?1 AND own.action = 'import')
            OR id IN (
                SELECT change_id FROM replaced_cases WHERE before ->> 'state' = 'removed'
                AND case_id IN (SELECT case_id FROM replaced_cases WHERE change_id = ?1)
                AND (SELECT action FROM changes WHERE id = ?1) = 'remove' AND NOT EXISTS (
                    SELECT 1 FROM replaced_cases JOIN cases ON cases.id = case_id
                    WHERE change_id = ?1 AND state = 'removed'))
            OR action = 'maintain' AND EXISTS (SELECT 1 FROM cases WHERE created_in = ?1))
        """,
        [change_id],
    )
    return _entry(store, later) if later else None
