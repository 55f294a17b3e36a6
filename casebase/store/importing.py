"""Adding many cases at once: all rows or none.

Rows are staged in temporary tables, which takes no lock on the base and little memory. The write
lock is held only while SQLite copies them over.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from casebase.errors import InputError
from casebase.features import Layout, Packed
from casebase.model import Case, MeasurementType
from casebase.store.attachments import keep_attachments
from casebase.store.cases import select_rows, stored_row, usual_spelling
from casebase.store.changes import Change, changing
from casebase.store.columns import CASE_COLUMNS, EVIDENCE_COLUMNS, Row, content_hash
from casebase.store.connection import Store
from casebase.store.features import cache_key, layout_id, save_layout
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.rows import case_row, from_json, respelt

BATCH = 2000
_COLUMNS = ", ".join(CASE_COLUMNS)
_STAGED_COLUMNS = ("position", "line", "uuid", "given_uuid", "content", *CASE_COLUMNS)
_STAGING = {
    "staged": f"position INTEGER PRIMARY KEY, {', '.join(_STAGED_COLUMNS[1:])}",
    "staged_features": "position, kind, layout_id, packed",
    "staged_layouts": "id UNIQUE, kind, layout",
    "staged_attachments": "digest PRIMARY KEY, data",
    "fates": "position INTEGER PRIMARY KEY, occurrence, existing, case_id",
}

Prepared = tuple[int, Case, list[Packed]]  # a line of the table, its case, and its features


@dataclass(frozen=True)
class Imported:
    added: int
    updated: int
    skipped: int


def import_cases(
    store: Store,
    rows: Iterable[Prepared],
    *,
    name: str,
    author: str,
    types: Mapping[str, MeasurementType],
    feature_version: int,
    update: bool = False,
) -> Imported:
    store.require_writable()
    with store.temporary_tables(_STAGING):
        key_before = cache_key(store)
        spellings: dict[str, str] = {}
        total = _stage(store, iter(rows), spellings)
        _refuse_repeated_ids(store, name)
        _count_occurrences(store)
        with store.writing():
            added, differing = _match_existing(store)
            _refuse_shared_cases(store, name)
            if differing and not update:
                _refuse_differing(store, name, differing)
            if added or differing:
                summary = f"imported {name}: {added} added, {len(differing)} updated"
                with changing(store, author, "import", summary) as change:
                    change.declare(types)
                    _respell(store, spellings)
                    _copy_over(change, differing)
                    if cache_key(store) == key_before:
                        _copy_features(store, feature_version)
    return Imported(added, len(differing), total - added - len(differing))


def _stage(store: Store, rows: Iterator[Prepared], spellings: dict[str, str]) -> int:
    """Fills `spellings` with the first of each diagnosis, by its key."""
    position = 0
    layouts: dict[Layout, int] = {}
    while True:
        cases, features = [], []
        # Cases are let go one by one: holding a batch of them keeps the garbage collector busy.
        for line, case, packs in islice(rows, BATCH):
            position += 1
            row = respelt(case_row(case), spellings.setdefault)
            identity = (case.uuid or _new_uuid(), case.uuid, content_hash(row))
            cases.append((position, line, *identity, *row.values()))
            for layout, data in packs:
                if (shape := layouts.get(layout)) is None:
                    shape = layouts[layout] = layout_id(layout)
                    save_layout(store, layout, "staged_layouts")
                features.append((position, layout.kind, shape, data))
            keep_attachments(store, case.evidence.attachments, "staged_attachments")
        if not cases:
            return position
        with store.db.atomic():
            _insert_staged(store, cases)
            store.db.conn.executemany("INSERT INTO staged_features VALUES (?, ?, ?, ?)", features)


def _insert_staged(store: Store, rows: list[tuple[object, ...]]) -> None:
    """Most columns of a table are empty throughout, and binding None is slow."""
    columns = zip(_STAGED_COLUMNS, zip(*rows, strict=True), strict=True)
    filled = {name: cells for name, cells in columns if cells.count(None) < len(cells)}
    store.db.conn.executemany(
        f"INSERT INTO staged ({', '.join(filled)}) VALUES ({', '.join('?' * len(filled))})",
        zip(*filled.values(), strict=True),
    )


def _new_uuid() -> str:
    """A version 4 UUID, at a quarter of the cost of `uuid.uuid4`."""
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def _refuse_repeated_ids(store: Store, name: str) -> None:
    for column, field in (("key", "id"), ("given_uuid", "uuid")):
        repeated = store.execute(
            f"SELECT {column}, min(line), max(line) FROM staged WHERE {column} IS NOT NULL"
            f" GROUP BY {column} HAVING count(*) > 1"
        ).fetchone()
        if repeated:
            value, first, last = repeated
            raise InputError(
                f"{name}, rows {first} and {last}: both have {field} {value}. Give each case its"
                f" own, or keep the column as bookkeeping with --ignore {field}."
            )


def _count_occurrences(store: Store) -> None:
    """Only rows without an id can be identical, and few of them are."""
    store.execute("INSERT INTO fates (position, occurrence) SELECT position, 1 FROM staged")
    store.execute(
        "UPDATE fates SET occurrence = number FROM (SELECT position, row_number() OVER"
        " (PARTITION BY content ORDER BY position) AS number FROM staged WHERE key IS NULL) AS row"
        " WHERE number > 1 AND row.position = fates.position"
    )


def _match_existing(store: Store) -> tuple[int, list[tuple[int, int]]]:
    """How many rows are new, and (position, case) for each that differs from its case."""
    stored = "SELECT id FROM cases WHERE state != 'removed' AND"
    if store.value("SELECT 1 FROM cases"):
        store.execute(
            f"""
            UPDATE fates SET existing = (
                SELECT coalesce(
                    ({stored} uuid = row.given_uuid),
                    ({stored} key = row.key AND key IS NOT NULL),
                    ({stored} row.key IS NULL AND row.given_uuid IS NULL
                        AND origin = row.content AND occurrence = fates.occurrence))
                FROM staged AS row WHERE row.position = fates.position)
            """
        )
    # A row that is as it was imported is unchanged: corrections made since then stay.
    differing = store.execute(
        "SELECT position, existing FROM fates JOIN staged USING (position)"
        " JOIN cases ON cases.id = existing"
        " WHERE staged.content != cases.content AND staged.content IS NOT cases.origin"
    ).fetchall()
    return store.value("SELECT count(*) FROM fates WHERE existing IS NULL"), differing


def _refuse_shared_cases(store: Store, name: str) -> None:
    """One row may name a case by its UUID, and another by the id that the first gives up."""
    shared = store.execute(
        "SELECT existing, min(line), max(line) FROM fates JOIN staged USING (position)"
        " WHERE existing IS NOT NULL AND (key IS NOT NULL OR given_uuid IS NOT NULL)"
        " GROUP BY existing HAVING count(*) > 1"
    ).fetchone()
    if shared:
        case_id, first, last = shared
        raise InputError(
            f"{name}, rows {first} and {last}: both stand for case {case_id}, one by its id and"
            " one by its case_uuid. Give the new case an id of its own."
        )


def _refuse_differing(store: Store, name: str, differing: list[tuple[int, int]]) -> None:
    position, case_id = differing[0]
    line, known_by = store.execute(
        "SELECT line, coalesce(key, uuid) FROM staged WHERE position = ?", [position]
    ).fetchone()
    others = f" ({len(differing) - 1} more rows differ too)" if len(differing) > 1 else ""
    raise InputError(
        f"{name}, row {line}: id {known_by} is already case {case_id}, which differs{others}."
        " Give --update to replace it, or --ignore id if this table numbers its own rows."
    )


def _respell(store: Store, spellings: dict[str, str]) -> None:
    """Give the staged diagnoses the base's own spellings."""
    usual = {key: usual_spelling(store, name) for key, name in spellings.items()}
    if usual == spellings:
        return
    rows = select_rows(
        store, "SELECT position, diagnosis, diagnosis_key, other_findings FROM staged"
    )
    store.db.conn.executemany(
        "UPDATE staged SET diagnosis = :diagnosis, other_findings = :other_findings"
        " WHERE position = :position",
        (respelt(row, usual.get) for row in rows),
    )


def _copy_over(change: Change, differing: list[tuple[int, int]]) -> None:
    store = change.store
    for (name,) in store.execute("SELECT DISTINCT machine FROM staged").fetchall():
        machine_id(store.db, name)
    store.execute("INSERT OR IGNORE INTO attachments SELECT * FROM staged_attachments")
    for position, case_id in differing:
        [row] = select_rows(store, "SELECT * FROM staged WHERE position = ?", [position])
        change.write_row(case_id, row | _kept_standing(stored_row(store, case_id), row))
        store.execute("UPDATE cases SET origin = ? WHERE id = ?", [row["content"], case_id])
        store.execute("UPDATE fates SET case_id = existing WHERE position = ?", [position])
    store.execute(
        "UPDATE fates SET case_id = ? + new.number FROM (SELECT position, row_number()"
        " OVER (ORDER BY position) AS number FROM fates WHERE existing IS NULL) AS new"
        " WHERE new.position = fates.position",
        [store.value("SELECT coalesce(max(id), 0) FROM cases")],
    )
    store.execute(
        f"INSERT INTO cases (id, uuid, created_in, changed_in, origin, occurrence, content,"
        f" {_COLUMNS}, machine_id) SELECT case_id, uuid, ?1, ?1, content, occurrence, content,"
        f" {_COLUMNS}, iif(machine IS NULL, NULL, {MACHINE_ID.format('machine')})"
        " FROM staged JOIN fates USING (position) WHERE existing IS NULL",
        [change.id],
    )


def _kept_standing(stored: Row, row: Row) -> Row:
    """An update keeps a pin, and a state for as long as the diagnosis and evidence stay.

    An exported row is exempt, since its empty cells say "active" and "not pinned".
    """
    if row["given_uuid"]:
        return {}
    kept = {"pinned": stored["pinned"] or row["pinned"]}
    same = all(stored[column] == row[column] for column in EVIDENCE_COLUMNS)
    if same and _diagnoses(stored) == _diagnoses(row) and row["state"] == "active":
        kept |= {"state": stored["state"], "state_reason": stored["state_reason"]}
    return kept


def _diagnoses(row: Row) -> list[str]:
    return [each["diagnosis_key"] for each in (row, *(from_json(row["other_findings"]) or ()))]


def _copy_features(store: Store, feature_version: int) -> None:
    store.execute("INSERT OR IGNORE INTO layouts (id, kind, layout) SELECT * FROM staged_layouts")
    store.execute(
        "INSERT OR REPLACE INTO features SELECT case_id, kind, ?, layout_id, packed"
        " FROM staged_features JOIN fates USING (position) WHERE case_id IS NOT NULL",
        [feature_version],
    )
