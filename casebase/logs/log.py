"""Lengths of time, and the time, machine and code columns of a log."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from casebase.cells.dates import EPOCH, looks_like_date
from casebase.cells.numbers import number_and_unit, to_number
from casebase.cells.text import MISSING, CellError, cell_text, listed, quoted, tidy, words_of
from casebase.errors import InputError
from casebase.model import spelling_key
from casebase.names import field_named
from casebase.read.axes import seconds_per_unit
from casebase.read.grid_layout import CLOCK
from casebase.tables import Table
from casebase.tables.columns import map_option
from casebase.tables.lookalikes import field_like
from casebase.tables.order_names import best_named

DAY = 86400
_UNITS = {
    "ms": 1e-3,
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
}
_MACHINE = re.compile(
    r"(machine|asset|equipment|device|turbine|vehicle|train|engine|robot)"
    r"( (id|no|nr|num|number|name))?|unit (id|no|nr|num|number|name)"
)
_CODE = re.compile(r"(fault|error|alarm|event)( (id|no|nr|num|number|code))?")
_NAMED = {"machine": _MACHINE, "codes": _CODE}
_HOLDS = {"date": "the time", "machine": "the machine", "codes": "the fault code"}
_FIRST_DATE = 1e8  # seconds since 1970; a count of seconds from a start stays below that


def seconds(text: str, where: str, bare: bool = False) -> float:
    """A length of time such as 90s, 15min, 24h or 7d. With `bare`, a plain number passes too."""
    value, unit = number_and_unit(text) or (-1.0, "")
    factor = _UNITS.get(unit.lower()) if unit != "M" else None
    if not 0 <= value < 1e15 or not (factor or (not unit and (bare or not value))):
        raise InputError(
            f"{where}: {quoted(text)} is not a length of time. Write it as 90s, 15min, 24h or 7d."
        )
    return value * (factor or 1)


def are_days(times: np.ndarray) -> bool:
    """Whether these are dates without a time of day."""
    return bool(times.min() > _FIRST_DATE and not (times % DAY).any())


def date_text(moment: float) -> str | None:
    """None for a time that counts from some start of its own."""
    in_range = _FIRST_DATE < moment < 100 * _FIRST_DATE
    return cell_text(EPOCH + timedelta(seconds=moment)) if in_range else None


@dataclass(frozen=True)
class Log:
    """A table whose columns are found by `mapping`, else by their names and content."""

    table: Table
    mapping: Mapping[str, str]

    @property
    def mapped(self) -> dict[str, str]:
        """The part of the mapping that is about this table, by its own titles."""
        given = {spelling_key(column): field for column, field in self.mapping.items()}
        titles = (title for title in self.table.header if spelling_key(title) in given)
        return {title: given[spelling_key(title)] for title in titles}

    @property
    def clocks(self) -> list[str]:
        """The columns that give the time of day, beside another with the date."""
        named = filter(_is_named_time, self.table.header)
        return [t for t in named if any(map(CLOCK.fullmatch, self.table.column(t)[:1]))]

    def find(self, field: str) -> str | None:
        """The column that is this field. Two candidates are an error: a guess could leak."""
        mapped = {title: _field(target) for title, target in self.mapped.items()}
        free = [title for title in self.table.header if title not in mapped]
        found = (
            [title for title, target in mapped.items() if target == field]
            or [title for title in free if field != "date" and field_named(title) == field]
            or [title for title in free if self._looks_like(title, field)]
            or (best_named(free, field) if field in ("diagnosis", "repair") else [])
            or [t for t in free if field == "date" and _is_named_time(t) and t not in self.clocks]
        )
        if len(found) > 1:
            raise InputError(
                f"{self.table.name}: {listed(found)} could each be {_HOLDS.get(field, field)}. "
                f"Name the one with, say, {map_option(found[0], field)}."
            )
        return found[0] if found else None

    def require(self, field: str) -> str:
        if column := self.find(field):
            return column
        raise InputError(
            f"{self.table.name} has no column for {_HOLDS[field]}. Its columns: "
            f"{listed(self.table.header)}. Name it with --map COLUMN={field}."
        )

    def times(self) -> np.ndarray:
        """In seconds, since 1970 for dates. Numbers without a unit stay as they are."""
        table, column = self.table, self.require("date")
        cells = self.filled(column, "time")
        if to_number(cells[0]) is not None and not looks_like_date(cells[0]):
            values = table.numbers(column)
            unit = seconds_per_unit(column, np.sort(values)) or 1
            if unit != DAY:  # else a spreadsheet's count of days
                return values * unit
        times = np.array([(at - EPOCH).total_seconds() for at in table.dates(column) if at])
        clocks = self.clocks
        return times + self._clock(clocks[0]) if len(clocks) == 1 and are_days(times) else times

    def machines(self) -> list[str] | None:
        column = self.find("machine")
        return self.filled(column, "machine") if column else None

    def filled(self, column: str, what: str) -> list[str]:
        cells = [tidy(cell) for cell in self.table.column(column)]
        if not cells:
            raise InputError(f"{self.table.name} has a header but no rows.")
        for line, cell in zip(self.table.lines, cells, strict=True):
            if cell in MISSING:
                raise InputError(
                    f"{self.table.name}, row {line} has no {what} in column {quoted(column)}. "
                    "Fill it in, or delete the row."
                )
        return cells

    def read_as(self, columns: Mapping[str, str]) -> list[tuple[str, str, str]]:
        return [(self.table.name, title, field) for field, title in columns.items()]

    def _clock(self, column: str) -> np.ndarray:
        found = []
        for row, cell in enumerate(self.table.column(column)):
            if not (parts := CLOCK.fullmatch(cell)):
                with self.table.naming(column):
                    raise CellError(f"{quoted(cell)} is not a time. Write it as 14:05:30.", row)
            found.append([float(part.replace(",", ".")) for part in parts.groups("0")])
        return np.array(found) @ [3600, 60, 1]

    def _looks_like(self, title: str, field: str) -> bool:
        words = " ".join(words_of(title))
        if field in _NAMED and _NAMED[field].fullmatch(words):
            return True
        return field_like(title, self.table.column(title)) == field


def check_mapping(*logs: Log) -> None:
    used = {spelling_key(title) for log in logs for title in log.mapped}
    for column in logs[0].mapping:
        if spelling_key(column) not in used:
            titles = [title for log in logs for title in log.table.header]
            raise InputError(f"--map: there is no column {quoted(column)} among {listed(titles)}.")


def check_same_clock(log: Log, times: np.ndarray, other: Log, other_times: np.ndarray) -> None:
    if (times.max() > _FIRST_DATE) != (other_times.max() > _FIRST_DATE):
        raise InputError(
            f"Of {log.table.name} and {other.table.name}, one gives dates and the other numbers "
            "as times. Write them alike."
        )


def rows_by_machine(machines: list[str] | None, times: np.ndarray) -> dict[str, np.ndarray]:
    """Each machine's rows in order of time, by `spelling_key`. Without machines, under ""."""
    rows: dict[str, list[int]] = {}
    for row in np.argsort(times, kind="stable").tolist():
        rows.setdefault(spelling_key(machines[row]) if machines else "", []).append(row)
    return {machine: np.array(found) for machine, found in rows.items()}


def _is_named_time(title: str) -> bool:
    return title != "T" and bool(seconds_per_unit(title, np.arange(10.0)))


def _field(target: str) -> str | None:
    return {"time": "date", "code": "codes"}.get(target.casefold()) or field_named(target)
