"""Which repairs worked for a diagnosis."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from casebase.model import Repair, repairs_from_json, spelling_key
from cbr.answer import RepairRecord
from cbr.library import Library

SHOWN = 10


def is_other_type(asked: str | None, stored: str | None) -> bool:
    return bool(asked and stored and spelling_key(asked) != spelling_key(stored))


def repair_records(
    library: Library,
    fault: str,
    rows: np.ndarray,
    machine_type: str | None,
    votes: Mapping[int, float],
) -> list[RepairRecord]:
    """The repairs tried for a fault in these cases, best first.

    Repairs made on real machines of the query's type lead. Then comes the rate of success, and
    between equals the repair that the closest cases had.
    """
    names: dict[str, str] = {}
    outcomes: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
    on_real, on_same_type = set(), set()
    for attempts, its_type, simulated, times in _attempts(library, fault, rows):
        for attempt in attempts:
            key = spelling_key(attempt.action)
            names.setdefault(key, attempt.action)
            outcomes[key][attempt.outcome] += times
            if not simulated:
                on_real.add(key)
            if not is_other_type(machine_type, its_type):
                on_same_type.add(key)
    closeness: defaultdict[str, float] = defaultdict(float)
    for row, vote in votes.items():
        for attempt in library.finding(row, fault).repairs:
            closeness[spelling_key(attempt.action)] += vote
    records = {
        key: RepairRecord(
            names[key],
            fixed=count["fixed"],
            not_fixed=count["not-fixed"],
            unrecorded=count[None],
            other_machine_type=key not in on_same_type,
            simulated=key not in on_real,
        )
        for key, count in outcomes.items()
    }

    def rank(key: str) -> tuple[object, ...]:
        record = records[key]
        success = (record.fixed + 1) / (record.fixed + record.not_fixed + 2)
        only_failed = record.not_fixed > 0 and not record.fixed
        leads = (only_failed, record.other_machine_type, record.simulated)
        return (*leads, -success, -closeness[key], -record.unrecorded, key)

    return [records[key] for key in sorted(records, key=rank)[:SHOWN]]


def _attempts(
    library: Library, fault: str, rows: np.ndarray
) -> Iterator[tuple[tuple[Repair, ...], str | None, bool, int]]:
    """With the machine's type, whether it was simulated, and how many cases are like that."""
    compound = library["findings"][rows].astype(bool)
    for row in rows[compound]:
        attempts = library.finding(row, fault).repairs
        yield attempts, library["machine_type"][row], library["simulated"][row], 1
    names = ("repairs", "machine_type", "simulated")
    columns = (library[name][rows[~compound]].tolist() for name in names)
    for (text, its_type, simulated), times in Counter(zip(*columns, strict=True)).items():
        yield repairs_from_json(text), its_type, simulated, times
