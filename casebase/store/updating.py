"""What an import does with the rows that are cases already."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from casebase.findings import diagnosis_at
from casebase.model import Finding
from casebase.store.cases import select_rows, stored_row
from casebase.store.columns import CASE_COLUMNS, EVIDENCE_COLUMNS, Row, content_hash, sorted_json
from casebase.store.connection import Store
from casebase.store.matching import same_values
from casebase.store.merging import Clash, completed, differences, merged
from casebase.store.origins import KNOWN_BY, Source, last_exported, last_said, version_of
from casebase.store.renames import Renames
from casebase.store.rows import findings_from_row, findings_row, from_json

_LAST = (
    "(SELECT {} FROM origins WHERE origins.case_id = existing"
    " AND (origins.exported IS NULL) = (staged.exported IS NULL) ORDER BY origins.id DESC)"
).format
# The rows that are not as they were last imported.
_UNSEEN = (
    "FROM fates JOIN staged USING (position) JOIN cases ON cases.id = existing"
    f" WHERE cases.state != 'removed' AND staged.content IS NOT {_LAST('content')}"
)
_INTO_ORIGINS = f"INSERT INTO origins (case_id, change_id, {KNOWN_BY}, exported, said)"
_OF_ROW = "staged.key, staged.content, occurrence, digest, digest_occurrence, exported"


@dataclass(frozen=True)
class Conflict:
    """A cell that was changed both in the base and in the table. The base's value stays."""

    row: int
    case: int
    field: str
    base: str
    table: str


@dataclass(frozen=True)
class Update:
    """A row that differs from what its table said before."""

    position: int
    line: int
    case_id: int
    row: Row  # the case, with the table's changes
    said: str | None  # as in `origins`
    changes_case: bool
    reread: bool  # the row is the same, and only its mapping differs
    has_features: bool  # those of the staged row are those of `row`
    conflicts: list[Conflict]


def updates(store: Store, source: Source) -> Iterator[Update]:
    renames = Renames.of(store)
    for position, case_id, digest in store.execute(
        f"SELECT position, existing, {_LAST('digest')} {_UNSEEN}"
        " AND staged.content != cases.content"
    ).fetchall():
        [staged] = select_rows(store, "SELECT * FROM staged WHERE position = ?", [position])
        if update := _update(store, source, staged, stored_row(store, case_id), digest, renames):
            yield update


def note_agreement(store: Store) -> None:
    """A table that has caught up with its case changes nothing, but its next change starts here."""
    store.execute(
        f"{_INTO_ORIGINS} SELECT existing, changed_in, {_OF_ROW}, NULL {_UNSEEN}"
        " AND staged.content = cases.content AND exported IS NULL"
    )


def note_origin(store: Store, update: Update, change_id: int) -> None:
    store.execute(
        f"{_INTO_ORIGINS} SELECT existing, ?, {_OF_ROW}, ?"
        " FROM staged JOIN fates USING (position) WHERE position = ?",
        [change_id, update.said, update.position],
    )


def note_new_origins(store: Store, change_id: int) -> None:
    store.execute(
        f"{_INTO_ORIGINS} SELECT case_id, ?, {_OF_ROW}, NULL"
        " FROM staged JOIN fates USING (position) WHERE existing IS NULL",
        [change_id],
    )


def _update(
    store: Store,
    source: Source,
    staged: Row,
    case: Row,
    last_digest: bytes | None,
    renames: Renames,
) -> Update | None:
    ours, theirs = ({name: each[name] for name in CASE_COLUMNS} for each in (case, staged))
    earlier: dict[str, str] = {}
    if staged["given_uuid"] == case["uuid"]:
        before, reread = last_exported(store, case, staged), False
        whole = version_of(staged) == staged["exported"]
    else:
        before, earlier = last_said(store, case)
        whole = bool(
            last_digest and last_digest == staged["digest"] and _same_files(before, theirs)
        )
        reread = whole or bool(before and not last_digest and same_values(before, theirs))
    before = renames.row(before)  # as the staged row is: a merge is no change to either side
    if not (whole or source.has_all(earlier)):
        kept = source.shortened(earlier)
        if before and source.lacks_diagnosis() and not _repair_stands_in(before):
            kept.add("diagnosis")
        theirs = completed(before, theirs, source.gives(earlier), kept)
        if before and not differences(before, theirs):
            return None
    clashes: list[Clash] = []
    row = theirs
    if not before or content_hash(before) != case["content"]:
        row, clashes = merged(before, ours, theirs)
        if len({each.diagnosis in source.healthy for each in findings_from_row(row)}) > 1:
            mine, new = findings_from_row(ours), findings_from_row(theirs)
            row |= findings_row(mine)
            clashes.append(("diagnosis", _named(mine), _named(new)))
    elif content_hash(theirs) == case["content"]:
        return None
    return Update(
        *(staged["position"], staged["line"], case["id"], row),
        said=None if row is theirs else sorted_json(theirs),
        changes_case=content_hash(row) != case["content"],
        reread=reread,
        has_features=all(row[name] == staged[name] for name in EVIDENCE_COLUMNS),
        conflicts=[Conflict(staged["line"], case["id"], *each) for each in clashes],
    )


def _named(findings: Iterable[Finding]) -> str:
    return " + ".join(map(diagnosis_at, findings))


def _same_files(*rows: Row) -> bool:
    """A mapping can make a column a file or not, but it cannot change a file."""
    observed = (from_json(row.get("observations")) or () for row in rows)
    old, new = ({each["file"]["digest"] for each in seen if "file" in each} for seen in observed)
    return old <= new or new <= old


def _repair_stands_in(row: Row) -> bool:
    return any(action == row["diagnosis"] for action, _ in from_json(row["repairs"]) or ())
