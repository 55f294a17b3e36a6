"""The names that a merge or renaming gave up, so that later cases get the name that was kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from casebase.findings import merged
from casebase.machine_names import MachineNames
from casebase.model import (
    Attachment,
    Case,
    Evidence,
    Finding,
    NameField,
    diagnosis_key,
    spelling_key,
)
from casebase.plain import observation_from
from casebase.store.columns import Row
from casebase.store.connection import Store
from casebase.store.documents import MACHINE_NAMES, documents
from casebase.store.rows import evidence_row, findings_from_row, findings_row, from_json, to_json

NAMING_COLUMNS = ("machine", "point", "observations")  # of the evidence
_NONE = MachineNames()
KEY_OF = {"diagnosis": diagnosis_key, "repair": spelling_key}
# Each document is called by an old name's key, and holds that `name` and what it went `into`.
COLLECTIONS: dict[NameField, str] = {"diagnosis": "merged diagnoses", "repair": "merged repairs"}


def remembered(store: Store, field: NameField) -> dict[str, str]:
    """The new name of each old one."""
    return {each["name"]: each["into"] for each in documents(store, COLLECTIONS[field]).values()}


def machine_names(store: Store) -> MachineNames:
    return MachineNames(documents(store, MACHINE_NAMES))


def with_machine_names(row: Row, names: MachineNames) -> Row:
    """The row of a case or a reading, with the present names of its machine and points."""
    machine = row.get("machine")
    if names.points_of(machine):
        # Only the files' names are written again, so their content is not needed.
        plain = from_json(row["observations"]) or ()
        observed = [
            observation_from(each, lambda file: Attachment(**file, read=bytes)) for each in plain
        ]
        before = Evidence(observations=observed, machine=machine, point=row["point"])
        after = evidence_row(names.evidence(before))
        row = row | {column: after[column] for column in ("point", "observations")}
        if "diagnosis" in row:
            row |= findings_row(names.findings(machine, findings_from_row(row)))
    return row | {"machine": names.machine(machine)} if machine else row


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
    machines: MachineNames = _NONE

    @classmethod
    def of(cls, store: Store) -> Self:
        stored = (documents(store, collection) for collection in COLLECTIONS.values())
        diagnoses, repairs = ({key: each["into"] for key, each in its.items()} for its in stored)
        return cls(diagnoses, repairs, machine_names(store))

    def __bool__(self) -> bool:
        return bool(self.diagnoses or self.repairs or self.machines.entries)

    def diagnosis(self, name: str) -> str:
        return self.diagnoses.get(diagnosis_key(name), name)

    def repair(self, action: str) -> str:
        return self.repairs.get(spelling_key(action), action)

    def finding(self, found: Finding) -> Finding:
        repairs = tuple(replace(each, action=self.repair(each.action)) for each in found.repairs)
        return replace(found, diagnosis=self.diagnosis(found.diagnosis), repairs=repairs)

    def case(self, case: Case) -> Case:
        if not self:
            return case
        return self.machines.case(replace(case, findings=merged(map(self.finding, case.findings))))

    def row(self, row: Row) -> Row:
        if not (self and row):
            return row
        if self.diagnoses or self.repairs:
            row = row | findings_row(merged(map(self.finding, findings_from_row(row))))
        return with_machine_names(row, self.machines)
