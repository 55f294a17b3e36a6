"""Erasing cases for good. Of each, only its number and hashes of its rows are left."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from casebase.errors import InputError
from casebase.model import Attachment, Case
from casebase.store.attachments import drop_unused
from casebase.store.cases import LARGEST_ID, PURGED, select_rows, stored_row
from casebase.store.changes import Change, changing, types_of
from casebase.store.columns import CASE_COLUMNS
from casebase.store.connection import Store
from casebase.store.features import channel_names_seen
from casebase.store.origins import KNOWN_BY, marks, versions
from casebase.store.quotations import erase_quotations
from casebase.store.rows import case_from_row, to_json

_ASKED = "(SELECT value FROM json_each(?1))"
_LEARNED = ("snapshots", "chosen_model", "model_trials", "model_ranking")
_BLANK = dict.fromkeys((*CASE_COLUMNS, "machine_id")) | {
    **dict.fromkeys(("uuid", "content", "diagnosis", "diagnosis_key"), ""),
    **{"state": "removed", "state_reason": PURGED, "pinned": 0, "simulated": 0},
}


@dataclass(frozen=True)
class Erased:
    cases: int
    queries: int
    files: int
    model: bool  # a trained model went too


def purge_cases(store: Store, author: str, case_ids: Sequence[int]) -> Erased:
    """In any state, removed ones included. Purging again only rewrites the file."""
    if store.db.conn.in_transaction:
        raise InputError("A purge rewrites the file, so it cannot be part of another change.")
    purged = "SELECT 1 FROM cases WHERE id = ? AND state = 'removed' AND state_reason = ?"
    ids = [
        case_id
        for case_id in dict.fromkeys(case_ids)
        if not (abs(case_id) <= LARGEST_ID and store.value(purged, [case_id, PURGED]))
    ]
    store.require_writable()
    erased = _erase(store, author, ids) if ids else Erased(0, 0, 0, False)
    try:
        store.execute("VACUUM")
    except sqlite3.OperationalError as error:
        raise InputError(
            f"The cases are purged, but {store.path} could not be rewritten ({error}), so its free"
            " pages may still hold parts of them. Make room, and purge them again."
        ) from None
    return erased


def _erase(store: Store, author: str, ids: list[int]) -> Erased:
    store.execute("PRAGMA secure_delete = ON")  # in case the file cannot be rewritten
    listed = ", ".join(map(str, ids[:10])) + (", …" if len(ids) > 10 else "")
    with changing(store, author, "purge", f"purged case {listed}") as change:
        had_model = bool(store.value("SELECT 1 FROM chosen_model"))
        every = [version for case_id in ids for version in _blank(change, case_id)]
        stored = store.value("SELECT count(*) FROM attachments")
        queries = erase_quotations(change, ids, every)
        _delete_rows(store, to_json(ids))
        files: list[Attachment] = [file for case in every for file in case.evidence.attachments]
        drop_unused(store, files)
        stored -= store.value("SELECT count(*) FROM attachments")
        _drop_names(store, every)
        _drop_learned(store)
    return Erased(len(ids), queries, stored, had_model)


def _blank(change: Change, case_id: int) -> list[Case]:
    """Gives every version that the case has had."""
    store, row = change.store, stored_row(change.store, case_id)
    every = [case_from_row(store, row | version) for _, version in versions(store, row)]
    origins = select_rows(store, f"SELECT {KNOWN_BY} FROM origins WHERE case_id = ?", [case_id])
    for known_by in ({"uuid": row["uuid"], "key": row["key"]}, *origins):
        for mark in marks(known_by):
            store.execute("INSERT OR REPLACE INTO purged VALUES (?, ?)", [mark, change.id])
    store.execute(
        f"UPDATE cases SET {', '.join(f'{name} = ?' for name in _BLANK)}, changed_in = ?,"
        " revision = revision + 1 WHERE id = ?",
        [*_BLANK.values(), change.id, case_id],
    )
    return every


def _delete_rows(store: Store, ids: str) -> None:
    """Every table that is kept by case: history, origins, votes and caches."""
    for table in store.db.tables:
        if "case_id" in table.columns_dict:
            store.execute(f"DELETE FROM {table.name} WHERE case_id IN {_ASKED}", [ids])
    store.execute(f"DELETE FROM case_search WHERE rowid IN {_ASKED}", [ids])
    # Until its segments are written anew, the index only marks words as deleted.
    store.execute("INSERT INTO case_search (case_search) VALUES ('rebuild')")


def _drop_names(store: Store, every: list[Case]) -> None:
    """Of machines and measurements that nothing else has."""
    store.execute(
        "DELETE FROM machines WHERE id NOT IN"
        " (SELECT machine_id FROM cases WHERE machine_id NOT NULL"
        " UNION SELECT machine_id FROM readings WHERE machine_id NOT NULL)"
    )
    for name in {name for case in every for name in types_of(case)}:
        store.execute(
            """
            DELETE FROM measurement_types WHERE name = ?1
            AND NOT EXISTS (SELECT 1 FROM cases WHERE instr(observations, ?2))
            AND NOT EXISTS (SELECT 1 FROM readings WHERE instr(observations, ?2))
            AND NOT EXISTS (SELECT 1 FROM replaced_cases WHERE instr(before ->> 'observations', ?2))
            """,
            [name, f"{to_json(name)}:"],
        )


def _drop_learned(store: Store) -> None:
    for table in _LEARNED:
        store.execute(f"DELETE FROM {table}")
    channels = list(filter(None, channel_names_seen(store)))
    store.execute("DELETE FROM layouts WHERE id NOT IN (SELECT layout_id FROM features)")
    if list(dict.fromkeys(filter(None, channel_names_seen(store)))) != list(
        dict.fromkeys(channels)
    ):
        store.execute("DELETE FROM features")  # the layouts fix the order of the channels
