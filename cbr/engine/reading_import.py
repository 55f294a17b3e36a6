"""Importing a table of readings: all rows or none, and none twice."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

from casebase.cells.text import quoted
from casebase.counting import counted
from casebase.errors import InputError
from casebase.model import MEASUREMENTS, Case, End, Evidence, name_key
from casebase.store import lives
from casebase.store.attachments import keep_attachments
from casebase.store.changes import Change, now
from casebase.store.lives import Imported, LifeEnd, NewReading
from casebase.store.rows import from_json, to_json
from casebase.tables import CaseTable
from cbr.engine.extraction import Extractor
from cbr.engine.lives import repaired_since
from cbr.engine.open_base import OpenBase
from cbr.engine.sightings import if_usable
from cbr.engine.storing import RowWarnings, whole
from cbr.features.extract import Query

BY_CHANCE = 2  # rows of a new life that may equal those of an old one
_ENDS: dict[str, End] = dict.fromkeys(("failed", "failure", "fail"), "failed")
_ENDS |= dict.fromkeys(("replaced", "suspended", "censored"), "replaced")


@dataclass(frozen=True)
class ReadingsReport:
    """`ended` counts the lives that the table ends."""

    added: int
    already_there: int
    machines: int
    ended: int
    warnings: list[str]

    def summary(self, preview: bool = False) -> str:
        added = f"{counted(self.added, 'reading')} of {counted(self.machines, 'machine')}"
        ends = f", and the end of {counted(self.ended, 'life', 'lives')}" * bool(self.ended)
        there = f"; {counted(self.already_there, 'was', 'were')} already there"
        there *= bool(self.already_there)
        return f"{'Would add' if preview else 'Added'} {added}{ends}{there}."


class _Row(NamedTuple):
    line: int
    evidence: Evidence
    new: NewReading
    end: LifeEnd | None


class _Plan(NamedTuple):
    """A machine's new rows, and the ends that the table gives to readings that are there."""

    rows: list[_Row]
    ends: dict[int, LifeEnd]


def import_readings(base: OpenBase, table: CaseTable, preview: bool = False) -> ReadingsReport:
    """Add a reading for each row of a table.

    Parameters
    ----------
    base
        From `cbr.open`.
    table
        From `Base.table(path, readings=True)`.
    preview
        Change nothing, but report or refuse as the import would.
    """
    warnings: list[str] = []
    machines: dict[str, list[_Row]] = {}
    rows = list(_rows(base, table, warnings))
    _check_clocks(table.name, rows)
    if ahead := [row for row in rows if (row.evidence.date or "") > f"{now()[:10]}~"]:
        warnings.append(
            f"{table.name}, row {ahead[0].line}: {ahead[0].evidence.date} is in the future. If that"
            " is a slip, undo this import."
        )
    for row in rows:
        machines.setdefault(name_key(row.evidence.machine), []).append(row)
    with base.store.reading():  # a refusal then makes no file, and holds up no writer
        plans = [_plan(base, table.name, its) for its in machines.values()]
    if not preview and any(plan.rows or plan.ends for plan in plans):
        with base.changing(lives.ACTION) as change:
            plans = [_plan(base, table.name, its) for its in machines.values()]
            count = counted(sum(len(plan.rows) for plan in plans), "reading")
            change.describe(f"imported {count} from {table.name}")
            change.declare(table.measurement_types)
            for plan in plans:
                _store(change, plan)
    added = sum(len(plan.rows) for plan in plans)
    ended = sum(len(plan.ends) + sum(bool(row.end) for row in plan.rows) for plan in plans)
    return ReadingsReport(added, len(rows) - added, len(machines), ended, warnings)


def _store(change: Change, plan: _Plan) -> None:
    keep_attachments(change.store, (file for row in plan.rows for file in row.evidence.attachments))
    numbers = lives.add_readings(change, [row.new for row in plan.rows])
    ends = {number: row.end for number, row in zip(numbers, plan.rows, strict=True) if row.end}
    for number, end in (plan.ends | ends).items():
        lives.end_life(change, number, end)


def _rows(base: OpenBase, table: CaseTable, warnings: list[str]) -> Iterator[_Row]:
    extractor = Extractor(base.store)
    cases = base.progress(table.cases(), "Reading", len(table))
    found: Iterable[tuple[int, Case, Query | None]] = ((line, case, None) for line, case in cases)
    if table.has_levels or table.has_series:
        found = extractor.in_bulk(cases, f"{table.name}, row", base.scheduler)
    unusable = []
    flaws = RowWarnings(table.name)
    for line, case, query in found:
        try:
            evidence, levels = extractor.register.names.evidence(case.evidence), None
            if query:
                places = list(if_usable(whole(query).places, [d.rule for d in query.doubts]))
                unusable += [line] * bool(query.places and not places)
                levels = to_json(places) if table.has_levels else None
                flaws.add(line, query.warnings)
            age, end = _age(case), _end(case)
            if not evidence.machine:
                raise InputError("the machine is empty. A reading is of one machine: name it.")
            if age is None and evidence.date is None:
                raise InputError(
                    "it has neither an age nor a date. Give one, or name the column that holds"
                    " the running time with --map COLUMN=age."
                )
        except InputError as error:
            raise InputError(f"{table.name}, row {line}: {error}") from None
        if evidence.observations or end:
            unit = None if age is None else table.age_unit
            yield _Row(line, evidence, NewReading.of(evidence, age, unit, levels), end)
    warnings += flaws.texts()
    if unusable:
        warnings.append(
            f"{table.name}, row {unusable[0]}: a faulty sensor or a stopped machine, as in"
            f" {counted(len(unusable), 'row')} in all. It is kept, and left out of trends."
        )


def _age(case: Case) -> float | None:
    if "age" not in case.meta:
        return None
    ages = set(map(float, case.meta["age"].split("; ")))
    if len(ages) > 1:
        raise InputError("the rows of one inspection have different ages. Give them one.")
    if not 0 <= (age := ages.pop()) < math.inf:
        raise InputError(f"the age is {age:g}. Give the running time since new or since a repair.")
    return age


def _end(case: Case) -> LifeEnd | None:
    if not (word := case.meta.get("end", "").strip()):
        return None
    if word.casefold() not in _ENDS:
        raise InputError(
            f"the end is {quoted(word)}. Write failed or replaced on the last reading of a life,"
            " and leave the others empty."
        )
    return LifeEnd(_ENDS[word.casefold()], case.meta.get("diagnosis"), case.meta.get("repair"))


def _check_clocks(name: str, rows: list[_Row]) -> None:
    aged = next((row for row in rows if row.new.age is not None), None)
    if aged and (dated := next((row for row in rows if row.new.age is None), None)):
        raise InputError(
            f"{name}, row {dated.line}: it has only a date, but row {aged.line} has an age. Give"
            " every row an age, or none."
        )


def _plan(base: OpenBase, name: str, rows: list[_Row]) -> _Plan:
    machine, first = cast("str", rows[0].evidence.machine), rows[0].new
    stored, ends = (
        lives.imported_readings(base.store, machine),
        lives.life_ends(base.store, machine),
    )
    if stored and (stored[-1].age is None, stored[-1].age_unit) != (
        first.age is None,
        first.age_unit,
    ):
        raise InputError(
            f"{name}, row {rows[0].line}: it goes by {_clock(first)}, but the earlier readings of"
            f" {machine} go by {_clock(stored[-1])}. Keep to one."
        )
    known: dict[object, list[int]] = {}
    for each in reversed(stored):
        known.setdefault((each.content, each.age), []).append(each.id)
    numbers = [(known.get((row.new.content, row.new.age)) or [0]).pop() for row in rows]
    if first.age is None:
        _check_dates(name, [row for row, at in zip(rows, numbers, strict=True) if not at], stored)
    elif stored and not all(numbers):
        numbers = _continued(name, rows, numbers, stored[-1])
    pairs = list(zip(rows, numbers, strict=True))
    plan = _Plan(
        [row for row, number in pairs if not number],
        {at: row.end for row, at in pairs if at and row.end and row.end != ends.get(at)},
    )
    if first.age is not None:
        last = stored[-1] if stored else None
        ended = last and (ends | plan.ends).get(last.id)
        is_repaired = bool(last and plan.rows and repaired_since(base, machine, last.at))
        _check_ages(name, plan.rows, last and last.age, ended, is_repaired)
    return plan


def _continued(name: str, rows: list[_Row], numbers: list[int], last: Imported) -> list[int]:
    """The stored reading of each row, or 0. Ages recur in each life, and so may a few values."""
    known = numbers.index(0)
    if known and numbers[known - 1] == last.id:
        return numbers[:known] + [0] * (len(rows) - known)
    if sum(map(bool, numbers)) > max(BY_CHANCE, len(rows) / 2):
        raise _differs(name, rows[known], "these readings")
    return [0] * len(rows)


def _check_dates(name: str, rows: list[_Row], stored: list[Imported]) -> None:
    def what(at: object, point: object, observations: object) -> tuple[object, ...]:
        seen = from_json(cast("str | None", observations)) or ()
        parts = [
            (e.get("point"), e.get("direction"), *e["data"])
            for e in seen
            if e["kind"] == MEASUREMENTS
        ]
        return at, name_key(cast("str | None", point)), *parts

    dates = {row.evidence.date for row in rows}
    there = {what(e.at, e.point, e.observations) for e in stored if e.at in dates}
    for row in rows if there else ():
        own = what(*map(row.new.row.get, ("date", "point", "observations")))
        if own[2:] and own in there:
            raise _differs(name, row, f"this reading of {row.evidence.date}")


def _differs(name: str, row: _Row, stored: str) -> InputError:
    return InputError(
        f"{name}, row {row.line}: the base has {stored} for {row.evidence.machine}, but not with"
        " these values. To correct a reading, undo the import that brought it, and import again."
    )


def _clock(reading: NewReading | Imported) -> str:
    unit = f" in {reading.age_unit}" if reading.age_unit else " without a unit"
    return "dates" if reading.age is None else f"an age{unit}"


def _check_ages(
    name: str, rows: list[_Row], before: float | None, ended: LifeEnd | None, is_repaired: bool
) -> None:
    """Rows of one age are one reading, whichever of them holds the end."""
    where = "in the base"
    for row in rows:
        age, at = row.new.age or 0, f"{name}, row {row.line}: {row.evidence.machine}"
        if before is not None and ended and age > before:
            raise InputError(
                f"{at} is read at age {age:g}, after its life ended ({ended.end}) at {before:g}"
                f" {where}. If it was renewed, start its age again from 0; if not, move the end."
            )
        if before is not None and age < before and not (ended or is_repaired):
            raise InputError(
                f"{at}'s age runs backwards, from {before:g} {where} to {age:g}. Put its rows in"
                " order, or write failed or replaced as the end of the life before."
            )
        ended = row.end or (ended if age == before else None)
        before, where, is_repaired = age, f"in row {row.line}", False
