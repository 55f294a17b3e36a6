"""Reading a few of a large base's cases, as a library of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np

from casebase.model import Evidence, diagnosis_key
from casebase.store.connection import Store
from casebase.store.glossary import glossary_of
from casebase.store.loading import changed_ids, example_ids, ids_on_machine, repaired_ids
from casebase.store.queries import track_records
from casebase.store.spending import spending_of
from cbr.answer import RepairRecord
from cbr.engine.loading import load_cases, weighed
from cbr.engine.register import load_register
from cbr.library import Library
from cbr.retrieve.candidates import is_among
from cbr.reuse.repairs import COUNTED, SHOWN, Counted, RepairBook
from cbr.reuse.vote import Retrieval

MOST_KEPT = 50  # diagnoses whose latest repairs are kept for the next answer


class Excerpts:
    """As of one change. `shares` tell how common each diagnosis is in the whole base."""

    def __init__(self, store: Store, change: int, shares: Mapping[str, float]) -> None:
        self.store, self.change, self._shares = store, change, shares
        self._register, self._records = load_register(store), track_records(store)
        self._glossary = glossary_of(store)
        self._repaired: dict[str, tuple[Library, Counted]] = {}
        self.repaired_ids = lru_cache(MOST_KEPT)(partial(_repaired_ids, store))
        self.spending = lru_cache(SHOWN * MOST_KEPT)(partial(spending_of, store))

    def later(self, change: int) -> tuple[Self, np.ndarray]:
        """As of a later change, and the numbers of the cases that changed meanwhile."""
        now = type(self)(self.store, change, self._shares)
        ids = np.array(sorted(changed_ids(self.store, self.change)), int)
        for fault, (cases, counted) in self._repaired.copy().items():
            stale = is_among(cases["id"], ids)
            now._repaired[fault] = (
                (cases.take(~stale), Counted()) if stale.any() else (cases, counted)
            )
        return now, ids

    @cached_property
    def nothing(self) -> Library:
        return self._read([], features=False)

    @cached_property
    def diagnoses(self) -> list[str]:
        """Of the whole base."""
        return self.read(example_ids(self.store), features=False).diagnoses

    def read(self, ids: Sequence[int] | np.ndarray, features: bool = True) -> Library:
        return self._read(np.asarray(ids).tolist(), features) if len(ids) else self.nothing

    def weighed(self, library: Library) -> Library:
        return weighed(library, self._register, self._records, self._shares)

    def on_machine(self, machine: str | None, latest: int | None = None) -> Library:
        return self.read(ids_on_machine(self.store, machine, latest) if machine else [])

    def latest_repairs(self, fault: str, ids: np.ndarray) -> Counted:
        """In these cases, which are mostly those of the last time."""
        cases, counted = self._repaired.get(fault, (self.nothing, Counted()))
        if not np.array_equal(counted.ids, ids):
            new = self.read(ids[~is_among(ids, cases["id"])], features=False)
            cases = _in_order(cases.take(is_among(cases["id"], ids)), new)
            counted = RepairBook(cases).counted(fault)
            if len(self._repaired) >= MOST_KEPT and fault not in self._repaired:
                self._repaired = {}
            self._repaired[fault] = cases, counted
        return counted

    def _read(self, ids: list[int], features: bool) -> Library:
        library = load_cases(self.store, ids, self._register, features)
        return replace(self.weighed(library), glossary=self._glossary)


@dataclass(frozen=True, eq=False)
class StoredRepairs:
    """For voters from an excerpt, the repairs of the whole base among the `wanted` cases."""

    excerpts: Excerpts
    library: Library
    wanted: np.ndarray | None
    besides: int  # a case that does not count

    def records(
        self, fault: str, asked: Evidence, voters: Retrieval, within: np.ndarray | None
    ) -> list[RepairRecord]:
        if not len(latest := self._repaired(fault, None)):
            return []
        ids, cases = self.library["id"][voters.rows], self.library.take(voters.rows)
        own = np.setdiff1d(self._repaired(fault, asked.machine), ids) if asked.machine else ()
        cases = _in_order(self.excerpts.read(own, features=False), cases)
        book = RepairBook(
            replace(cases, load_spending=self.excerpts.spending),
            self.excerpts.latest_repairs(fault, latest),
        )
        voters = replace(voters, rows=np.searchsorted(cases["id"], ids))
        return book.records(fault, asked, voters, None)

    def _repaired(self, fault: str, machine: str | None) -> np.ndarray:
        """The numbers of the latest cases with a repair of this fault."""
        ids = self.excerpts.repaired_ids(fault, machine, COUNTED if self.wanted is None else None)
        ids = ids if self.wanted is None else ids[is_among(ids, self.wanted)]
        return ids[ids != self.besides][-COUNTED:]


def _repaired_ids(store: Store, fault: str, machine: str | None, most: int | None) -> np.ndarray:
    return np.array(repaired_ids(store, diagnosis_key(fault), machine, most), int)


def _in_order(first: Library, second: Library) -> Library:
    """Without their features."""
    both = replace(first, tables={}).followed_by(second)
    return both.take(np.argsort(both["id"]))
