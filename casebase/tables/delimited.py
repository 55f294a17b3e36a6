"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from casebase.errors import InputError
from casebase.limits import MAX_CELL_CHARACTERS
from casebase.model import spelling_key
from casebase.tables.layout import SAMPLE_ROWS, table_from_rows
from casebase.tables.sniffing import NO_SEPARATOR, find_separator, fit_as_table
from casebase.tables.table import Row, Table, TableOptions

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
        separator = find_separator(head, fit_as_table) or ","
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
