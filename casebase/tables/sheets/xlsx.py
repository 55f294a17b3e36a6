"""The look of the sheets in an xlsx file.

The library that reads their values drops it, and openpyxl shows hidden rows only once
it holds every cell as an object, and formulas or their values, but never both.
"""

import io
import posixpath
import re
from collections.abc import Collection, Iterator
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from casebase.tables.sheets.formats import matters
from casebase.tables.sheets.look import Look, Place, column_number

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_TRUE = ("1", "true")
_FORMULA = re.compile(rb"[<:]f[ >/]")


def xlsx_looks(archive: ZipFile, titles: Collection[str]) -> dict[str, Look]:
    book = fromstring(archive.read("xl/workbook.xml"))
    links = list(fromstring(archive.read("xl/_rels/workbook.xml.rels")))
    parts = {each.get("Id"): posixpath.join("/xl", each.attrib["Target"])[1:] for each in links}
    styles = [parts[each.get("Id")] for each in links if each.attrib["Type"].endswith("/styles")]
    formats = _formats(fromstring(archive.read(styles[0]))) if styles else {}
    # A program that cannot calculate asks the spreadsheet to, and writes 0 meanwhile.
    is_stale = any(each.get("fullCalcOnLoad") in _TRUE for each in book.iterfind("{*}calcPr"))
    return {
        sheet.attrib["name"]: _look(archive.read(parts[link]), formats, is_stale)
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and sheet.get("name") in titles
    }


def _formats(styles: Element) -> dict[str, str]:
    """Those that matter, by the number of a cell's style."""
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in own}
    used = (codes.get(xf.get("numFmtId", ""), "") for xf in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): code for number, code in enumerate(used) if matters(code)}


def _look(xml: bytes, formats: dict[str, str], is_stale: bool) -> Look:
    look = Look()
    if not (formats or b"hidden=" in xml or _FORMULA.search(xml)):
        return look
    for row, cells in _rows(xml, look):
        for at, cell in enumerate(cells):
            if format := formats.get(cell.get("s", "0")):
                look.formats[_place(row, cells, at)] = format
            if len(cell) and cell[0].tag.rpartition("}")[2] == "f":
                saved = cell[1].text or "" if len(cell) > 1 else None
                is_empty = saved is None or not (saved or cell.get("t") in ("str", "inlineStr"))
                if is_empty or (is_stale and saved == "0"):
                    look.unsaved.append(_place(row, cells, at))
    return look


def _rows(xml: bytes, look: Look) -> Iterator[tuple[int, Element]]:
    """Notes in the `look` what is hidden."""
    row = -1
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            row = int(element.get("r", row + 2)) - 1
            look.hidden_rows += [row] * (element.get("hidden") in _TRUE)
            yield row, element
            element.clear()
        elif element.tag.endswith("}col") and element.get("hidden") in _TRUE:
            first, last = (int(element.attrib[end]) for end in ("min", "max"))
            look.hidden_columns.append(range(first - 1, last))


def _place(row: int, cells: Element, at: int) -> Place:
    """A cell without an address follows the one before it."""
    named = next((each for each in range(at, -1, -1) if cells[each].get("r")), None)
    if named is None:
        return row, at
    return row, column_number(cells[named].attrib["r"].rstrip("0123456789")) + at - named
