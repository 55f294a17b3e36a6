"""Where the numbers of a text file begin, what separates them and what they are called."""

import re
from dataclasses import dataclass

import numpy as np

from casebase.cells.dates import looks_like_date
from casebase.cells.numbers import JOIN, NO_NUMBER, decimal_for, decimal_marks
from casebase.cells.text import tidy
from casebase.errors import InputError
from casebase.limits import check_columns
from casebase.read.axes import time_unit
from casebase.tables.sniffing import (
    NO_SEPARATOR,
    SEPARATORS,
    SPACES,
    filled,
    find_separator,
    fit_as_numbers,
    is_number,
    split_line,
)

CLOCK = re.compile(r"(\d{1,6}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?")
NOT_FINITE = re.compile(r"[-+]?(inf|infinity|nan)", re.IGNORECASE)
_UNIT = re.compile(
    r"\S+ (?i:rms|pk|peak|0-pk?|pk?-pk?)|dB re.*"
    r"|[(\[].*[)\]]|[^\d\s]{0,7}[23]?|\S+/\S+|(?i:yyyy|dd|hh).*"
)
_SPACED_TITLE = re.compile(r"\S+(?: [(\[][^(\[]*[)\]]| (?i:rms|pk|peak|0-pk?|pk?-pk?)(?!\S))?")
_PROBE_CELLS = 400


@dataclass(frozen=True)
class GridLayout:
    separator: str
    start: int  # lines above the first row of numbers
    titles: list[str]  # empty strings where the file has none
    units: list[str]
    numeric: list[bool]
    decimal: str
    preamble: list[str]
    absent: list[str]  # titles for which the rows have no cell


def find_layout(name: str, head: list[str]) -> GridLayout:
    """The last of the first lines are taken to be data, and show what a row looks like."""
    lines = [(at, line) for at, line in enumerate(head) if line.strip(" \t\n;,")]
    tail = [line for _, line in lines[len(lines) // 2 :] if not line.startswith("#")][-12:]
    present = "".join(mark for mark in SEPARATORS + SPACES if mark in "".join(tail))
    separator = find_separator(tail, fit_as_numbers, present + NO_SEPARATOR)
    if separator == "," and _is_one_column(tail, [line for _, line in lines]):
        separator = NO_SEPARATOR
    if separator is None:
        raise InputError(
            f"{name} holds no columns of numbers. It needs a row for each time step and a column "
            "for each channel or sensor."
        )
    width = sorted(len(split_line(line, separator)) for line in tail)[len(tail) // 2]
    check_columns(name, width)
    rows = [split_line(line, separator) for line in tail[-max(3, _PROBE_CELLS // width) :]]
    columns = [[row[at] for row in rows if at < len(row)] for at in range(width)]
    numeric = [any(map(is_number, cells)) or NO_NUMBER.issuperset(cells) for cells in columns]

    first = _first_data_row([line for _, line in lines], separator, numeric)
    if not first and _numbers_its_columns([split_line(line, separator) for _, line in lines[:2]]):
        first = 1
    above = [line for _, line in lines[:first]]
    joined = JOIN.join(cell for cells in columns for cell in cells if "," in cell or "." in cell)
    comma = "," in joined and "." not in decimal_marks(joined) and decimal_for(",", joined) != "."
    comma = comma and any("," in cell and is_number(cell) for cell in joined.split(JOIN))
    names = split_line(above[-1], find_separator(above[-1:]) or separator) if above else [""]
    # A spreadsheet fills every row up to the widest line above the header.
    while width > 1 and filled(names) and not filled(names[width - 1 :] + columns[width - 1]):
        width -= 1
    absent = filled(names[width:]) if time_unit(names[0], np.arange(2)) is not None else []
    if absent := [] if any(map(is_number, absent)) else absent:
        above[-1] = separator.join(names[:width])
    return GridLayout(
        separator,
        lines[first][0],
        *_titles_and_units(above, separator, width),
        numeric[:width],
        "," if comma and (separator != "," or "," in decimal_marks(joined)) else ".",
        above,
        absent,
    )


def _first_data_row(lines: list[str], separator: str, numeric: list[bool]) -> int:
    def tally(at: int) -> tuple[int, int, bool]:
        """Numbers, words in place of numbers, and whether the other cells are times."""
        cells = split_line(lines[at], separator)
        if len(cells) < len(numeric) or (lines[at].startswith("#") and not _is_gap(cells[0])):
            return 0, 0, False
        present = [(c, wanted) for c, wanted in zip(cells, numeric, strict=False) if not _is_gap(c)]
        numbers = [is_number(cell) for cell, wanted in present if wanted]
        timed = [
            bool(CLOCK.fullmatch(c) or looks_like_date(c)) for c, wanted in present if not wanted
        ]
        return sum(numbers), numbers.count(False), any(timed) or not timed

    def begins_as_data(at: int) -> bool:
        return bool(re.match(r"\s*\"?[-+(]?\.?\d", lines[at]))

    def is_data(at: int) -> bool:
        """Above the header, a setting with a value for each channel is mostly numbers too."""
        numbers, words, _ = tally(at)
        below = (tally(each)[:2] for each in range(at, min(at + 30, len(lines))))
        return numbers > words and not (words and (0, sum(numeric)) in below)

    first = next(filter(is_data, range(len(lines))), len(lines) - 1)
    # Rows of gaps, and rows with a bad cell right below the header, are data too.
    while first:
        numbers, words, timed = tally(first - 1)
        top = first - 1
        while top and begins_as_data(top) and begins_as_data(top - 1):
            top -= 1
        below_header = top and tally(top - 1)[:2] == (0, sum(numeric))
        if not timed or (words and not (below_header and (numbers or begins_as_data(first - 1)))):
            break
        first -= 1
    return first


def _is_gap(cell: str) -> bool:
    return cell in NO_NUMBER or bool(NOT_FINITE.fullmatch(cell))


def _is_one_column(tail: list[str], lines: list[str]) -> bool:
    """One column with a decimal comma, or two of whole numbers: a header or a zero tells."""
    if not all(re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?", line.strip()) for line in tail):
        return False
    header = [line for line in lines if re.search(r"[^\W\deE]", line)][-1:]
    return "," not in header[0] if header else bool(re.search(r"-0,|,0\d", "".join(lines)))


def _numbers_its_columns(rows: list[list[str]]) -> bool:
    """Whether the first row is the header 0, 1, 2 that a data frame without names is given."""
    names = rows[0][1:] if rows[0][0] == "" else rows[0]
    counts = names == [str(at) for at in range(len(names))]
    return counts and len(rows) > 1 and not all(cell.lstrip("-").isdigit() for cell in rows[1])


def _titles_and_units(above: list[str], separator: str, width: int) -> tuple[list[str], list[str]]:
    rows = [split_line(line.lstrip("#%"), separator) for line in above[-2:]]
    if separator == SPACES:  # keep "time (s)" in one piece
        rows = [_SPACED_TITLE.findall(" ".join(row)) for row in rows]
    rows = [row + [""] * (width - len(row)) if len(row) == width - 1 > 0 else row for row in rows]
    rows = [row[:width] if not any(row[width:]) else row for row in rows]
    titles = units = [""] * width
    if rows and len(rows[-1]) == width:
        titles = rows[-1]
        if len(rows) == 2 and len(rows[0]) == width and all(rows[0]) and _are_units(titles):
            titles, units = (
                rows[0],
                [re.sub(r"(?i)^units?:?$", "", u.strip("()[]")) for u in titles],
            )
    return [" ".join(tidy(title).split()) for title in titles], units


def _are_units(cells: list[str]) -> bool:
    familiar = re.compile(
        r"[(\[].*|-?|[mµμun]?s(ec)?|min|[Ss]amples?|g|m?V|A|Pa|bar|°C|%|rpm|k?Hz|CPM|cpm|[Oo]rders?|Volt|Second|mm|m?m/s.*"
    )
    return all(map(_UNIT.fullmatch, cells)) and any(map(familiar.fullmatch, cells))
