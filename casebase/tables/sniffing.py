"""What separates the cells of a line, and which row is the header.

Tables, recordings, series and streams all ask here.
"""

import csv
import re
from collections.abc import Callable
from typing import Any

from casebase.cells.numbers import NO_NUMBER, to_number

SEPARATORS = "\t;|,"  # the later, the likelier to stand inside a cell
SPACES = " "
NO_SEPARATOR = "\x1f"  # for a single column


def find_separator(
    lines: list[str],
    fit: Callable[[list[str], str], Any] = lambda lines, mark: mark in "".join(lines),
    candidates: str = SEPARATORS,
) -> str | None:
    """The first candidate that fits best, if any fits. By default it only has to occur."""
    fits = {mark: fit(lines, mark) for mark in candidates}
    return max(filter(fits.get, fits), key=fits.__getitem__, default=None)


def fit_as_table(lines: list[str], separator: str) -> tuple[float, int] | None:
    """How well a separator splits the lines into a header and rows of its width."""
    try:
        rows = list(filter(filled, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return None
    if not rows or len(header := rows[start := header_position(rows)]) < 2:
        return None
    # Numbers in the header show that the real one was taken for a title.
    names = sum(not re.match(r"\s*[-+]?\d", cell) for cell in header) / len(header)
    # By lines, since a wrong separator makes several rows of one that has a line break in a cell.
    lines_split = sum(
        (1 + "".join(cells).count("\n")) * (1 if len(cells) == len(header) else 0.9)
        for cells in rows
        if len(cells) > 1
    )
    return lines_split + names, -start


def fit_as_numbers(lines: list[str], separator: str) -> float:
    """The share of numbers among the cells into which a separator splits the last lines."""
    rows = [split_line(line, separator) for line in lines[-3:]]
    cells = [cell for row in rows for cell in row[:50] if cell not in NO_NUMBER]
    if not rows or (separator != NO_SEPARATOR and all(len(row) < 2 for row in rows)):
        return 0
    if not cells:  # nothing but gaps
        return 1
    # A cell that still holds a likelier separator was split at the wrong places.
    if any(mark in cell for cell in cells for mark in "\t;" if mark != separator):
        return 0.01 * any(map(is_number, cells))
    return sum(map(is_number, cells)) / len(cells)


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return to_number(cell) is not None
    return cell not in NO_NUMBER


def split_line(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = " ".join(line.split())
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def filled(cells: list[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]


def header_position(rows: list[list[str]]) -> int:
    """The first row that is not a title or a remark above a fuller row of names."""
    counts = [len(filled(cells)) for cells in rows]
    best = 0
    if 2 * sum(count > 1 for count in counts[-6:]) >= len(counts[-6:]):
        # A title is one cell, on the left; ",name" is a header above row numbers.
        best = next(at for at, row in enumerate(rows) if counts[at] > 1 or row[1:] == filled(row))
    for at in range(best + 1, len(rows) - 1):
        names, below = filled(rows[at]), rows[at + 1 :]
        # One name may be missing from a real header, as above a column of row numbers.
        margin = 1 if len(rows[at]) == len(rows[best]) and rows[best][-1].strip() else 0
        if (
            counts[at] > counts[best] + margin
            and len(set(names)) == len(names)
            and all(to_number(name) is None for name in names)
            and 2 * sum(len(cells) == len(rows[at]) for cells in below) > len(below)
        ):
            best = at
    return best
