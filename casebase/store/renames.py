"""The names that a merge gave up, so that cases which come later get the name that was kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from casebase.findings import merged
from casebase.model import Case, Finding, NameField, diagnosis_key, spelling_key
from casebase.store.columns import Row
from casebase.store.connection import Store
from casebase.store.documents import documents
from casebase.store.rows import findings_from_row, findings_row, from_json, to_json

KEY_OF = {"diagnosis": diagnosis_key, "repair": spelling_key}
# Each document is called by an old name's key, and holds that `name` and what it went `into`.
COLLECTIONS: dict[NameField, str] = {"diagnosis": "merged diagnoses", "repair": "merged repairs"}


def remembered(store: Store, field: NameField) -> dict[str, str]:
    """The new name of each old one."""
    return {each["name"]: each["into"] for each in documents(store, COLLECTIONS[field]).values()}


def erase_renames(store: Store, names: Sequence[str], purged: Sequence[int]) -> None:
    """Forget for good the merges of these names, unless another case once had the name too."""
    in_history = (
        "SELECT 1 FROM replaced_cases WHERE instr(before, ?)"
        " AND case_id NOT IN (SELECT value FROM json_each(?))"
    )
    for field, collection in COLLECTIONS.items():
        keys = set(map(KEY_OF[field], names))
        # A merge that was undone lives on in the log.
        for key, text in store.execute(
            "SELECT name, value FROM documents WHERE collection = ?1 UNION SELECT name, before"
            " FROM replaced_documents WHERE collection = ?1 AND before NOT NULL",
            [collection],
        ).fetchall():
            each = from_json(text)
            is_theirs = key in keys or KEY_OF[field](each["into"]) in keys
            if is_theirs and not store.value(in_history, [each["name"], to_json(list(purged))]):
                for table in ("documents", "replaced_documents"):
                    sql = f"DELETE FROM {table} WHERE collection = ? AND name = ?"
                    store.execute(sql, [collection, key])


@dataclass(frozen=True)
class Renames:
    """The new names, by the keys of the old."""

    diagnoses: Mapping[str, str]
    repairs: Mapping[str, str]

    @classmethod
    def of(cls, store: Store) -> Self:
        stored = (documents(store, collection) for collection in COLLECTIONS.values())
        return cls(*({key: each["into"] for key, each in its.items()} for its in stored))

    def __bool__(self) -> bool:
        return bool(self.diagnoses or self.repairs)

    def diagnosis(self, name: str) -> str:
        return self.diagnoses.get(diagnosis_key(name), name)

    def repair(self, action: str) -> str:
        return self.repairs.get(spelling_key(action), action)

    def finding(self, found: Finding) -> Finding:
        repairs = tuple(replace(each, action=self.repair(each.action)) for each in found.repairs)
        return replace(found, diagnosis=self.diagnosis(found.diagnosis), repairs=repairs)

    def case(self, case: Case) -> Case:
        return replace(case, findings=merged(map(self.finding, case.findings))) if self else case

    def row(self, row: Row) -> Row:
        if not (self and row):
            return row
        return row | findings_row(merged(map(self.finding, findings_from_row(row))))
