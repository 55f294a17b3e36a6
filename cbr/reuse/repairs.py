"""Which repairs worked for a diagnosis, and what they took."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from casebase.model import Evidence, Repair, repairs_from_json, spelling_key
from cbr.answer import RepairRecord
from cbr.library import Library
from cbr.reuse.setbacks import setbacks
from cbr.reuse.typical import typical, typical_cost
from cbr.reuse.vote import Retrieval

SHOWN = 10
# The latest cases of a diagnosis that are counted, and of a repair whose figures are read. They
# bound an answer's time, and prices change.
COUNTED, PRICED = 2000, 200


def is_other_type(asked: str | None, stored: str | None) -> bool:
    return bool(asked and stored and spelling_key(asked) != spelling_key(stored))


@dataclass
class _Tried:
    """One repair's attempts on one diagnosis."""

    name: str
    outcomes: Counter[tuple[bool, str | None]] = field(default_factory=Counter)  # by `simulated`
    machine_types: defaultdict[bool, set[str | None]] = field(
        default_factory=lambda: defaultdict(set)
    )
    # The numbers of the cases in which nothing else was done: what they cost is what it cost.
    alone: defaultdict[bool, list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def simulated(self) -> bool:
        return all(simulated for simulated, _ in self.outcomes)

    def copy(self) -> "_Tried":
        types = {simulated: set(its) for simulated, its in self.machine_types.items()}
        alone = {simulated: list(its) for simulated, its in self.alone.items()}
        return _Tried(
            self.name, self.outcomes.copy(), defaultdict(set, types), defaultdict(list, alone)
        )

    def record(self, machine_type: str | None) -> RepairRecord:
        counts, only = self.outcomes, self.simulated
        return RepairRecord(
            self.name,
            fixed=counts[only, "fixed"],
            not_fixed=counts[only, "not-fixed"],
            unrecorded=counts[only, None],
            other_machine_type=all(
                is_other_type(machine_type, t) for t in self.machine_types[only]
            ),
            simulated=only,
            simulated_fixed=counts[True, "fixed"],
            simulated_not_fixed=counts[True, "not-fixed"],
        )


@dataclass(frozen=True, eq=False)
class Counted:
    """The repairs for one fault in the cases with these numbers."""

    ids: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    tried: dict[str, _Tried] = field(default_factory=dict)


class Repairs(Protocol):
    def records(
        self, fault: str, asked: Evidence, voters: Retrieval, within: np.ndarray | None
    ) -> list[RepairRecord]: ...


class RepairBook:
    """The repairs in a library. What it has counted once, it remembers.

    A book for a single fault may add to what was `counted` in another library.
    """

    def __init__(self, library: Library, counted: Counted | None = None) -> None:
        self._library, self._counted = library, counted or Counted()
        repairs, compound = (library[name].astype(bool) for name in ("repairs", "findings"))
        self._repaired = np.flatnonzero(library.trusted & (repairs | compound))
        self._tried = lru_cache(64)(self._count)
        self._spending = lru_cache(256)(library.load_spending)

    def records(
        self, fault: str, asked: Evidence, voters: Retrieval, within: np.ndarray | None
    ) -> list[RepairRecord]:
        """The repairs tried for a fault, best first. `voters` are those for that fault."""
        library = self._library
        has_it = np.array([fault in each for each in library.faults])
        rows = self._repaired[has_it[library.labels[self._repaired]]]
        rows = rows if within is None else rows[within[rows]]
        own = rows[library.on_machine(asked.machine, rows)] if asked.machine else rows[:0]
        own = own[-COUNTED:]
        counted = np.concatenate([rows[-COUNTED:], own, np.intersect1d(voters.rows, rows)])
        tried = self._tried(fault, np.unique(counted).astype(int).tobytes())
        failed = setbacks(library, fault, own, voters.rows, voters.similarities)
        worked = {each.then_fixed_by for each in failed.values()}
        closeness: defaultdict[str, float] = defaultdict(float)
        for row, vote in zip(voters.rows, voters.votes.tolist(), strict=True):
            for attempt in library.finding(row, fault).repairs:
                closeness[spelling_key(attempt.action)] += vote
        records = {key: each.record(asked.machine_type) for key, each in tried.items()}

        def rank(key: str) -> tuple[object, ...]:
            record = records[key]
            success = (record.fixed + 1) / (record.fixed + record.not_fixed + 2)
            only_failed = record.not_fixed > 0 and not record.fixed
            leads = (only_failed, record.simulated, key in failed, key not in worked)
            likely = (record.other_machine_type, -success, -closeness[key], -record.unrecorded)
            return (*leads, *likely, key)

        ranked = sorted(records, key=rank)
        # That a repair has just failed is worth saying, however many others there are.
        shown = ranked[:SHOWN] + [key for key in ranked[SHOWN:] if key in failed][:SHOWN]
        for key in failed.keys() & shown:
            where, later = failed[key].where, failed[key].then_fixed_by
            name = tried[later].name if later else None
            records[key] = replace(records[key], failed_on=where, then_fixed_by=name)
        return [self._priced(records[key], tried[key]) for key in shown]

    def counted(self, fault: str) -> Counted:
        """In a library whose cases all have this fault."""
        return Counted(self._library["id"], self._count(fault, self._repaired.tobytes()))

    def _priced(self, record: RepairRecord, tried: _Tried) -> RepairRecord:
        orders = self._spending(tuple(sorted(tried.alone[record.simulated])[-PRICED:])).values()
        return replace(
            record,
            cost=typical_cost(orders),
            labour_hours=typical(each.labour_hours for each in orders),
            downtime_hours=typical(each.downtime_hours for each in orders),
        )

    def _count(self, fault: str, rows: bytes) -> dict[str, _Tried]:
        ids, given, found = self._library["id"], np.frombuffer(rows, int), dict[str, _Tried]()
        earlier, new = self._counted.tried, given[~np.isin(ids[given], self._counted.ids)]
        for attempts, its_type, simulated, its in self._alike(fault, new):
            for attempt in attempts:
                if (key := spelling_key(attempt.action)) not in found:
                    found[key] = earlier[key].copy() if key in earlier else _Tried(attempt.action)
                tried = found[key]
                tried.outcomes[simulated, attempt.outcome] += len(its)
                tried.machine_types[simulated].add(its_type)
                if len(attempts) == 1 and not self._library["findings"][its[0]]:
                    tried.alone[simulated] += ids[its].tolist()
        return earlier | found

    def _alike(
        self, fault: str, rows: np.ndarray
    ) -> Iterator[tuple[tuple[Repair, ...], str | None, bool, list[int]]]:
        """Attempts, the machine's type, whether it was simulated, and the rows that have those."""
        library, groups = self._library, defaultdict(list)
        names = ("findings", "repairs", "machine_type", "simulated")
        columns = (library[name][rows].tolist() for name in names)
        for row, findings, text, its_type, simulated in zip(rows.tolist(), *columns, strict=True):
            if findings:
                yield library.finding(row, fault).repairs, its_type, simulated, [row]
            else:
                groups[text, its_type, simulated].append(row)
        for (text, its_type, simulated), its in groups.items():
            yield repairs_from_json(text), its_type, simulated, its
