"""Numbers with either decimal mark. What can be read in two ways is refused, not guessed."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np
import orjson

from casebase.cells.spreadsheet_errors import ERRORS
from casebase.cells.text import MISSING, CellError, quoted

# Cells are searched many at a time, joined by a character that no cell holds.
JOIN = "\0"
OTHER_MARK = {".": ",", ",": "."}
# "none" can be a category, but never a number.
NO_NUMBER = MISSING | ERRORS | {"none", "None", "NONE", "na", "missing", "unknown", "."}
SWITCH_STATES = dict.fromkeys(("true", "on", "open", "yes"), 1.0)
SWITCH_STATES |= dict.fromkeys(("false", "off", "closed", "no"), 0.0)
_AS_NAN = dict.fromkeys(NO_NUMBER, "nan")
_TYPOGRAPHY = str.maketrans("−–－．０１２３４５６７８９\u00a0\u202f\u2009'’", "---.0123456789     ")
_TWO_WAYS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
EXACT_DIGITS = 15  # a longer whole number is a serial, which a float cannot tell from the next
_LONG = re.compile(rf"[-+]?[0-9](?: ?[0-9]){{{EXACT_DIGITS},}}")


def _in_cells(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\0])(?:{pattern})(?![^\0])")


def _number(mark: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:(?:[{OTHER_MARK[mark]}]\d\d)*[ {OTHER_MARK[mark]}]\d{{3}})+"
    return re.compile(rf"[-+]?(?:(?:\d+|{groups})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_NUMBER = {mark: _number(mark) for mark in ".,"}
_AMBIGUOUS = _in_cells(_TWO_WAYS)
_AS_DECIMAL = {
    mark: _in_cells(rf"(?!{_TWO_WAYS}(?![^\0]))[-+]?[\d {other}]*[{mark}]\d+(?:[eE][-+]?\d+)?")
    for mark, other in OTHER_MARK.items()
}
_AS_GROUPING = {
    mark: _in_cells(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}(?:(?:[{mark}]\d{{3}})+|[{other}]\d+)")
    for mark, other in OTHER_MARK.items()
}


def to_number(cell: str, decimal: str | None = None) -> float | None:
    """The cell's finite value, or None. Without `decimal`, a lone mark is the decimal one."""
    cell = cell.translate(_TYPOGRAPHY)
    for mark in decimal or (".," if "." in cell and "," in cell else ",." if "," in cell else ".,"):
        if len(cell) < 400 and _NUMBER[mark].fullmatch(cell):
            value = float(cell.replace(OTHER_MARK[mark], "").replace(" ", "").replace(",", "."))
            return value if math.isfinite(value) else None
    return None


def decimal_marks(joined: str) -> set[str]:
    """The marks that these cells prove to be decimal ones, as 12,5 does and 1,234 does not."""
    return {mark for mark in ".," if mark in joined and _AS_DECIMAL[mark].search(joined)}


def decimal_for(mark: str, joined: str) -> str | None:
    """The decimal mark under which to read 1,234 (or 1.234), if these cells settle it."""
    if decimal_marks(joined) == {mark}:
        return mark
    return OTHER_MARK[mark] if mark in joined and _AS_GROUPING[mark].search(joined) else None


def point_is_decimal(mark: str) -> str | None:
    return "." if mark == "." else None


def plain_numbers(joined: str) -> np.ndarray | None:
    """The quick ways, for cells that are all missing or written as programs write numbers."""
    # A JSON parser is several times as fast as float(), but takes neither "+1" nor a gap.
    if joined and not joined.encode().translate(None, b"0123456789.eE+-\0"):
        with suppress(orjson.JSONDecodeError):
            return np.array(orjson.loads(f"[{joined.replace(JOIN, ',')}]"), float)
    cells = joined.split(JOIN)
    with suppress(ValueError):
        values = np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), float, len(cells))
        return None if "_" in joined or np.isinf(values).any() else values
    return None


def scan_numbers(
    cells: Sequence[str],
    decimal: str | None = None,
    elsewhere: Callable[[str], str | None] = point_is_decimal,
) -> tuple[np.ndarray, list[int], list[int]]:
    """The values (NaN for none), and the positions of words and of ambiguous numbers.

    `elsewhere` is `decimal_for` over the rest of the file, asked when the column does not say.
    """
    joined = JOIN.join(cells)
    readings: dict[str, str | None] = {}
    for mark in (mark for mark in ".," if mark in joined):
        readings[mark] = decimal or _settle(mark, joined, elsewhere)
    if cells and len(readings) < 2 and all(mark == role for mark, role in readings.items()):
        values = plain_numbers(joined.replace(",", "."))
        if values is not None:
            return values, [], []

    found: dict[str, float | None] = {}
    unsettled = set()
    for cell in set(cells):
        reading = decimal
        if _AMBIGUOUS.fullmatch(plain := cell.translate(_TYPOGRAPHY)):
            reading = readings[plain[-4]]
            if not reading:
                unsettled.add(cell)
        found[cell] = math.nan if cell in NO_NUMBER else to_number(cell, reading)
    return (
        np.array([found[cell] for cell in cells], float),
        [index for index, cell in enumerate(cells) if found[cell] is None],
        [index for index, cell in enumerate(cells) if cell in unsettled],
    )


def _settle(mark: str, joined: str, elsewhere: Callable[[str], str | None]) -> str | None:
    if reading := decimal_for(mark, joined):
        return reading
    return None if OTHER_MARK[mark] in decimal_marks(joined) else elsewhere(mark)


def not_a_number(cell: str, index: int = 0, mend: str = "") -> CellError:
    return CellError(
        f"{quoted(cell)} is not a number. Write the number alone, or leave it empty.{mend}", index
    )


def ambiguous_number(cell: str, index: int = 0) -> CellError:
    whole, fraction = cell.replace(cell[-4], ""), cell.replace(",", ".")
    return CellError(
        f"{quoted(cell)} is ambiguous: the mark may set off thousands ({whole}) or decimals "
        f"({fraction}). Write it another way, or name a table's decimal mark with --decimal . "
        "or --decimal ,",
        index,
    )


def parse_numbers(
    cells: Sequence[str],
    decimal: str | None = None,
    elsewhere: Callable[[str], str | None] = point_is_decimal,
) -> np.ndarray:
    """A column of numbers, NaN where missing. Any other cell is a CellError."""
    values, words, ambiguous = scan_numbers(cells, decimal, elsewhere)
    if words:
        raise not_a_number(cells[words[0]], words[0])
    if ambiguous:
        raise ambiguous_number(cells[ambiguous[0]], ambiguous[0])
    return values


def is_padded(cell: str) -> bool:
    """Whether a cell is a code such as 0042, which is not the number 42."""
    return len(cell) > 1 and cell[0] == "0" and cell.isdigit()


def is_code(cell: str) -> bool:
    """Whether these digits would not come back from a number: 0042, or a long serial."""
    return is_padded(cell) or bool(_LONG.fullmatch(cell))


def is_rounded(cell: str) -> bool:
    """Whether a whole number has more digits than can be kept."""
    digits = re.sub(r"\D", "", cell)
    return bool(_LONG.fullmatch(cell)) and Decimal(repr(float(digits))) != Decimal(digits)


def too_many_digits(cell: str, index: int = 0, mend: str = "") -> CellError:
    return CellError(f"{quoted(cell)} has more digits than a number can keep.{mend}", index)


def number_and_unit(text: str) -> tuple[float, str] | None:
    """7 and "mil" for "7 mil"; the unit is empty for a bare number."""
    parts = re.fullmatch(r"([-+−]?[\d.,]+(?:[eE][-+]?\d+)?)\s*([^\d\s.,+\-–/:]\S*)?", text.strip())
    value = to_number(parts[1]) if parts else None
    return None if parts is None or value is None else (value, parts[2] or "")
