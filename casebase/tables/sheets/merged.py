"""Merged cells: a value for several rows, a heading among them, or a header of several rows."""

from collections.abc import Collection
from itertools import islice

from casebase.cells.numbers import to_number
from casebase.model import spelling_key
from casebase.tables.inspections import rows_named
from casebase.tables.layout import SAMPLE_ROWS
from casebase.tables.sheets.look import Span, cells_named
from casebase.tables.sniffing import filled, header_position

Rows = list[list[str]]


def unmerge(rows: Rows, merged: list[Span], expected: Collection[str]) -> list[str]:
    """Changes the rows to those of a plain table, and says what that took."""
    width = len(rows[0])
    spans = [
        ((top, left), (min(bottom, len(rows) - 1), min(right, width - 1)))
        for (top, left), (bottom, right) in sorted(merged)
        if top < len(rows) and left < width and rows[top][left].strip()
    ]
    if not spans:
        return []
    for (top, left), (bottom, right) in spans:  # some programs leave the covered values in
        value = rows[top][left]
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [""] * (right + 1 - left)
        rows[top][left] = value
    header, joined = _header_row(rows), list[int]()
    for line in sorted({top for (top, _), _ in spans}):
        if line > header:
            break
        names = filled(rows[line])
        if _join_to_next(rows, line, spans, expected):
            header, joined = max(line + 1, _header_row(rows)), [*joined, line + 1, line + 2]
        elif names[1:] and any(spelling_key(name) in expected for name in names):
            _number_covered(rows, line, spans)
            header = _header_row(rows)
    notes = [f"The header is made of {rows_named(sorted(set(joined)))}."] if joined else []
    return notes + _fill_body(rows, header, [span for span in spans if span[0][0] > header])


def _header_row(rows: Rows) -> int:
    lines = list(islice((at for at, row in enumerate(rows) if filled(row)), SAMPLE_ROWS))
    return lines[header_position([rows[at] for at in lines])]


def _join_to_next(rows: Rows, line: int, spans: list[Span], expected: Collection[str]) -> bool:
    """If this row names groups of the columns that the next one names: "Oil" above "in", "out"."""
    upper, lower = rows[line], rows[line + 1] if rows[line + 1 : line + 2] else []
    group_of = {
        at: upper[left]
        for (top, left), (bottom, right) in spans
        if top == bottom == line and len(filled(lower[left : right + 1])) > 1
        for at in range(left, right + 1)
    }
    if not group_of or len(filled(upper)) < 2:  # a single cell is a title
        return False
    single = [at for at, cell in enumerate(upper) if cell.strip() and at not in group_of]
    names = filled(lower)
    has_gaps = any(not lower[at].strip() for at in single)
    is_record = any(spelling_key(upper[at]) in expected and lower[at].strip() for at in single)
    if is_record or (not has_gaps and (single or any(to_number(n) is not None for n in names))):
        return False
    # Above a row that is a header by itself, they may as well be titles.
    are_needed = has_gaps or len(set(names)) < len(names)
    for at, name in enumerate(lower):
        if at not in group_of:
            lower[at] = f"{upper[at]} {name}".strip()
        elif are_needed and name.strip() and spelling_key(name) not in expected:
            lower[at] = f"{group_of[at]} {name}"
    rows[line] = [""] * len(upper)
    return True


def _number_covered(rows: Rows, line: int, spans: list[Span]) -> None:
    """A title above several filled columns names them all: "oil", "oil 2"."""
    for (top, left), (_, right) in spans:
        for at in range(left + 1, right + 1) if top == line else ():
            if any(row[at] for row in rows[line + 1 :]):
                rows[line][at] = f"{rows[line][left]} {at - left + 1}"


def _fill_body(rows: Rows, header: int, spans: list[Span]) -> list[str]:
    named = [at for at, title in enumerate(rows[header]) if title.strip()]
    repeated, across, headings = [], [], []
    for (top, left), (bottom, right) in spans:
        covered = sum(left <= at <= right for at in named)
        if covered == len(named) > 1:
            rows[top][left] = ""
            headings.append(top + 1)
            continue
        # A row with nothing of its own only makes the one above it taller.
        below = [row for row in rows[top + 1 : bottom + 1] if filled(row)]
        for row in below:
            row[left] = rows[top][left]
        repeated += [(top, left)] * bool(below)
        across += [(top, left)] * (covered > 1)
    notes = (
        (repeated, f"A merged value counts for each of its rows: {cells_named(repeated)}."),
        (across, f"A value merged across columns counts for the first: {cells_named(across)}."),
        (headings, f"What is merged across the whole table was skipped: {rows_named(headings)}."),
    )
    return [note for found, note in notes if found]
