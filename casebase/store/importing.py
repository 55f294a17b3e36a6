"""Adding many cases at once: all rows or none.

Rows are staged first. The write lock is held only while they are matched and copied over.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from casebase.counting import counted
from casebase.errors import InputError
from casebase.model import MeasurementType
from casebase.store.carried import Carried
from casebase.store.cases import stored_row
from casebase.store.changes import Change, changing
from casebase.store.columns import CASE_COLUMNS, DIGEST, files
from casebase.store.connection import Store
from casebase.store.features import cache_key
from casebase.store.machines import MACHINE_ID, machine_id
from casebase.store.matching import count_occurrences, match_rows, purged_rows
from casebase.store.origins import Source
from casebase.store.rows import to_json
from casebase.store.staging import STAGING, Prepared, refuse_repeated_ids, respell, stage
from casebase.store.updating import (
    Conflict,
    Update,
    note_agreement,
    note_new_origins,
    note_origin,
    updates,
)

_COLUMNS = ", ".join(CASE_COLUMNS)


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

    @property
    def already_there(self) -> int:
        return self.skipped - len(self.removed)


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
    with store.temporary_tables(STAGING):
        key_before = cache_key(store)
        spellings: dict[str, str] = {}
        total = stage(store, iter(rows), spellings, source)
        refuse_repeated_ids(store, name, source)
        count_occurrences(store)
        with store.reading() if preview else store.writing():
            match_rows(store, name, source)
            gone = _leave_out_gone(store)
            respell(store, spellings)
            differing = _settle(store, list(updates(store, source)), preview)
            if not update and (changed := [each for each in differing if not each.reread]):
                _refuse_differing(store, name, changed, source)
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


def _refuse_differing(store: Store, name: str, differing: list[Update], source: Source) -> None:
    first = differing[0]
    sql = "SELECT coalesce(key, uuid) FROM staged WHERE position = ?"
    more = counted(len(differing) - 1, "more row differs", "more rows differ")
    others = f" ({more} too)" if len(differing) > 1 else ""
    raise InputError(
        f"{name}, row {first.line}: id {store.value(sql, [first.position])} is already case"
        f" {first.case_id}, which differs{others}. Give --update to take over what changed in the"
        f" table, or --ignore {source.id_column} if this table numbers its own rows."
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
