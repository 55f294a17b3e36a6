"""Taking back what one change did, field by field. Later changes to other fields stay."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from casebase.errors import ConflictError
from casebase.machine_facts import TOGETHER
from casebase.store.alerts import restore_alarms
from casebase.store.cases import select_rows
from casebase.store.changes import Change
from casebase.store.columns import CASE_COLUMNS, FINDING_COLUMNS, Row
from casebase.store.connection import Store
from casebase.store.documents import MACHINES, document
from casebase.store.edits import ClashError, merged_edit
from casebase.store.origins import versions
from casebase.store.renames import machine_names, with_machine_names
from casebase.store.renaming import rename_history, restore_readings, way_back
from casebase.store.rows import case_from_row, case_row, from_json
from casebase.store.stream_status import restore_streams

STANDING = "undone_by IS NULL AND action NOT IN ('undo', 'purge')"
_STATE = ("state", "state_reason")
_ACTIVE = {"state": "active", "state_reason": None}
# Columns that are merged cell by cell, if both changes have touched their group.
_GROUPS = (
    (*FINDING_COLUMNS, "diagnosis_key", "other_findings", "meta"),
    ("point", "observations"),
)
_CONTENT = [column for column in CASE_COLUMNS if column not in _STATE]


class LaterChangeError(Exception):
    """A later change set the same field otherwise. The message names the field."""

    def __init__(self, change_id: int, what: str) -> None:
        super().__init__(what)
        self.change_id = change_id


def revert(by: Change, change_id: int) -> None:
    store = by.store
    _revert_documents(by, change_id)
    _revert_readings(store, change_id)
    restore_alarms(store, change_id)
    restore_streams(store, change_id)
    store.execute(
        "UPDATE cases SET state = 'removed', changed_in = ?, revision = revision + 1"
        " WHERE changed_in >= ? AND created_in = ?",
        [by.id, change_id, change_id],
    )
    names = machine_names(store)
    for case in select_rows(
        store,
        "SELECT cases.* FROM replaced_cases JOIN cases ON cases.id = case_id"
        " JOIN changes ON changes.id = created_in"
        " WHERE change_id = ? AND created_in != change_id AND undone_by IS NULL",
        [change_id],
    ):
        row = with_machine_names(_reverted(store, case, change_id), names)
        try:
            if any(row[column] != case[column] for column in CASE_COLUMNS):
                by.write_row(case["id"], row)
        except ConflictError:
            raise ConflictError(
                f"a later case has the id that case {case['id']} had. Change or remove that one"
                " first."
            ) from None
    rename_history(by, way_back(store, change_id))
    for table in ("origins", "purged"):
        store.execute(f"DELETE FROM {table} WHERE change_id = ?", [change_id])


def standing_before_removal(store: Store, case: Row) -> Row:
    """A removed case's last other state, passing over changes that were taken back meanwhile."""
    known = versions(store, case)
    had = [known[0][1], *(new for _, new in _later_settings(store, known, _STATE, 0))]
    kept = [{name: each[name] for name in _STATE} for each in had if each["state"] != "removed"]
    return kept[-1] if kept else _ACTIVE


def _reverted(store: Store, case: Row, change_id: int) -> Row:
    known = versions(store, case)
    before, after = next((old, new) for (at, old), (_, new) in pairwise(known) if at == change_id)
    now = known[-1][1]

    def differ(one: Row, other: Row, columns: Iterable[str]) -> bool:
        return any(one[column] != other[column] for column in columns)

    def clash(columns: Iterable[str], what: str) -> LaterChangeError:
        later = [at for at, _ in _later_settings(store, known, columns, change_id)]
        return LaterChangeError(max(later or [int(known[-2][0])]), f"{what} of case {case['id']}")

    ours = [column for column in _CONTENT if before[column] != after[column]]
    row = now | {column: before[column] for column in ours}
    groups = [next((each for each in _GROUPS if column in each), (column,)) for column in ours]
    if shared := {column for group in groups if differ(now, after, group) for column in group}:
        sides = (now | {column: each[column] for column in shared} for each in (after, now, before))
        left, saved, wanted = (case_from_row(store, case | each) for each in sides)
        try:
            merged = case_row(merged_edit(store, left, saved, wanted, None))
        except ClashError as error:
            fields = " and ".join(each.field.replace("_", " ") for each in error.clashes)
            raise clash(
                [c for c in ours if now[c] != after[c]] or shared, f"the {fields}"
            ) from None
        row |= {column: merged[column] for column in shared}
    if differ(before, after, _STATE):
        # A later removal stands, and so does a later restoring.
        later = _later_settings(store, known, _STATE, change_id)
        if not later and after["state"] == "removed":
            row |= standing_before_removal(store, case)
        elif not later:
            row |= {column: before[column] for column in _STATE}
        elif "removed" not in (now["state"], after["state"]) and differ(now, before, _STATE):
            raise clash(_STATE, "the state")
    return row


def _later_settings(
    store: Store, known: list[tuple[float, Row]], columns: Iterable[str], since: int
) -> list[tuple[int, Row]]:
    """The standing changes that set one of these columns, each with the case as it left it."""
    stands = f"SELECT 1 FROM changes WHERE id = ? AND {STANDING}"
    return [
        (int(at), new)
        for (at, old), (_, new) in pairwise(known)
        if at > since and any(old[c] != new[c] for c in columns) and store.value(stands, [at])
    ]


def _revert_readings(store: Store, change_id: int) -> None:
    if later := store.value(
        "SELECT max(id) FROM replaced_readings AS own JOIN replaced_readings AS later"
        " USING (reading_id) JOIN changes ON id = later.change_id"
        f" WHERE own.change_id = ?1 AND id > ?1 AND {STANDING}",
        [change_id],
    ):
        raise LaterChangeError(later, "the names in the same readings")
    restore_readings(store, change_id)


def _revert_documents(by: Change, change_id: int) -> None:
    store = by.store
    later = (
        "FROM replaced_documents JOIN changes ON id = change_id"
        " WHERE collection = ?1 AND name = ?2 AND change_id > ?3"
    )
    sql = "SELECT collection, name, before FROM replaced_documents WHERE change_id = ?"
    replaced = {(its, name): from_json(text) for its, name, text in store.execute(sql, [change_id])}
    restored = _entries_moved_back(store, change_id, replaced)
    for at in replaced.keys() - restored.keys():
        sql = f"SELECT change_id, action {later} AND {STANDING} ORDER BY change_id DESC"
        last = store.execute(sql, [*at, change_id]).fetchone()
        following = store.execute(f"SELECT before {later} ORDER BY id", [*at, change_id]).fetchone()
        now = document(store, *at)
        after = from_json(following[0]) if following else now
        clashes: list[str] = []
        restored[at] = _taken_back(replaced[at], after, now, at[0] == MACHINES, clashes, "")
        has_moved = last and last[1] == "rename" and now is None and after is not None
        if last and (clashes or has_moved):
            fields = " and ".join(filter(None, clashes))
            raise LaterChangeError(
                last[0], f"{fields} of {at[1]}" if fields else f"{at[1]} ({at[0]})"
            )
    for at, value in restored.items():
        by.put(*at, value)


def _entries_moved_back(
    store: Store, change_id: int, replaced: dict[tuple[str, str], Any]
) -> dict[tuple[str, str], Any]:
    """A machine that gets its old name again keeps the facts that it was given meanwhile."""
    moved: dict[tuple[str, str], Any] = {}
    for entry in way_back(store, change_id).entries.values():
        new, old = (MACHINES, entry["name"]), (MACHINES, entry["into"])
        is_free = not document(store, *old) and not entry["points"]
        if is_free and (now := document(store, *new)):
            moved |= {new: replaced.get(new), old: now | {"name": entry["into"]}}
    return moved


def _taken_back(
    before: Any, after: Any, now: Any, by_field: bool, clashes: list[str], name: str
) -> Any:
    """Of a document, or a part of one. Where the two changes clash, `before` is given."""
    if before in (after, now):
        return now
    if now == after:
        return before
    if not (by_field and all(isinstance(each, dict) for each in (before, after, now))):
        clashes.append(name)
        return before
    ours, theirs = (
        {k for k in after | each if each.get(k) != after.get(k)} for each in (before, now)
    )
    for group in map(set, TOGETHER):  # half of each change might make no sense
        if ours & group and theirs & group and any(before.get(k) != now.get(k) for k in group):
            clashes += sorted(theirs & group - ours)
    parts = {
        key: _taken_back(before.get(key), after.get(key), now.get(key), True, clashes, key)
        for key in now | before
    }
    return {key: part for key, part in parts.items() if part is not None or key == "machine_type"}
