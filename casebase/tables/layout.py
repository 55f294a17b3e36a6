"""Finding the table among titles, empty rows, repeated headers and totals."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from casebase.errors import InputError
from casebase.tables.furniture import HEADER_AGAIN, MAY_BE_FURNITURE, are_units, furniture
from casebase.tables.inspections import rows_named
from casebase.tables.sniffing import filled, header_position
from casebase.tables.table import Row, Table, TableOptions

SAMPLE_ROWS = 60


def table_from_rows(
    name: str, rows: Iterable[Row], options: TableOptions, separator: str | None = None
) -> Table:
    rows = (row for row in rows if any(map(str.strip, row[1])))
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{name} is empty. It needs a header, and a row below it.")
    start = header_position([cells for _, cells in sample])
    above, (line, header), sample = sample[:start], sample[start], sample[start + 1 :]
    notes = [f"Row {line} is the header; what stands above it was skipped."] if start else []
    body = _records(chain(sample, rows), header, [filled(cells) for _, cells in above], notes)
    sample = list(islice(body, SAMPLE_ROWS))
    # Some programs end every row but the header with a separator.
    spare = len(sample) > 1 and all(cells[len(header) :] == [""] for _, cells in sample)
    aligned = _aligned(name, header, chain(sample, body), spare, notes)
    table = Table(name, header, aligned, options, separator)
    table.header_line, table.notes = line, notes + table.notes
    return table


def take_units(table: Table) -> None:
    """Moves a row of units under the header to `table.units`. Other readers want it as a row."""
    (line, cells), *below = list(islice(table, SAMPLE_ROWS)) or [(0, [])]
    if below and are_units(cells, [row for _, row in below]):
        table.drop_first_row()
        units = (cell.strip(" ()[].-–") for cell in cells)
        table.units = dict(zip(table.header, units, strict=True))
        table.notes.append(f"Row {line} holds units, and is no case.")


def units_into_titles(table: Table) -> None:
    """As `take_units`, for readers that look for a column's unit in its title."""
    take_units(table)
    table.header = tuple(
        f"{title} ({unit})" if (unit := table.units.get(title)) and title[-1] not in ")]" else title
        for title in table.header
    )


def _records(
    rows: Iterator[Row], header: list[str], titles: list[list[str]], notes: list[str]
) -> Iterator[Row]:
    """Without what a report repeats on each page, or adds at its end."""
    width = len(header)
    skipped: dict[str, list[int]] = {}
    doubtful: list[tuple[str, Row]] = []  # no records, unless one follows them
    for row in rows:
        line, cells = row
        # Most rows are ruled out here, at little cost.
        is_full = len(cells) == width and cells[0] and 2 * cells.count("") < width
        if is_full and not MAY_BE_FURNITURE.match(cells[0]):
            what = HEADER_AGAIN if cells == header else None
        else:
            what = furniture(cells, header, titles)
        if what is None:
            if doubtful:
                yield from (row for _, row in doubtful)
                doubtful.clear()
            yield row
        elif what == HEADER_AGAIN or (width > 2 and 2 * len(filled(cells)) <= width):
            skipped.setdefault(what, []).append(line)
        else:
            doubtful.append((what, row))
    for what, (line, _) in doubtful:
        skipped.setdefault(what, []).append(line)
    for what, lines in skipped.items():
        verbs = ("hold", "were") if lines[1:] else ("holds", "was")
        where = rows_named(sorted(lines)).capitalize()
        notes.append(f"{where} {verbs[0]} {what} and {verbs[1]} skipped.")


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
        else:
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
