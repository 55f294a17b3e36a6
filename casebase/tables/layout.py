"""Finding the table among titles, empty rows, repeated headers and totals."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from casebase.cells.numbers import to_number
from casebase.errors import InputError
from casebase.tables.sniffing import filled, header_position
from casebase.tables.table import Row, Table, TableOptions

SAMPLE_ROWS = 60
_TOTALS = {"total", "totals", "grand total", "sum"}


def table_from_rows(
    name: str, rows: Iterable[Row], options: TableOptions, separator: str | None = None
) -> Table:
    rows = (row for row in rows if any(map(str.strip, row[1])))
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{name} is empty. It needs a header, and a row below it.")
    start = header_position([cells for _, cells in sample])
    (line, header), sample = sample[start], sample[start + 1 :]
    notes = [f"Row {line} is the header; what stands above it was skipped."] if start else []
    # Some programs end every row but the header with a separator.
    spare = len(sample) > 1 and all(cells[len(header) :] == [""] for _, cells in sample)
    body = _without_totals(chain(sample, rows), notes)
    table = Table(name, header, _aligned(name, header, body, spare, notes), options, separator)
    table.notes += notes
    return table


def _without_totals(rows: Iterator[Row], notes: list[str]) -> Iterator[Row]:
    if (last := next(rows, None)) is None:
        return
    for row in rows:
        yield last
        last = row
    label, *rest = filled(last[1])
    if label.casefold().rstrip(":") in _TOTALS and all(to_number(c) is not None for c in rest):
        notes.append(f"Row {last[0]} holds totals and was skipped.")
    else:
        yield last


def _aligned(
    name: str, header: list[str], rows: Iterator[Row], spare: bool, notes: list[str]
) -> Iterator[Row]:
    """Rows as wide as the header. One whose cells may have shifted is refused."""
    width = len(header)
    first_short: Row | None = None
    writes_empty_ends = False
    for line, cells in rows:
        if spare and not cells[-1]:
            cells.pop()
        if len(cells) > width:
            raise InputError(
                f"{name}, row {line} has {len(cells)} cells, but the header has {width}. If a cell "
                "holds the separator, put that cell in double quotes."
            )
        if len(cells) < width:
            first_short = first_short or (line, cells)
            if len(cells) == 1 and width > 2:
                raise _too_few(name, (line, cells), width)
            yield line, cells + [""] * (width - len(cells))
        elif cells != header:
            writes_empty_ends = writes_empty_ends or bool(header[-1] and not cells[-1])
            yield line, cells
    if first_short and writes_empty_ends:
        raise _too_few(name, first_short, width)
    if first_short:
        notes.append(f"Short rows, first row {first_short[0]}, were read as ending in empty cells.")


def _too_few(name: str, row: Row, width: int) -> InputError:
    return InputError(
        f"{name}, row {row[0]} has only {len(row[1])} of the header's {width} cells. Complete or "
        "delete the row; if a cell holds a line break, put that cell in double quotes."
    )
