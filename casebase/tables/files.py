"""Reading a table of any format, and writing one that is safe in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from casebase.cells.text import cell_text
from casebase.decoding import text_of
from casebase.foreign import TABLE, check_not_foreign
from casebase.limits import MAX_TABLE_BYTES, check_size
from casebase.model import Attachment, spelling_key
from casebase.tables.delimited import read_delimited
from casebase.tables.json_lines import read_json_lines
from casebase.tables.table import Table, TableOptions
from casebase.tables.workbook import SIGNATURES, read_workbook

TEXT_MARK = "'"
_NEEDS_MARK = ("=", "+", "-", "@", "\t", "\r", "\n", TEXT_MARK)


class Verbatim(str):
    """Text that is written with the text mark, whatever it begins with."""


def read_table(
    attachment: Attachment, options: TableOptions | None = None, expected: Iterable[str] = ()
) -> Table:
    """CSV, TSV, a spreadsheet or JSON Lines, told apart by content.

    `expected` column names help to choose a sheet, and to recognise a table of one column.
    """
    name, data, options = attachment.name, attachment.read(), options or TableOptions()
    check_size(name, len(data), MAX_TABLE_BYTES)
    check_not_foreign(name, data, TABLE)
    keys = set(map(spelling_key, expected))
    if data.startswith(SIGNATURES):
        return read_workbook(name, data, options, keys)
    with text_of(name, data, options.encoding) as text:
        start = text.tell()
        opening = "".join(text.read(1000).split())
        text.seek(start)
        if opening.startswith(('{"', "{}", '[{"')):
            table = read_json_lines(name, text, options)
        else:
            table = read_delimited(name, text, options, keys)
    if not options.encoding and not text.encoding.startswith(("utf", "ascii")):
        table.notes.append(f"Read as {text.encoding} text. If letters look wrong, give --encoding.")
    return table


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front; numbers do not.

    Text is always quoted, so that it stays in one cell whichever separator a spreadsheet expects.
    """
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_as_cell, header))
        writer.writerows(map(_as_cell, row) for row in rows)


def _as_cell(value: object) -> object:
    if isinstance(value, int | float) and not isinstance(value, bool) and value == value:
        return value if isinstance(value, int) else float(value)
    text = cell_text(value)
    marked = isinstance(value, Verbatim) or text.lstrip(" ").startswith(_NEEDS_MARK)
    return TEXT_MARK + text if marked else text
