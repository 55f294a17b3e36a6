"""Reading one column of a case table, once it is known what the column is for."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from casebase.assemble import parse_field
from casebase.cells.durations import are_durations, duration, time_unit
from casebase.cells.numbers import (
    EXACT_DIGITS,
    JOIN,
    ambiguous_number,
    is_code,
    is_padded,
    is_rounded,
    not_a_number,
    number_and_unit,
    scan_numbers,
    too_many_digits,
)
from casebase.cells.rates import FIELD_UNITS
from casebase.cells.text import MISSING, CellError, cell_text, quoted, tidy
from casebase.errors import InputError
from casebase.model import MeasurementType
from casebase.names import Slot, in_mm_s, is_file, is_numeric, is_verbatim
from casebase.tables.files import TEXT_MARK
from casebase.tables.table import Table

_PROBE_ROWS = 2000
_PADDED = re.compile(rf"{JOIN}0\d")
_ROUNDING = 0.2  # mm/s; in/s is often given to two decimals


class ColumnReader:
    """In an exported table, an apostrophe in front of a cell marks the rest as plain text."""

    def __init__(self, table: Table, exported: bool) -> None:
        self._table = table
        self._exported = exported
        self.notes: list[str] = []

    def field(self, at: int, field: str) -> list[Any]:
        """A field's values, None where missing. Files stay paths."""
        if is_numeric(field):
            self._check_unit(at, field)
            numbers = self._table.numbers(at, field).tolist()
            return [value if value == value else None for value in numbers]
        if field == "date":
            return [cell_text(moment) or None for moment in self._table.dates(at)]
        if is_file(field):
            return self.texts(at, str)
        try:
            return self.texts(at, lambda text: parse_field(field, tidy(text)), is_verbatim(field))
        except InputError as error:
            if field != "direction":
                raise
            option = map_option(self._table.header[at], "category")
            raise InputError(f"{error} If it is not the sensor's, give {option}.") from None

    def _check_unit(self, at: int, field: str) -> None:
        title, own = self._table.header[at], FIELD_UNITS.get(field)
        unit = self._table.units.get(title)
        if own and unit and unit.casefold() != own.casefold():
            raise InputError(
                f"{self._table.name}, column {quoted(title)}: its unit is {quoted(unit)}, but "
                f"{field} is read in {own}. Convert the column."
            )

    def levels(self, at: int, slot: Slot, other: np.ndarray | None) -> np.ndarray:
        """Overall levels in mm/s, with those of an `other` column in the other unit."""
        given = self._table.numbers(at).tolist()
        with self._table.naming(at):
            levels = np.array([in_mm_s(level, slot, row) for row, level in enumerate(given)])
            if other is None:
                return levels
            for row in np.flatnonzero(abs(levels - other) > _ROUNDING + 0.05 * other)[:1].tolist():
                problem = (
                    f"{levels[row]:g} mm/s here, but {other[row]:g} in the other unit's column."
                )
                raise CellError(f"{problem} Correct one, or leave it out with --ignore.", row)
        mine, theirs = (levels, other) if slot.to_mm_s == 1 else (other, levels)
        return np.where(np.isnan(mine), theirs, mine)

    def texts(
        self, at: int, parse: Callable[[str], object] = tidy, verbatim: bool = False
    ) -> list[Any]:
        cells = self._table.column(at)
        values: dict[str, object] = dict.fromkeys(cells)
        with self._table.naming(at):
            for cell in values:
                try:
                    if self._exported and cell.startswith(TEXT_MARK):
                        values[cell] = parse(cell[1:]) if cell[1:] else None
                    elif cell and (verbatim or cell not in MISSING):
                        values[cell] = parse(cell)
                except InputError as error:
                    raise CellError(str(error), cells.index(cell)) from None
        return list(map(values.get, cells))

    def measurement(
        self, at: int, cells: list[str], kind: MeasurementType | None
    ) -> np.ndarray | list[str | None]:
        """Numbers as an array, or categories as a list. A stray word among numbers is named."""
        if kind == "category":
            return self.texts(at)
        table = self._table
        values, words, ambiguous = scan_numbers(cells, table.options.decimal, table.decimal_for)
        if words and (lengths := self._durations(at, [cells[row] for row in words], kind)):
            values[words], words = lengths, []
        large = np.flatnonzero(abs(values) >= 10**EXACT_DIGITS).tolist()
        if not kind and (any(is_code(cells[row]) for row in large) or _are_padded(cells, values)):
            return self.texts(at)
        numbers = int(np.count_nonzero(~np.isnan(values)))
        strays = [cells[index] for index in words]
        if not kind and not _mostly_numbers(numbers, strays) and not _are_readings(strays):
            return self.texts(at)
        with table.naming(at):
            if words:
                mend = f" For categories, give {map_option(table.header[at], 'category')}."
                raise not_a_number(cells[words[0]], words[0], "" if kind else mend)
            if ambiguous:
                raise ambiguous_number(cells[ambiguous[0]], ambiguous[0])
            for row in (row for row in large if is_rounded(cells[row])):
                raise too_many_digits(cells[row], row, " Round it, or leave it out with --ignore.")
        return values

    def _durations(self, at: int, words: list[str], kind: MeasurementType | None) -> list[float]:
        """Of the cells that are no numbers, if all of them are lengths of time."""
        title = self._table.header[at]
        if duration(words[0], title) is None:
            return []
        lengths = [length for word in words if (length := duration(word, title)) is not None]
        is_meant = kind or at in self._table.elapsed or are_durations(words, title)
        if len(lengths) < len(words) or not is_meant:
            return []
        self.notes.append(
            f"{quoted(title)} holds lengths of time: {words[0]} was read as "
            f"{lengths[0]:g} {time_unit(title) or 'h'}."
        )
        return lengths


def map_option(column: str, target: str) -> str:
    from shlex import quote

    return f"--map {quote(f'{column}={target}')}"


def _are_padded(cells: list[str], values: np.ndarray) -> bool:
    """Codes such as 0042, however far down the first of them stands."""
    if (values[:_PROBE_ROWS] % 1 > 0).any() or not _PADDED.search(JOIN + JOIN.join(cells)):
        return False
    present = [cell for cell in set(cells) if cell not in MISSING]
    return any(map(is_padded, present)) and all(cell.isalnum() for cell in present)


def _are_readings(words: list[str]) -> bool:
    """Amounts with a unit are fit to be categories if they are a few settings, as loads are."""
    amounts = [number_and_unit(word) for word in set(words[:_PROBE_ROWS])]
    values = [amount[0] for amount in amounts if amount]
    if len(values) < len(amounts) or len({amount[1] for amount in amounts if amount}) > 2:
        return False
    return len(values) >= (6 if any(value % 1 for value in values) else 20)


def _mostly_numbers(numbers: int, words: list[str]) -> bool:
    """Among bare numbers, "12.5 mm" and "(0.4)" count as numbers that are wrongly written."""
    if not numbers or numbers >= len(words):
        return bool(numbers)
    sample = words[:_PROBE_ROWS]
    nearly = sum(number_and_unit(word.strip("()<>~≈$€£- ")) is not None for word in sample)
    return numbers >= (1 - 2 * nearly / len(sample)) * len(words)
