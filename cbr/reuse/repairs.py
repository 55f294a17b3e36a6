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
    # The cases in which nothing else was done, so that what they cost is what it cost.
    alone: defaultdict[bool, list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def simulated(self) -> bool:
        return all(simulated for simulated, _ in self.outcomes)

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


class Repairs(Protocol):
    def records(
        self, fault: str, asked: Evidence, voters: Retrieval, within: np.ndarray | None
    ) -> list[RepairRecord]: ...


class RepairBook:
    """The repairs in a library. What it has counted once, it remembers."""

    def __init__(self, library: Library) -> None:
        self._library = library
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

    def _priced(self, record: RepairRecord, tried: _Tried) -> RepairRecord:
        rows = sorted(tried.alone[record.simulated])[-PRICED:]
        orders = self._spending(tuple(self._library["id"][rows].tolist())).values()
        return replace(
            record,
            cost=typical_cost(orders),
            labour_hours=typical(each.labour_hours for each in orders),
            downtime_hours=typical(each.downtime_hours for each in orders),
        )

    def _count(self, fault: str, rows: bytes) -> dict[str, _Tried]:
        found: dict[str, _Tried] = {}
        for attempts, its_type, simulated, its in self._alike(fault, np.frombuffer(rows, int)):
            for attempt in attempts:
                tried = found.setdefault(spelling_key(attempt.action), _Tried(attempt.action))
                tried.outcomes[simulated, attempt.outcome] += len(its)
                tried.machine_types[simulated].add(its_type)
                if len(attempts) == 1 and not self._library["findings"][its[0]]:
                    tried.alone[simulated] += its
        return found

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
