"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from casebase.errors import InputError
from casebase.limits import MAX_CELL_CHARACTERS
from casebase.model import spelling_key
from casebase.tables.layout import SAMPLE_ROWS, filled, header_position, table_from_rows
from casebase.tables.table import Row, Table, TableOptions

SEPARATORS = "\t;|,"  # the later, the likelier to stand inside a cell
NO_SEPARATOR = "\x1f"  # for a single column

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


def read_delimited(
    name: str, lines: Iterator[str], options: TableOptions, expected: Collection[str]
) -> Table:
    head = list(islice(lines, 2 * SAMPLE_ROWS))
    if head and (declared := re.fullmatch(r'"?sep=([\t;|,])"?\s*', head[0])):
        separator, head[0] = declared[1], "\n"
    elif spelling_key("".join(head).strip().partition("\n")[0].strip('"')) in expected:
        separator = NO_SEPARATOR
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(head, candidate))
        separator = separator if _fit(head, separator)[0] else ","
    return table_from_rows(
        name, split_rows(name, chain(head, lines), separator), options, separator
    )


def split_rows(name: str, lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        if "limit" in str(error):
            problem = f"a cell has over {MAX_CELL_CHARACTERS:,} characters. Shorten it"
        else:
            problem = "a quoted cell does not end where it should. Double any quote inside it"
        raise InputError(f"{name}, row {line}: {problem}, or close its quotes.") from None


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """How well a separator splits the first lines into a header and rows of its width."""
    try:
        rows = list(filter(filled, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return 0, 0
    start = header_position(rows) if rows else 0
    if not rows or len(header := rows[start]) < 2:
        return 0, 0
    # Numbers in the header show that the real one was taken for a title.
    names = sum(not re.match(r"\s*[-+]?\d", cell) for cell in header) / len(header)
    rows_split = sum(1 if len(cells) == len(header) else 0.9 * (len(cells) > 1) for cells in rows)
    return rows_split + names, -start
