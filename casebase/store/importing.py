"""Adding many cases at once: all rows or none.

Rows are staged in temporary tables, which takes no lock on the base and little memory. The write
lock is held only while SQLite copies them over.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from casebase.errors import InputError
from casebase.features import Layout, Packed
from casebase.model import Case, MeasurementType
from casebase.store.attachments import keep_attachments
from casebase.store.carried import Carried
from casebase.store.cases import select_rows, stored_row, usual_spelling
from casebase.store.changes import Change, changing
from casebase.store.columns import CASE_COLUMNS, DIGEST, FINDING_COLUMNS, content_hash, files
from casebase.store.connection import Store
from casebase.store.features import cache_key, layout_id, save_layout
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.matching import count_occurrences, match_rows, purged_rows
from casebase.store.origins import Source, without_stamp
from casebase.store.renames import Renames
from casebase.store.rows import case_row, respelt, to_json
from casebase.store.updating import (
    Conflict,
    Update,
    note_agreement,
    note_new_origins,
    note_origin,
    updates,
)

BATCH = 2000
_COLUMNS = ", ".join(CASE_COLUMNS)
_IDENTITY = ("uuid", "given_uuid", "exported", "content", "digest")
_STAGED_COLUMNS = ("position", "line", *_IDENTITY, *CASE_COLUMNS)
_STAGING = {
    "staged": f"position INTEGER PRIMARY KEY, {', '.join(_STAGED_COLUMNS[1:])}, renamed",
    "staged_features": "position, kind, layout_id, packed",
    "staged_layouts": "id UNIQUE, kind, layout",
    "staged_attachments": "digest PRIMARY KEY, data",
    "fates": "position INTEGER PRIMARY KEY, occurrence, digest_occurrence, existing, case_id",
}

Prepared = tuple[int, Case, list[Packed]]  # a line of the table, its case, and its features


@dataclass(frozen=True)
class Gone:
    """A row that was left out because its case was removed or, without a number, purged."""

    row: int
    case: int | None


@dataclass(frozen=True)
class Imported:
    """Each row is added, updated or skipped. The `reread` are among the updated."""

    added: int
    updated: int
    skipped: int
    reread: int
    conflicts: list[Conflict]
    removed: list[Gone]


def import_cases(
    store: Store,
    rows: Iterable[Prepared],
    *,
    name: str,
    author: str,
    types: Mapping[str, MeasurementType],
    feature_version: int,
    update: bool = False,
    source: Source | None = None,
    alongside: Callable[[Change], None] | None = None,
    preview: bool = False,
    carried: Carried | None = None,
) -> Imported:
    """`alongside` adds to the same change. The features of the rows must allow for that.

    A `preview` is refused or counted as the import would be, and writes nothing.
    """
    store.require_writable()
    source = source or Source()
    with store.temporary_tables(_STAGING):
        key_before = cache_key(store)
        spellings: dict[str, str] = {}
        total = _stage(store, iter(rows), spellings, source)
        _refuse_repeated_ids(store, name)
        count_occurrences(store)
        with store.reading() if preview else store.writing():
            match_rows(store, name, source)
            gone = _leave_out_gone(store)
            _respell(store, spellings)
            differing = _settle(store, list(updates(store, source)), preview)
            if not update and (changed := [each for each in differing if not each.reread]):
                _refuse_differing(store, name, changed)
            added = store.value("SELECT count(*) FROM fates WHERE existing IS NULL")
            updated = [each for each in differing if each.changes_case]
            if (added or differing or alongside) and not preview:
                summary = f"imported {name}: {added} added, {len(updated)} updated"
                with changing(store, author, "import", summary) as change:
                    features_hold = cache_key(store) == key_before
                    if alongside:
                        alongside(change)
                    change.declare(types)
                    columns = {"change_id": change.id, "fields": to_json(dict(source.fields))}
                    store.insert("imported_columns", columns)
                    _write_updates(change, differing)
                    _add_new(change)
                    if carried and added:
                        carried.note_origins(change)
                    _copy_files(change)
                    if features_hold:
                        _copy_features(store, feature_version)
    conflicts = [conflict for each in differing for conflict in each.conflicts]
    reread = sum(each.reread for each in updated)
    return Imported(added, len(updated), total - added - len(updated), reread, conflicts, gone)


def _settle(store: Store, found: list[Update], preview: bool) -> list[Update]:
    """Those that are more than the table catching up with the base, which is only noted."""
    if not preview:
        note_agreement(store)
    for each in found:
        if not (each.changes_case or each.conflicts or preview):
            note_origin(store, each, stored_row(store, each.case_id)["changed_in"])
    return [each for each in found if each.changes_case or each.conflicts]


def _stage(
    store: Store, rows: Iterator[Prepared], spellings: dict[str, str], source: Source
) -> int:
    """Fills `spellings` with the first of each diagnosis, by its key."""
    position = 0
    layouts: dict[Layout, int] = {}
    while True:
        cases, features = [], []
        # Cases are let go one by one: holding a batch of them keeps the garbage collector busy.
        for line, case, packs in islice(rows, BATCH):
            position += 1
            case, exported = without_stamp(case)
            row = respelt(case_row(case), spellings.setdefault)
            identity = (case.uuid or _new_uuid(), case.uuid, exported, content_hash(row))
            digest = None if case.uuid else source.digest(line)
            cases.append((position, line, *identity, digest, *row.values()))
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


def _refuse_differing(store: Store, name: str, differing: list[Update]) -> None:
    first = differing[0]
    sql = "SELECT coalesce(key, uuid) FROM staged WHERE position = ?"
    others = f" ({len(differing) - 1} more rows differ too)" if len(differing) > 1 else ""
    raise InputError(
        f"{name}, row {first.line}: id {store.value(sql, [first.position])} is already case"
        f" {first.case_id}, which differs{others}. Give --update to take over what changed in the"
        " table, or --ignore id if this table numbers its own rows."
    )


def _leave_out_gone(store: Store) -> list[Gone]:
    removed = store.execute(
        "SELECT line, existing FROM fates JOIN staged USING (position)"
        " JOIN cases ON cases.id = existing WHERE cases.state = 'removed'"
    )
    gone = [Gone(*each) for each in removed]
    for row in purged_rows(store):
        gone.append(Gone(row["line"], None))
        store.execute("DELETE FROM fates WHERE position = ?", [row["position"]])
    return sorted(gone, key=lambda each: each.row)


def _respell(store: Store, spellings: dict[str, str]) -> None:
    """Give the staged diagnoses and repairs the base's own names.

    `content` stays that of the row as it was read, by which the next import knows it.
    """
    usual = {key: usual_spelling(store, name) for key, name in spellings.items()}
    renames = Renames.of(store)
    if usual == spellings and not renames:
        return
    named = (*FINDING_COLUMNS, "diagnosis_key", "other_findings", "renamed")
    setting, last = ", ".join(f"{name} = :{name}" for name in named), 0
    page = f"SELECT position, {_COLUMNS} FROM staged WHERE position > ? ORDER BY 1 LIMIT {BATCH}"
    while rows := select_rows(store, page, [last]):
        changed = []
        for row in rows:
            last = row.pop("position")
            if (new := respelt(renames.row(dict(row)), usual.setdefault)) != row:
                changed.append(new | {"position": last, "renamed": content_hash(new)})
        store.db.conn.executemany(
            f"UPDATE staged SET {setting} WHERE position = :position", changed
        )


def _write_updates(change: Change, differing: list[Update]) -> None:
    for each in differing:
        change.write_row(each.case_id, each.row)
        note_origin(change.store, each, change.id)
        if each.has_features:  # others are computed when the library is next loaded
            sql = "UPDATE fates SET case_id = existing WHERE position = ?"
            change.store.execute(sql, [each.position])


def _add_new(change: Change) -> None:
    store, new = change.store, "FROM staged JOIN fates USING (position) WHERE existing IS NULL"
    for (name,) in store.execute(f"SELECT DISTINCT machine {new}").fetchall():
        machine_id(store.db, name)
    store.execute(
        "UPDATE fates SET case_id = ? + new.number FROM (SELECT position, row_number()"
        " OVER (ORDER BY position) AS number FROM fates WHERE existing IS NULL) AS new"
        " WHERE new.position = fates.position",
        [store.value("SELECT coalesce(max(id), 0) FROM cases")],
    )
    store.execute(
        f"INSERT INTO cases (id, uuid, created_in, changed_in, content, {_COLUMNS}, machine_id)"
        f" SELECT case_id, uuid, ?1, ?1, coalesce(renamed, content), {_COLUMNS},"
        f" iif(machine IS NULL, NULL, {MACHINE_ID.format('machine')}) {new}",
        [change.id],
    )
    note_new_origins(store, change.id)


def _copy_files(change: Change) -> None:
    """Only those of the rows that were taken: a purged case's must not come back."""
    if change.store.value("SELECT 1 FROM staged_attachments"):
        change.store.execute(
            "INSERT OR IGNORE INTO attachments SELECT * FROM staged_attachments WHERE digest IN"
            f" (SELECT {DIGEST} FROM cases, {files()} AND changed_in = ?)",
            [change.id],
        )


def _copy_features(store: Store, feature_version: int) -> None:
    store.execute(
        "INSERT OR IGNORE INTO layouts (id, kind, layout) SELECT * FROM staged_layouts WHERE id IN"
        " (SELECT layout_id FROM staged_features JOIN fates USING (position)"
        " WHERE case_id NOT NULL) ORDER BY rowid"
    )
    store.execute(
        "INSERT OR REPLACE INTO features SELECT case_id, kind, ?, layout_id, packed"
        " FROM staged_features JOIN fates USING (position) WHERE case_id IS NOT NULL",
        [feature_version],
    )
