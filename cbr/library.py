"""The cases in memory, as arrays. This is all that the retrieval stages see of a base."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from casebase.glossary import Glossary
from casebase.model import (
    MEASUREMENTS,
    RECORDING,
    REDUNDANT,
    SERIES,
    Evidence,
    Finding,
    name_key,
    repairs_from_json,
)
from casebase.spending import Spending
from cbr.features.doubts import Rule
from cbr.features.extract import Query
from cbr.features.table import FeatureTable

# Each column's type, and its value for cases that come as a plain matrix.
COLUMNS: dict[str, tuple[type, Any]] = {
    "id": (int, 0),
    "changed_in": (int, 0),
    "diagnosis": (object, None),  # see `combination`
    "findings": (object, None),  # of a case that has several; else the columns hold its one
    "state": (object, "active"),
    "state_reason": (object, None),
    "pinned": (bool, False),
    "simulated": (bool, False),
    "machine": (object, None),
    "machine_type": (object, None),
    "point": (object, None),
    "source": (object, None),  # the user's `source`, else the attached file's hash
    "date": (object, None),
    "severity": (object, None),
    "repairs": (object, None),  # JSON; see `repairs_from_json`
    "shaft_rpm": (object, None),  # as the recording shows it
    "doubts": (object, None),  # the set of the rules that the recording raised
    "places": (object, None),  # the levels at each point
    "healthy": (bool, False),
    "influence": (float, 1.0),  # the case's weight in a vote, from its track record
    "stands_for": (float, 1.0),  # in an excerpt, so many of the base's cases of its diagnosis
}


def combination(diagnoses: Iterable[str]) -> str:
    """One name for faults that were found together. The stages tell such names apart."""
    return " + ".join(sorted(set(diagnoses)))


def no_spending(case_ids: Sequence[int]) -> dict[int, Spending]:
    return {}


@dataclass(frozen=True, eq=False)
class Library:
    """An immutable set of cases. A case's position is its `row`, its number `["id"][row]`."""

    columns: Mapping[str, np.ndarray]  # those of COLUMNS, and the content of each term kind
    tables: Mapping[str, FeatureTable]  # for each kind that has features
    load_evidence: Callable[[int], Evidence]  # by case number, with the original files
    load_spending: Callable[[Sequence[int]], Mapping[int, Spending]] = no_spending
    glossary: Glossary | None = None  # if not the shipped one
    embed: Callable[[Sequence[str]], np.ndarray] | None = None  # sentences, if the base uses that

    @classmethod
    def from_matrix(
        cls, values: np.ndarray, diagnoses: Sequence[str], names: Sequence[str], **columns: Any
    ) -> Self:
        """Cases that are only measurements; NaN is missing. `columns` may give `machine`, say."""
        size = len(values)
        given = {"id": np.arange(1, size + 1), "diagnosis": diagnoses, **columns}
        tables = dict.fromkeys((MEASUREMENTS, RECORDING, SERIES), FeatureTable.unpack(size, {}))
        return cls(
            {
                name: np.fromiter(given.get(name, [default] * size), kind, size)
                for name, (kind, default) in COLUMNS.items()
            },
            tables | {MEASUREMENTS: FeatureTable.of(names, np.asarray(values, float))},
            _no_evidence,
        )

    def __len__(self) -> int:
        return len(self["id"])

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    @cached_property
    def diagnoses(self) -> list[str]:
        return sorted(set(self["diagnosis"].tolist()))

    @cached_property
    def labels(self) -> np.ndarray:
        """Each case's diagnosis, as a position in `diagnoses`."""
        position = {name: label for label, name in enumerate(self.diagnoses)}
        return np.fromiter(map(position.get, self["diagnosis"].tolist()), int, len(self))

    @cached_property
    def faults(self) -> list[tuple[str, ...]]:
        """For each label, the single diagnoses that it stands for."""
        found: dict[str, tuple[str, ...]] = {name: (name,) for name in self.diagnoses}
        for row in self.compound:
            names = dict.fromkeys(each.diagnosis for each in self.findings(row))
            found[self["diagnosis"][row]] = tuple(names)
        return list(found.values())

    @cached_property
    def compound(self) -> np.ndarray:
        """The rows with several findings."""
        return np.flatnonzero(self["findings"].astype(bool))

    def findings(self, row: int) -> tuple[Finding, ...]:
        repairs = repairs_from_json(self["repairs"][row])
        only = Finding(self["diagnosis"][row], self["severity"][row], repairs=repairs)
        return self["findings"][row] or (only,)

    def finding(self, row: int, diagnosis: str) -> Finding:
        return next(each for each in self.findings(row) if each.diagnosis == diagnosis)

    def with_fault(self, diagnosis: str) -> np.ndarray:
        """A mask of the cases in which this was found, alone or not."""
        found: np.ndarray = np.array([diagnosis in each for each in self.faults], bool)[self.labels]
        return found

    @cached_property
    def active(self) -> np.ndarray:
        """A mask of the cases that take part in retrieval."""
        return np.asarray(self["state"] == "active", bool) & self.solved

    @cached_property
    def unread(self) -> list[int]:
        """The numbers of the active cases with a file that is no longer read as it stands."""
        rows = np.flatnonzero(self["doubts"].astype(bool) & self.active)
        return [int(self["id"][row]) for row in rows if Rule.UNREAD in self["doubts"][row]]

    @cached_property
    def solved(self) -> np.ndarray:
        """A mask of the cases that have a diagnosis. A work order may have been closed without."""
        return np.asarray(self["diagnosis"] != "", bool)

    @cached_property
    def without_cause(self) -> np.ndarray:
        """A mask of the cases that are shown beside the voters, but have nothing to vote for."""
        return np.asarray(self["state"] == "active", bool) & ~self.solved

    @cached_property
    def trusted(self) -> np.ndarray:
        """A mask of the cases that inform the similarity and the repair counts."""
        redundant = (self["state"] == "retired") & (self["state_reason"] == REDUNDANT)
        return self.active | (np.asarray(redundant, bool) & self.solved)

    @cached_property
    def learned_from(self) -> np.ndarray:
        """The trusted cases, and those without a cause whose kinds of evidence none of them has.

        Nothing could be compared with the latter otherwise, and they can spoil no validation.
        """
        stand_ins = self.without_cause.copy()
        for rows in self.kinds.values():
            if self.trusted[rows].any():
                stand_ins[rows] = False
        return self.trusted | stand_ins

    @property
    def term_kinds(self) -> list[str]:
        return [name for name in self.columns if name not in COLUMNS]

    @cached_property
    def kinds(self) -> dict[str, np.ndarray]:
        """The kinds of evidence in the library, each with the rows that have it."""
        rows = {kind: table.rows for kind, table in self.tables.items()}
        rows |= {kind: np.flatnonzero(self[kind].astype(bool)) for kind in self.term_kinds}
        return {kind: found for kind, found in rows.items() if len(found)}

    def has(self, kind: str) -> np.ndarray:
        """A mask of the cases with this kind of evidence."""
        return np.isin(np.arange(len(self)), self.kinds.get(kind, ()))

    def on_machine(self, machine: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A mask of one machine's cases, among all or some rows."""
        key, names = name_key(machine), self["machine"][rows]
        spellings = [m for m in set(names.tolist()) if m and name_key(m) == key]
        return np.isin(names, np.array(spellings, object))

    def evidence(self, row: int) -> Evidence:
        return self.load_evidence(int(self["id"][row]))

    def query(self, row: int) -> Query:
        """A stored case as a query, for validation."""
        features = {kind: table.features(row) for kind, table in self.tables.items()}
        contents = {kind: self[kind][row] for kind in self.term_kinds if self[kind][row]}
        features = {kind: found for kind, found in features.items() if found.values}
        return Query(
            self.evidence(row), features, contents=contents, places=self["places"][row] or ()
        )

    def take(self, rows: np.ndarray) -> Self:
        """Some of the cases, by rows or by mask."""
        return replace(
            self,
            columns={name: column[rows] for name, column in self.columns.items()},
            tables={kind: table.take(rows) for kind, table in self.tables.items()},
        )

    def with_column(self, name: str, values: np.ndarray) -> Self:
        return replace(self, columns={**self.columns, name: values})

    def followed_by(self, other: Self) -> Self:
        return replace(
            other,
            columns={name: np.concatenate([self[name], other[name]]) for name in self.columns},
            tables={
                kind: self.tables[kind].followed_by(other.tables[kind]) for kind in self.tables
            },
        )


def _no_evidence(case_id: int) -> Evidence:
    return Evidence()
