"""Columns of numbers in a text file or spreadsheet, for recordings and series alike."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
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
from casebase.cells.spreadsheet_errors import ERRORS, errors_note
from casebase.cells.text import CellError, listed, quoted
from casebase.counting import counted
from casebase.decoding import text_of
from casebase.errors import ChoiceError, InputError
from casebase.limits import check_samples
from casebase.model import Attachment
from casebase.read.axes import along_time, rises, time_unit
from casebase.read.frequency_axis import axis_unit
from casebase.read.grid_layout import CLOCK, NOT_FINITE, GridLayout, find_layout
from casebase.read.header import settings_in
from casebase.read.layouts import COLUMNS, line_by_line, with_keys
from casebase.read.settings import stated_length, with_settings
from casebase.read.signal import Signal, cut_off
from casebase.read.units import unit_in
from casebase.tables.delimited import split_rows
from casebase.tables.files import read_table
from casebase.tables.furniture import furniture
from casebase.tables.sniffing import SPACES, is_number
from casebase.tables.table import Row, TableOptions
from casebase.tables.workbook import SIGNATURES, read_sheets

_HEAD_LINES = 300
_BLOCK_CELLS = 200_000
_DAY = 86400
_NOTES_ROWS = 20
_FAILED = ERRORS - {"#N/A"}  # which is how a chart is told of a gap
_IN_NUMBERS = {bytes([each]) for each in b"0123456789.eE+-,;\t"}


@dataclass
class Grid:
    """The columns of numbers, by their position in the file."""

    titles: list[str]
    columns: dict[int, np.ndarray] = field(default_factory=dict)
    times: np.ndarray | None = None  # from dates and clock times, in seconds since 1970
    warnings: list[str] = field(default_factory=list)
    between: list[str] = field(default_factory=list)  # remarks and headers among the rows
    blanks: list[int] = field(default_factory=list)  # how many empty rows stand above each row
    bad_cells: dict[int, str] = field(default_factory=dict)  # the first of a column, as an error
    texts: list[Signal] = field(default_factory=list)  # the columns that were left out


def read_columns(
    name: str, data: bytes, sheet: str | None = None, encoding: str | None = None
) -> list[Signal]:
    """Named by their titles, or else by their positions after the time columns are taken out."""
    if data.startswith(SIGNATURES):
        return _read_sheet(name, data, sheet)
    if data.startswith(b'{"'):
        table = read_table(Attachment.from_bytes(name, data))
        rows = dict(iter(table))  # which lacks those of nothing but null
        lines = range(1, max(rows, default=0) + 1)
        data, encoding = _as_text([table.header, *(rows.get(at, []) for at in lines)]), "utf-8"
    return _read_text(name, data, encoding)


def _read_sheet(name: str, data: bytes, wanted: str | None) -> list[Signal]:
    """Unless one is named, the sheet with the numbers, and not one with a few rows of notes."""
    sheets = read_sheets(name, data, TableOptions(sheet=wanted))
    numbers = {
        title: sum(any(map(is_number, row)) for row in sheet.rows[:_HEAD_LINES])
        for title, sheet in sheets.items()
    }
    most = max(numbers.values())
    title, *others = [each for each, rows in numbers.items() if rows >= min(most, _NOTES_ROWS)]
    if others:
        message = f"{name} has the sheets {listed([title, *others])}. Choose one with --sheet."
        raise ChoiceError(message, "sheet", [title, *others])
    notes = [f"{name}: {note}" for note in sheets[title].notes]
    if len(sheets) > 1:
        notes.append(f"{name}: only the sheet {quoted(title)} was read; --sheet names another.")
    return _read_text(name, _as_text(sheets[title].rows), "utf-8", notes)


def _as_text(rows: Iterable[Sequence[str]]) -> bytes:
    return "".join("\t".join(" ".join(c.split()) for c in row) + "\n" for row in rows).encode()


def _read_text(
    name: str, data: bytes, encoding: str | None, notes: Iterable[str] = ()
) -> list[Signal]:
    warnings = [*notes]
    if _ends_in_half_a_number(data):
        data = data[: data.rindex(b"\n")]
        warnings += cut_off(name)
    with text_of(name, data, encoding) as text:
        origin = text.tell()
        layout = find_layout(name, list(islice(text, _HEAD_LINES)))
        check_samples(name, data.count(b"\n") * len(layout.titles))
        grid = Grid(layout.titles, warnings=warnings)
        text.seek(origin)
        if not _read_plain(grid, text, layout, max(map(data.rstrip().count, b"\r\n")) + 1):
            text.seek(origin)
            _read_cells(name, grid, islice(text, layout.start, None), layout)
    if layout.absent:
        empty = f"{listed(layout.absent)} {'are' if layout.absent[1:] else 'is'} empty"
        if len(layout.titles) == 1:
            raise InputError(f"{name} holds nothing but times: {empty}. Export it again.")
        warnings.append(f"{name}: {empty}, and went unused.")
    return _signals(name, grid, layout)


def _ends_in_half_a_number(data: bytes) -> bool:
    """Where all rows end in the same number of digits, 1.2 may be what is left of 1.25e-06."""
    *rows, last = data[-8192:].split(b"\n")[-30:]
    ends = [re.search(rb"\.[\deE+-]*$|$", row.rstrip()) for row in (*rows[1:], last)]
    *widths, own = [len(end[0]) for end in ends if end]
    return len(widths) > 20 and min(widths) == max(widths) > own and last[-1:] in _IN_NUMBERS


def _signals(name: str, grid: Grid, layout: GridLayout) -> list[Signal]:
    lines, notes = layout.preamble, tuple(layout.preamble[: -1 if any(grid.titles) else None])
    columns = [] if grid.times is None else [Signal("", grid.times, label="date (s)")]
    for at, values in grid.columns.items():
        title, unit = grid.titles[at], layout.units[at]
        # Each row may end with a separator.
        if title or not 0 < at == len(grid.titles) - 1 or not np.isnan(values).all():
            label = f"{title} ({unit})" if unit else title
            bad, own = grid.bad_cells.get(at), unit_in(label)
            columns.append(Signal(title, values, unit=own, label=label, notes=notes, bad_cell=bad))
    columns = [each for each in along_time(columns) if each.samples is not grid.times]
    untimed = columns and columns[0].times is None
    if untimed and any(grid.blanks) and not rises(columns[0].samples):
        columns = _with_gaps(name, grid, columns)
    if untimed and grid.between:
        lines = lines + grid.between
        grid.warnings.append(
            f"{name}: the rows before and after {quoted(grid.between[0])} were joined. If they "
            "are separate captures, give each a file."
        )
    signals = [
        replace(each, name=each.name or str(number), warnings=tuple(grid.warnings))
        for number, each in enumerate(columns)
    ]
    settings = list(settings_in(lines))
    if whole := line_by_line(signals, stated_length(settings, layout.decimal)):
        signals = [replace(each, group=COLUMNS) for each in signals]
    readings = (with_keys(signals, grid.texts), whole)
    return [s for each in readings for s in with_settings(name, each, settings, layout.decimal)]


def _with_gaps(name: str, grid: Grid, columns: list[Signal]) -> list[Signal]:
    """With no axis to show them, empty rows are the gaps, unless the file is double-spaced."""
    spacing = int(np.quantile(grid.blanks, 0.5, method="higher")) + 1
    lost = np.maximum((np.array(grid.blanks[1:], int) + 1) // spacing - 1, 0)
    if not lost.any():
        return columns
    rows = counted(int(lost.sum()), "empty row was", "empty rows were")
    grid.warnings.append(f"{name} has no time column, so {rows} taken for a gap.")
    places = np.repeat(np.arange(len(lost)) + 1, lost)
    return [replace(each, samples=np.insert(each.samples, places, np.nan)) for each in columns]


def _read_plain(grid: Grid, text: TextIO, layout: GridLayout, lines: int) -> bool:
    """The quick way, for a file of nothing but numbers as programs write them."""
    if not all(layout.numeric) or layout.decimal != ".":
        return False
    separator = None if layout.separator == SPACES else layout.separator
    try:
        values = np.loadtxt(text, float, None, separator, skiprows=layout.start, ndmin=2)
    except ValueError:
        return False
    grid.columns = dict(enumerate(values.T))
    # It skips empty lines, which may be gaps.
    return values.shape == (lines - layout.start, len(layout.titles))


def _read_cells(name: str, grid: Grid, lines: Iterable[str], layout: GridLayout) -> None:
    if layout.separator == SPACES:
        lines = (" ".join(line.split()) for line in lines)
    width = len(layout.titles)
    rows = _full_rows(name, split_rows(name, lines, layout.separator, layout.start + 1), grid)
    numbers: dict[int, list[np.ndarray]] = {at: [] for at in range(width) if layout.numeric[at]}
    words: dict[int, list[str]] = {at: [] for at in range(width) if not layout.numeric[at]}
    word_lines: list[int] = []
    errors: list[tuple[int, str, str]] = []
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
                grid.bad_cells.setdefault(at, f"{place}: {not_a_number(cells[bad[0]])}")
                if axis_unit(title := grid.titles[at]) or time_unit(title, values) is not None:
                    raise InputError(grid.bad_cells[at])
            gaps = (n for n in np.flatnonzero(np.isnan(values)) if cells[n] in _FAILED)
            errors += [(block[n][0], grid.titles[at] or str(at + 1), cells[n]) for n in gaps]
            numbers[at].append(values)
    if errors:
        grid.warnings.append(f"{name}: {errors_note(sorted(errors))}")
    grid.columns = {at: np.concatenate(blocks) for at, blocks in numbers.items() if blocks}
    if word_lines:
        _read_words(name, grid, words, word_lines)


def _place(name: str, line: int, grid: Grid, at: int) -> str:
    return f"{name}, row {line}, column {quoted(grid.titles[at]) if grid.titles[at] else at + 1}"


def _full_rows(name: str, rows: Iterator[Row], grid: Grid) -> Iterator[Row]:
    """Only the last row may be short, as when a logger was stopped."""
    width = len(grid.titles)
    odd: Row | None = None
    skipped: list[str] = []
    blanks = 0
    for line, cells in rows:
        if JOIN in "".join(cells):
            raise InputError(
                f"{name}, row {line} holds binary data. Delete it, or save the file again."
            )
        if not any(map(str.strip, cells)):
            blanks += 1
            continue
        if cells[0].startswith("# ") or cells == grid.titles:
            skipped.append(",".join(cells))
            continue
        if (
            not cells[0][:1].isdigit()
            and not is_number(cells[0])
            and furniture(cells, grid.titles, [])
        ):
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
            grid.between += skipped
            grid.blanks.append(0 if skipped else blanks)
            skipped, blanks = [], 0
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
                label = grid.titles[at]
                grid.texts.append(
                    Signal(label or str(at + 1), np.array(cells, object), label=label)
                )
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
