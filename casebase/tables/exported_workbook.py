"""An export as a workbook. Text stays text, so that a spreadsheet changes nothing."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from casebase.cells.text import cell_text
from casebase.errors import InputError

LONGEST_CELL = 16_000  # characters; Excel takes 32,767, and counts some as two
MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
CONTINUED = "case_continued"  # the title of a column that holds the rest of the one before


def write_workbook(
    path: Path, header: Sequence[str], longest: Sequence[int], rows: Iterable[Sequence[object]]
) -> None:
    """`longest` is the length of each column's longest cell."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    spans = [max(1, -(-length // LONGEST_CELL)) for length in longest]
    starts = [sum(spans[:at]) for at in range(len(spans))]
    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet("cases")
            text, number, bold = (
                book.add_format(each) for each in ({"num_format": "@"}, {}, {"bold": True})
            )
            sheet.freeze_panes(1, 0)
            for title, start, span, length in zip(header, starts, spans, longest, strict=True):
                sheet.set_column(
                    start, start + span - 1, min(max(len(title), length) + 2, 40), text
                )
                for at in range(span):
                    sheet.write_string(0, start + at, CONTINUED if at else title, bold)
            for line, row in enumerate(rows, 1):
                if line >= MOST_ROWS or sum(spans) > MOST_COLUMNS:
                    raise InputError("These cases are more than a sheet holds. Export them as CSV.")
                for start, value in zip(starts, row, strict=True):
                    if _is_exact_number(value):
                        sheet.write_number(line, start, value, number)
                        continue
                    cell = cell_text(value)
                    for at, first in enumerate(range(0, len(cell), LONGEST_CELL)):
                        sheet.write_string(line, start + at, cell[first:][:LONGEST_CELL], text)
    except FileCreateError as error:
        raise error.args[0] from None


def rejoined(rows: list[list[Any]]) -> list[list[Any]]:
    """With each long cell in one piece again."""
    for at in reversed([at for at, title in enumerate(rows[0]) if title == CONTINUED and at]):
        for line, row in enumerate(rows):
            if (rest := row.pop(at)) and line:
                row[at - 1] = f"{row[at - 1]}{rest}"
    return rows


def _is_exact_number(value: object) -> bool:
    """A spreadsheet keeps 15 digits."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return is_number and float(f"{value:.15g}") == value
