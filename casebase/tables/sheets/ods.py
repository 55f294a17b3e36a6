"""The look of the sheets in an ods file, which keeps each cell's text as it is shown."""

import re
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from casebase.limits import MAX_SHEET_CELLS
from casebase.tables.sheets.formats import as_shown, matters
from casebase.tables.sheets.look import Look, Place

CONTENT = "content.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def ods_looks(archive: ZipFile) -> dict[str, Look]:
    looks, look, row, column = {}, Look(), 0, 0
    with archive.open(CONTENT) as xml:
        for _, element in iterparse(xml):
            if element.tag == f"{_TABLE}table-column":
                count = _count(element, "columns-repeated")
                look.hidden_columns += [range(column, column + count)] * _is_hidden(element)
                column += count
            elif element.tag == f"{_TABLE}table-row":
                count = _count(element, "rows-repeated")
                if any(map(len, element)) or element.find(f"*[@{_TABLE}formula]") is not None:
                    for each in range(row, row + count):
                        _note_row(look, each, element)
                row += count
                element.clear()
            elif element.tag == f"{_TABLE}table":
                looks[element.get(f"{_TABLE}name", "")] = look
                look, row, column = Look(), 0, 0
    return looks


def _note_row(look: Look, row: int, cells: Element) -> None:
    look.hidden_rows += [row] * _is_hidden(cells)
    column = 0
    for cell in cells:
        count = _count(cell, "columns-repeated")
        if len(cell) or cell.get(f"{_TABLE}formula"):
            if (row + _count(cells, "rows-repeated")) * (column + count) > MAX_SHEET_CELLS:
                raise ValueError("more cells than a sheet may have")
            for each in range(column, column + count):
                _note_cell(look, (row, each), cell)
        column += count


def _note_cell(look: Look, place: Place, cell: Element) -> None:
    rows, columns = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
    if rows * columns > 1:
        look.merged.append((place, (place[0] + rows - 1, place[1] + columns - 1)))
    kind, value = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_OFFICE}value", "")
    if not len(cell):
        look.unsaved += [place] * (not kind)
    elif kind == "percentage":
        look.formats[place] = "0%"
    elif kind == "float" and value.isdigit():
        shown = "".join(cell[-1].itertext())
        format = re.sub(r"\d", "0", re.sub(r"(\D)", r"\\\1", shown))
        # 1 480 and 1480 rpm are amounts.
        is_code = shown != value and (shown[:1] == "0" or shown[:1].isalpha() or "-" in shown)
        if is_code and matters(format) and as_shown(int(value), format) == shown:
            look.formats[place] = format


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"
