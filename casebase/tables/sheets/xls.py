"""The look of the sheets in an xls file."""

import io
from collections.abc import Collection

import xlrd

from casebase.tables.sheets.formats import matters
from casebase.tables.sheets.look import Look


def xls_looks(data: bytes, titles: Collection[str]) -> dict[str, Look]:
    with xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    ) as book:
        codes = (book.format_map[each.format_key].format_str or "" for each in book.xf_list)
        formats = {style: code for style, code in enumerate(codes) if matters(code)}
        return {title: _look(book.sheet_by_name(title), formats) for title in titles}


def _look(sheet: xlrd.sheet.Sheet, formats: dict[int, str]) -> Look:
    look = Look(
        hidden_rows=sorted(at for at, row in sheet.rowinfo_map.items() if row.hidden),
        hidden_columns=[range(at, at + 1) for at, its in sheet.colinfo_map.items() if its.hidden],
    )
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in formats:
                look.formats[row, column] = formats[cell.xf_index]
            elif cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:  # as scripts leave a formula
                look.maybe_unsaved.append((row, column))
    return look
