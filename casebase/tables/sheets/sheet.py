"""One sheet, as rows of text or as a table."""

from collections.abc import Collection, Container
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from python_calamine import CellError

from casebase.cells.spreadsheet_errors import ERRORS
from casebase.cells.text import cell_text
from casebase.errors import InputError
from casebase.tables.exported_workbook import rejoined
from casebase.tables.inspections import rows_named
from casebase.tables.layout import table_from_rows
from casebase.tables.sheets.formats import as_shown, is_percent, length_of_time
from casebase.tables.sheets.look import Look, cells_named, columns_named
from casebase.tables.sheets.merged import unmerge
from casebase.tables.table import Table, TableOptions


class Sheet:
    """Made of its `values` from A1 on, as they are stored. At least one is filled.

    `expected` names help to tell a header from the titles of groups of columns.
    """

    def __init__(
        self,
        name: str,
        values: list[list[Any]],
        look: Look,
        options: TableOptions,
        expected: Collection[str],
    ) -> None:
        self._name, self._look, self._options = name, look, options
        self._percent = []
        for (row, column), format in look.formats.items():
            if row < len(values) and column < len(values[row]):
                value = values[row][column] = as_shown(values[row][column], format)
                if is_percent(format) and not isinstance(value, str):
                    self._percent.append((row, column))
        if "case_uuid" in values[0]:  # an export, whose numbers are number cells or have a point
            values = rejoined(values)
            self._options = replace(options, decimal=options.decimal or ".")
        self._elapsed: set[int] = set()
        for cells in values:
            cells[:] = map(self._text, cells, range(len(cells)))
        self.rows: list[list[str]] = values
        self._merging = unmerge(self.rows, look.merged, expected)

    @property
    def notes(self) -> list[str]:
        """On all the rows. Like `checked_table`, it refuses formulas without a value."""
        return self._notes(range(len(self.rows)), 0)

    @cached_property
    def table(self) -> Table:
        table = table_from_rows(self._name, enumerate(self.rows, 1), self._options)
        table.elapsed = {at for at, place in enumerate(table.places) if place in self._elapsed}
        return table

    def checked_table(self) -> Table:
        """With its notes. Titles and totals are no part of it, so their formulas do not matter."""
        table = self.table
        rows = {line - 1 for line in (table.header_line, *table.lines)}
        table.notes += self._notes(rows, table.header_line)
        return table

    def _notes(self, rows: Container[int], start: int) -> list[str]:
        """From `start` on, rows that hold nothing but formulas count too."""
        look = self._look
        unsaved = [
            (row, column)
            for row, column in sorted(look.unsaved)
            if row in rows or (row >= start and not any(map(any, self.rows[row : row + 1])))
        ]
        if unsaved:
            raise InputError(
                f"{self._name} has no saved value for the formula{'s' * (len(unsaved) > 1)} in "
                f"{cells_named(unsaved)}. Open it in a spreadsheet, recalculate, and save it."
            )
        doubted = [place for place in look.maybe_unsaved if place[0] in rows]
        percent = sorted({column for row, column in self._percent if row in rows})
        hidden = [row + 1 for row in look.hidden_rows if row in rows and any(self.rows[row])]
        narrow = [
            at
            for at in range(len(self.rows[0]))
            if any(at in each for each in look.hidden_columns) and any(row[at] for row in self.rows)
        ]
        notes = (
            (doubted, f"A formula may not have been calculated, in {cells_named(doubted)}."),
            (percent, f"Percentages were read as 0.75 for 75%: {columns_named(percent)}."),
            (hidden, f"Hidden rows were read too: {rows_named(hidden)}."),
            (narrow, f"Hidden columns were read too: {columns_named(narrow)}."),
        )
        return [*look.notes, *self._merging, *(note for found, note in notes if found)]

    def _text(self, value: object, column: int) -> str:
        if isinstance(value, float):
            return cell_text(value, self._options.decimal)
        if isinstance(value, CellError):
            return value.value if value.value in ERRORS else "#ERROR!"
        if isinstance(value, timedelta):
            self._elapsed.add(column)
        return length_of_time(value) or cell_text(value)
