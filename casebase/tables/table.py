"""A table of text cells, whatever file it came from."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

import numpy as np

from casebase.cells.dates import DATE_ORDERS, AmbiguousDateError, order_shown, parse_dates
from casebase.cells.numbers import JOIN, decimal_for, decimal_marks, parse_numbers
from casebase.cells.rates import without_units
from casebase.cells.spreadsheet_errors import ERRORS, errors_note
from casebase.cells.text import CellError, listed, quoted, tidy
from casebase.errors import InputError
from casebase.limits import check_columns
from casebase.model import spelling_key

Row = tuple[int, list[str]]  # the line on which it starts, and its cells
DIGEST_BYTES = 16
_BLOCK_ROWS = 256


@dataclass(frozen=True)
class TableOptions:
    """What a user says to settle an ambiguous file."""

    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is {self.decimal!r}. Give . or ,")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order is {self.date_order!r}. Give dmy, mdy or ymd.")


class Table:
    """A header and rows. Iterating gives each row's line number and its stripped cells.

    A column is asked for by position, or by name in any letter case or spacing. Cells are held
    joined, a block of a column at a time, so a table takes about as much memory as its file.
    """

    def __init__(
        self,
        name: str,
        header: list[str],
        rows: Iterable[Row],
        options: TableOptions,
        separator: str | None = None,
    ) -> None:
        check_columns(name, len(header))
        self.name = name
        self.options = options
        self.notes: list[str] = []  # what a user should know about how the file was read
        self.elapsed: set[int] = set()  # the columns that a sheet shows as lengths of time
        self.header_line = 0
        self.units: dict[str, str] = {}  # by title, from a row of them under the header
        self.usual = TableOptions()  # from earlier files: it settles what this one leaves open
        self.lines = array("q")
        self._separator = separator
        columns: list[list[str]] = [[] for _ in header]
        rows = iter(rows)
        while block := list(islice(rows, _BLOCK_ROWS)):
            lines, cells = zip(*block, strict=True)
            self.lines.extend(lines)
            for blocks, column in zip(columns, zip(*cells, strict=True), strict=True):
                blocks.append(JOIN.join(map(str.strip, column)))
                if blocks[-1].count(JOIN) >= len(block):
                    line = next(n for n, cell in zip(lines, column, strict=True) if JOIN in cell)
                    raise InputError(
                        f"{name}, row {line} holds a NUL byte, which is not text. Remove it, or "
                        "name the file's encoding with --encoding."
                    )
        titles = [" ".join(tidy(title).split()) for title in header]
        used = [
            at
            for at, title in enumerate(titles)
            if title or any(b.strip(JOIN) for b in columns[at])
        ]
        self.header = tuple(titles[at] or f"column {at + 1}" for at in used)
        self.unnamed = {f"column {at + 1}" for at in used if not titles[at]}
        self.places = used  # of the columns in the file
        self._columns = [columns[at] for at in used]
        self._with_errors = {
            at for at, its in enumerate(self._columns) if any(map(_has_error, its))
        }
        errors = [
            (line, self.header[at], cell)
            for at in sorted(self._with_errors)
            for line, cell in zip(self.lines, self._as_written(at), strict=True)
            if cell in ERRORS
        ]
        if errors:
            self.notes.append(errors_note(sorted(errors)))

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Row]:
        lines = iter(self.lines)
        for blocks in zip(*self._columns, strict=True):
            for cells in zip(*(block.split(JOIN) for block in blocks), strict=True):
                yield next(lines), list(cells)

    def drop_first_row(self) -> None:
        """Of at least two."""
        del self.lines[0]
        for blocks in self._columns:
            blocks[0] = blocks[0].partition(JOIN)[2]

    def index(self, column: str | int) -> int:
        if isinstance(column, int):
            return column
        key = spelling_key(tidy(column))
        found = [at for at, title in enumerate(self.header) if title == column]
        found = found or [at for at, title in enumerate(self.header) if spelling_key(title) == key]
        if not found:
            raise InputError(
                f"{self.name} has no column {quoted(column)}. Its columns: {listed(self.header)}."
            )
        if len(found) > 1:
            raise InputError(f"{self.name} has two columns named {quoted(column)}. Rename one.")
        return found[0]

    def column(self, column: str | int) -> list[str]:
        """Empty where a spreadsheet had an error."""
        cells = self._as_written(at := self.index(column))
        return ["" if c in ERRORS else c for c in cells] if at in self._with_errors else cells

    def _as_written(self, at: int) -> list[str]:
        blocks = self._columns[at]
        return JOIN.join(blocks).split(JOIN) if blocks else []

    def numbers(self, column: str | int, field: str = "") -> np.ndarray:
        """A numeric column, NaN where missing. A cell that is no number is named."""
        with self.naming(column):
            cells, sizes = without_units(self.column(column), field)
            return parse_numbers(cells, self.options.decimal, self.decimal_for) * sizes

    def dates(self, column: str | int) -> list[datetime | None]:
        """A column of dates, None where missing. A cell that is no date is named."""
        cells = self.column(column)
        with self.naming(column):
            try:
                return parse_dates(cells, self.options.date_order)
            except AmbiguousDateError:
                if not self.usual.date_order:
                    raise
            return parse_dates(cells, self.usual.date_order)

    def date_order_in(self, columns: Iterable[int]) -> str | None:
        """The one that these columns show, if they agree."""
        shown = {order_shown(self.column(at)) for at in columns} - {None}
        return shown.pop() if len(shown) == 1 else None

    def digests(self) -> bytes:
        """DIGEST_BYTES for each row as it is written, in whatever order its columns stand."""
        order = sorted(range(len(self.header)), key=lambda at: spelling_key(self.header[at]))
        head = JOIN.join(spelling_key(self.header[at]) for at in order)
        start, digests = hashlib.sha256(head.encode()).digest(), bytearray()
        for blocks in zip(*(self._columns[at] for at in order), strict=True):
            for cells in zip(*(block.split(JOIN) for block in blocks), strict=True):
                digests += hashlib.sha256(start + JOIN.join(cells).encode()).digest()[:DIGEST_BYTES]
        return bytes(digests)

    @contextmanager
    def naming(self, column: str | int) -> Iterator[None]:
        """Adds the file, row and column to a CellError."""
        try:
            yield
        except CellError as error:
            row, title = self.lines[error.index], self.header[self.index(column)]
            raise InputError(f"{self.name}, row {row}, column {quoted(title)}: {error}") from None

    def decimal_for(self, mark: str) -> str | None:
        """The decimal mark under which to read 1,234 (or 1.234), if the file settles it."""
        return self._decimal_shown(mark) or self.usual.decimal

    def _decimal_shown(self, mark: str) -> str | None:
        if mark == "." and self._separator == ",":
            return "."
        if mark == "," and self._separator == ",":
            return None  # a quoted 12,5 elsewhere may well be a list
        if mark == "." and self._separator != ";" and decimal_marks(self._sample) != {","}:
            return "."
        return decimal_for(mark, self._sample)

    @cached_property
    def _sample(self) -> str:
        return JOIN.join(block for blocks in self._columns for block in blocks[:8])


def _has_error(block: str) -> bool:
    return ("#" in block or "Err:" in block) and not ERRORS.isdisjoint(block.split(JOIN))
