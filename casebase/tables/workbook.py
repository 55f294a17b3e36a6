"""Spreadsheets: xlsx, and the xls, xlsb and ods that the same library reads."""

import io
import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from casebase.cells.text import listed, quoted
from casebase.decoding import parsing
from casebase.errors import ChoiceError, InputError
from casebase.limits import MAX_SHEET_CELLS, MAX_TABLE_BYTES, check_limit
from casebase.model import spelling_key
from casebase.tables.sheets.look import Look, column_number
from casebase.tables.sheets.ods import CONTENT, ods_looks
from casebase.tables.sheets.sheet import Sheet
from casebase.tables.sheets.xlsx import xlsx_looks
from casebase.tables.table import Table, TableOptions

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(
    name: str, data: bytes, options: TableOptions, expected: Collection[str]
) -> Table:
    sheets = read_sheets(name, data, options, expected)
    fitting = [
        title
        for title, sheet in sheets.items()
        if len(sheets) == 1 or any(spelling_key(each) in expected for each in sheet.table.header)
    ]
    if len(fitting) != 1:
        message = f"{name} has the sheets {listed(list(sheets))}. Choose one with --sheet."
        raise ChoiceError(message, "sheet", list(sheets))
    table = sheets[fitting[0]].checked_table()
    if len(sheets) > 1:
        table.notes.append(f"Only the sheet {quoted(fitting[0])} was read; --sheet names another.")
    return table


def read_sheets(
    name: str, data: bytes, options: TableOptions, expected: Collection[str] = ()
) -> dict[str, Sheet]:
    """By title: the one that the options name, or else all that are visible and not empty."""
    with parsing(name, "a spreadsheet"):
        if data.startswith(b"PK"):
            _check_unpacked_size(name, data)
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        except PasswordError:
            raise InputError(f"{name} has a password. Save a copy without one.") from None
        hidden = [s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible]
        titles = [title for title in book.sheet_names if title not in hidden]
        if options.sheet:
            titles, hidden = _named(name, book.sheet_names, options.sheet), []
        looks = _looks(name, data, titles)
        stored = {title: _values(book, title, looks[title]) for title in titles}
    for look in looks.values() if hidden else ():
        look.notes.append(f"Hidden sheets were left out: {listed(hidden)}; --sheet names one.")
    sheets = {
        title: Sheet(name, rows, looks[title], options, expected)
        for title, rows in stored.items()
        if any(str(cell).strip() for row in rows for cell in row)
    }
    if hidden and not sheets:
        message = f"{name} has only the hidden sheets {listed(hidden)}. Choose one with --sheet."
        raise ChoiceError(message, "sheet", hidden)
    if not sheets:
        raise InputError(f"{name} is empty. It needs a header, and a row below it.")
    return sheets


def _named(name: str, titles: list[str], wanted: str) -> list[str]:
    if found := [title for title in titles if spelling_key(title) == spelling_key(wanted)]:
        return found
    raise InputError(f"{name} has no sheet {quoted(wanted)}. Its sheets: {listed(titles)}.")


def _looks(name: str, data: bytes, titles: list[str]) -> dict[str, Look]:
    """Of an xlsb file, or an odd one, the values are all that can be had. A note says so."""
    found: dict[str, Look] = {}
    with suppress(InputError), parsing(name, "a spreadsheet"):
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                is_ods = CONTENT in archive.namelist()
                found = ods_looks(archive) if is_ods else xlsx_looks(archive, titles)
        else:
            from casebase.tables.sheets.xls import xls_looks

            found = xls_looks(data, titles)
    note = "Its formats could not be read, so a code shown as 0042 may be 42. Save it anew as xlsx."
    return {title: found.get(title) or Look(notes=[note]) for title in titles}


def _values(book: CalamineWorkbook, title: str, look: Look) -> list[list[Any]]:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        look.merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in ods, whose look has them
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    return sheet.to_python(skip_empty_area=False, preserve_errors=True)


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
                width = column_number(corner[1].decode()) + 1
                check_limit(name, width * int(corner[2]), MAX_SHEET_CELLS, "cells", mend)
