"""Spreadsheets: xlsx, and the xls and ods that the same library reads."""

import io
import re
import zipfile
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from casebase.cells.text import cell_text, listed, quoted
from casebase.decoding import parsing
from casebase.errors import ChoiceError, InputError
from casebase.limits import MAX_SHEET_CELLS, MAX_TABLE_BYTES, check_limit
from casebase.model import spelling_key
from casebase.tables.exported_workbook import rejoined
from casebase.tables.layout import table_from_rows
from casebase.tables.table import Table, TableOptions

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(
    name: str, data: bytes, options: TableOptions, expected: Collection[str]
) -> Table:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with parsing(name, "a spreadsheet"):
        if data.startswith(b"PK"):
            _check_unpacked_size(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if options.sheet:
            key = spelling_key(options.sheet)
            titles = [title for title in book.sheet_names if spelling_key(title) == key]
            if not titles:
                raise InputError(
                    f"{name} has no sheet {quoted(options.sheet)}. "
                    f"Its sheets: {listed(book.sheet_names)}."
                )
        else:
            titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for title in titles
        }
    tables = {
        title: _table(name, rows, options)
        for title, rows in sheets.items()
        if any(str(cell).strip() for row in rows for cell in row)
    }
    if not tables:
        raise InputError(f"{name} is empty. It needs a header, and a row below it.")
    fitting = [
        title
        for title, table in tables.items()
        if len(tables) == 1 or any(spelling_key(column) in expected for column in table.header)
    ]
    if len(fitting) != 1:
        message = f"{name} has the sheets {listed(list(tables))}. Choose one with --sheet."
        raise ChoiceError(message, "sheet", list(tables))
    table = tables[fitting[0]]
    if len(tables) > 1:
        table.notes.append(f"Only the sheet {quoted(fitting[0])} was read; --sheet names another.")
    return table


def _table(name: str, rows: list[list[Any]], options: TableOptions) -> Table:
    if "case_uuid" in rows[0]:  # an export, whose numbers are number cells or have a point
        rows, options = rejoined(rows), replace(options, decimal=options.decimal or ".")
    texts = ([cell_text(value, options.decimal) for value in row] for row in rows)
    return table_from_rows(name, enumerate(texts, 1), options)


def _check_unpacked_size(name: str, data: bytes) -> None:
    """The library allocates a sheet's whole rectangle, however few cells are filled."""
    mend = "Delete stray cells far from the table, or save it as CSV."
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(name, size, MAX_TABLE_BYTES, "bytes when unpacked", mend)
        for member in archive.namelist():
            with archive.open(member) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', part.read(4096))
            if corner:
                width = sum((c - 64) * 26**place for place, c in enumerate(reversed(corner[1])))
                check_limit(name, width * int(corner[2]), MAX_SHEET_CELLS, "cells", mend)
