"""Repairs that failed where it matters most: on this machine, or on the closest cases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from casebase.model import Finding, Repair, spelling_key
from cbr.answer import Answer, FailedOn, RepairRecord
from cbr.library import Library

CLOSEST = 3  # cases, and those that tie with them


@dataclass(frozen=True)
class Setback:
    where: FailedOn
    then_fixed_by: str | None  # as a `spelling_key`


def setbacks(
    library: Library, fault: str, own: np.ndarray, voters: np.ndarray, similarities: np.ndarray
) -> dict[str, Setback]:
    """By the repair's `spelling_key`. `own` are this machine's cases; `voters` come closest first.

    Only real cases count. A repair's last outcome on this machine decides; without one, its
    outcome in the closest case that tried it, if another repair then worked.
    """
    here = _attempts(library, fault, own)
    found = {key: Setback("this machine", later) for key, later in _failures(here)}
    decided = {each.action for each in here}
    real = ~library["simulated"][voters]
    voters, similarities = voters[real], similarities[real]
    near = np.flatnonzero(similarities >= min(similarities[:CLOSEST], default=0))
    for _, tied in groupby(near, key=similarities.__getitem__):
        attempts = _attempts(library, fault, voters[list(tied)])
        counts = Counter(attempts)
        for key in {each.action for each in attempts} - decided:
            decided.add(key)
            if counts[Repair(key, "not-fixed")] >= counts[Repair(key, "fixed")] and (
                later := _then_fixed_by(library, fault, voters[near], key)
            ):
                found[key] = Setback("the closest cases", later)
    return found


def _then_fixed_by(library: Library, fault: str, rows: np.ndarray, key: str) -> str | None:
    """Within a case that it failed in, or else in a later one of the same machine."""
    machines = library["machine"][rows]
    alone = (rows[at : at + 1] for at in range(len(rows)))
    for its in (*alone, *(rows[machines == name] for name in machines if name)):
        if later := dict(_failures(_attempts(library, fault, its))).get(key):
            return later
    return None


def _attempts(library: Library, fault: str, rows: Iterable[int]) -> list[Repair]:
    """Those with an outcome, oldest first, each named by its `spelling_key`."""
    real = (row for row in rows if not library["simulated"][row])
    return [
        Repair(spelling_key(each.action), each.outcome)
        for row in sorted(real, key=lambda row: (library["date"][row] or "", row))
        for each in library.finding(row, fault).repairs
        if each.outcome
    ]


def _failures(attempts: Sequence[Repair]) -> Iterator[tuple[str, str | None]]:
    """Each repair whose last attempt failed, with the next that worked and has not failed since."""
    last = {each.action: at for at, each in enumerate(attempts)}
    sound = {key for key, at in last.items() if attempts[at].outcome == "fixed"}
    for key, at in last.items():
        if key not in sound:
            worked = (each.action for each in attempts[at:] if each.outcome == "fixed")
            yield key, next((action for action in worked if action in sound), None)


def after_failures(answer: Answer, found: Sequence[Finding]) -> Answer:
    """The repairs that have already failed on this very fault go last, and say so."""
    failed = {spelling_key(r.action) for f in found for r in f.repairs if r.outcome == "not-fixed"}
    failed -= {spelling_key(r.action) for f in found for r in f.repairs if r.outcome == "fixed"}

    def ranked(records: list[RepairRecord]) -> list[RepairRecord]:
        here = [each for each in records if spelling_key(each.repair) in failed]
        others = [each for each in records if each not in here]
        return others + [
            each
            if each.failed_on == "this machine"
            else replace(each, failed_on="this machine", then_fixed_by=None)
            for each in here
        ]

    return replace(
        answer,
        diagnoses=[replace(each, repairs=ranked(each.repairs)) for each in answer.diagnoses],
        findings=[replace(each, repairs=ranked(each.repairs)) for each in answer.findings],
    )
