"""Columns of numbers in a text file or spreadsheet, for recordings and series alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TextIO

import numpy as np

from casebase.cells.dates import EPOCH, AmbiguousDateError, looks_like_date, parse_dates
from casebase.cells.numbers import (
    JOIN,
    NO_NUMBER,
    SWITCH_STATES,
    not_a_number,
    number_and_unit,
    plain_numbers,
    scan_numbers,
)
from casebase.cells.text import CellError, quoted
from casebase.decoding import encoding_of, text_of
from casebase.errors import InputError
from casebase.limits import check_samples
from casebase.model import Attachment
from casebase.read.axes import is_counter, rises_evenly, seconds_per_unit
from casebase.read.grid_layout import CLOCK, NOT_FINITE, GridLayout, find_layout
from casebase.tables.delimited import split_rows
from casebase.tables.files import read_table
from casebase.tables.sniffing import SPACES
from casebase.tables.table import Row, Table
from casebase.tables.workbook import SIGNATURES

_HEAD_LINES = 300
_BLOCK_CELLS = 200_000
_DAY = 86400
_DAYS_TO_1970 = 25569


@dataclass
class Grid:
    """The numeric columns, apart from time and sample numbers, by their position in the file."""

    titles: list[str]
    units: list[str]  # from a row of their own
    preamble: list[str]
    columns: dict[int, np.ndarray] = field(default_factory=dict)
    times: np.ndarray | None = None  # seconds; since 1970 if the file gives dates
    untitled_axis: np.ndarray | None = None  # a first column that may be frequency instead
    warnings: list[str] = field(default_factory=list)

    def title_with_unit(self, at: int) -> str:
        return f"{self.titles[at]} ({self.units[at]})" if self.units[at] else self.titles[at]


def read_grid(name: str, data: bytes, encoding: str | None = None) -> Grid:
    if data.startswith(SIGNATURES) or data.startswith(b'{"'):
        data, encoding = _as_text(read_table(Attachment.from_bytes(name, data))), "utf-8"
    with text_of(name, data, encoding or encoding_of(name, data)) as text:
        origin = text.tell()
        layout = find_layout(name, list(islice(text, _HEAD_LINES)))
        check_samples(name, data.count(b"\n") * len(layout.titles))
        grid = Grid(layout.titles, layout.units, layout.preamble)
        text.seek(origin)
        if not _read_plain(grid, text, layout):
            text.seek(origin)
            _read_cells(name, grid, islice(text, layout.start, None), layout)
    _set_axes_apart(grid)
    return grid


def _as_text(table: Table) -> bytes:
    """Separated by tabs, with each row on the line of its number."""
    rows = dict(table)
    above = table.lines[0] - 1 if rows else 0
    rows[above] = ["" if title in table.unnamed else title for title in table.header]
    lines = (rows.get(line, ()) for line in range(min(above, 1), max(rows) + 1))
    return "\n".join("\t".join(" ".join(c.split()) for c in cells) for cells in lines).encode()


def _read_plain(grid: Grid, text: TextIO, layout: GridLayout) -> bool:
    """The quick way, for a file of nothing but numbers as programs write them."""
    if not all(layout.numeric) or layout.decimal != ".":
        return False
    separator = None if layout.separator == SPACES else layout.separator
    try:
        values = np.loadtxt(text, float, None, separator, skiprows=layout.start, ndmin=2)
    except ValueError:
        return False
    grid.columns = dict(enumerate(values.T))
    return len(grid.columns) == len(layout.titles)


def _read_cells(name: str, grid: Grid, lines: Iterable[str], layout: GridLayout) -> None:
    if layout.separator == SPACES:
        lines = (" ".join(line.split()) for line in lines)
    width = len(layout.titles)
    rows = _full_rows(name, split_rows(name, lines, layout.separator, layout.start + 1), grid)
    numbers: dict[int, list[np.ndarray]] = {at: [] for at in range(width) if layout.numeric[at]}
    words: dict[int, list[str]] = {at: [] for at in range(width) if not layout.numeric[at]}
    word_lines: list[int] = []
    while block := list(islice(rows, _BLOCK_CELLS // width)):
        word_lines += [line for line, _ in block] if words else []
        for at, column in enumerate(zip(*(cells for _, cells in block), strict=True)):
            cells = [cell.strip() for cell in column]
            if at in words:
                words[at] += cells
                continue
            values, bad, _ = scan_numbers(cells, layout.decimal)
            if bad and (retried := plain_numbers(JOIN.join(cells).replace(",", "."))) is not None:
                values, bad = retried, []  # the first lines did not show the decimal mark
            if bad := [index for index in bad if not NOT_FINITE.fullmatch(cells[index])]:
                place = _place(name, block[bad[0]][0], grid, at)
                raise InputError(f"{place}: {not_a_number(cells[bad[0]])}")
            numbers[at].append(values)
    grid.columns = {at: np.concatenate(blocks) for at, blocks in numbers.items() if blocks}
    if word_lines:
        _read_words(name, grid, words, word_lines)


def _place(name: str, line: int, grid: Grid, at: int) -> str:
    return f"{name}, row {line}, column {quoted(grid.titles[at]) if grid.titles[at] else at + 1}"


def _full_rows(name: str, rows: Iterator[Row], grid: Grid) -> Iterator[Row]:
    """Only the last row may be short, as when a logger was stopped."""
    width = len(grid.titles)
    odd: Row | None = None
    for line, cells in rows:
        if JOIN in "".join(cells):
            raise InputError(
                f"{name}, row {line} holds binary data. Delete it, or save the file again."
            )
        if not any(map(str.strip, cells)) or cells[0].startswith("# ") or cells == grid.titles:
            continue
        if odd or any(map(str.strip, cells[width:])):
            line, cells = odd or (line, cells)
            raise InputError(
                f"{name}, row {line} has {len(cells)} cells where other rows have {width}. "
                "Mend or delete the row."
            )
        if len(cells) < width:
            odd = line, cells
        else:
            yield line, cells[:width]
    if odd:
        grid.warnings.append(f"{name} is cut off in row {odd[0]}; it was read as far as it goes.")


def _read_words(name: str, grid: Grid, words: dict[int, list[str]], lines: list[int]) -> None:
    """Dates and clock times become the time axis, on and off 1 and 0; other text is left out."""
    dates = clock = None
    for at, cells in words.items():
        first = next((cell for cell in cells if cell not in NO_NUMBER), "")
        try:
            if clock is None and CLOCK.fullmatch(first):
                clock = np.array([_clock_seconds(cell, index) for index, cell in enumerate(cells)])
            elif dates is None and looks_like_date(first):
                dates = _date_seconds(name, cells, grid.warnings)
            elif first.lower() in SWITCH_STATES and all(
                c in NO_NUMBER or c.lower() in SWITCH_STATES for c in cells
            ):
                states = np.array([SWITCH_STATES.get(cell.lower(), np.nan) for cell in cells])
                grid.columns = dict(sorted({**grid.columns, at: states}.items()))
            elif number_and_unit(first) and not first.isalnum():
                raise not_a_number(first, cells.index(first))
            else:
                title = quoted(grid.titles[at]) if grid.titles[at] else at + 1
                grid.warnings.append(f"{name}: column {title} holds text and was left out.")
        except CellError as error:
            raise InputError(f"{_place(name, lines[error.index], grid, at)}: {error}") from None
    if clock is None:
        grid.times = dates
    elif dates is None:  # a clock that jumps back has passed midnight
        grid.times = clock + _DAY * np.cumsum(np.diff(clock, prepend=clock[0]) < -_DAY / 2)
    else:
        grid.times = dates // _DAY * _DAY + clock


def _clock_seconds(cell: str, index: int) -> float:
    if cell in NO_NUMBER:
        return np.nan
    if not (parts := CLOCK.fullmatch(cell)):
        raise CellError(f"{quoted(cell)} is not a time. Write it as 14:05:30.", index)
    return 3600 * float(parts[1]) + 60 * int(parts[2]) + float((parts[3] or "0").replace(",", "."))


def _date_seconds(name: str, cells: list[str], warnings: list[str]) -> np.ndarray:
    def seconds(order: str | None) -> np.ndarray:
        moments = parse_dates(cells, order)
        return np.array([(m - EPOCH).total_seconds() if m else np.nan for m in moments])

    try:
        return seconds(None)
    except AmbiguousDateError:
        # Read the wrong way round, a log leaps a month at each midnight.
        readings = {"day": seconds("dmy"), "month": seconds("mdy")}
        first = min(readings, key=lambda key: np.nanmax(readings[key]) - np.nanmin(readings[key]))
        warnings.append(
            f"{name}: its dates do not show whether day or month comes first; they were read "
            f"{first} first. Write them as year-month-day to be sure."
        )
        return readings[first]


def _set_axes_apart(grid: Grid) -> None:
    for at, values in list(grid.columns.items()):
        title = grid.titles[at]
        if not title and 0 < at == len(grid.titles) - 1 and np.isnan(values).all():
            del grid.columns[at]  # each row ends with a separator
    for at, values in list(grid.columns.items()):
        title = grid.titles[at]
        if len(grid.columns) < 2 and grid.times is None:
            break
        unit = seconds_per_unit(grid.title_with_unit(at), values)
        if not at and not title and rises_evenly(values):
            unit, grid.untitled_axis = 1.0, values
        if is_counter(title, values) and (title or not at):
            del grid.columns[at]
        elif unit:
            del grid.columns[at]
            if grid.times is None:
                days = unit == _DAY  # only spreadsheets count in days
                grid.times = ((values - _DAYS_TO_1970) * unit).round(3) if days else values * unit
