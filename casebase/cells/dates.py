"""Dates as people write them. Whether day or month comes first is never guessed."""

import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from casebase.cells.text import MISSING, CellError, quoted

DATE_ORDERS = ("dmy", "mdy", "ymd")
_NUMERIC = re.compile(r"(\d{1,4})([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?:(?:T|,? +)(.+))?")
_SPREADSHEET_DAY = re.compile(r"[2-7]\d{4}(\.\d+)?")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
EPOCH = datetime(1970, 1, 1)
_NO_DATE = MISSING | {"00.00.0000", "00/00/0000", "0000-00-00", "00000000"}  # as SAP writes it


class AmbiguousDateError(CellError):
    """No date of the column shows whether the day or the month comes first."""


def parse_dates(cells: Sequence[str], order: str | None = None) -> list[datetime | None]:
    """A column of dates, None where missing. A time with a zone becomes UTC, without one."""
    distinct = [cell for cell in dict.fromkeys(cells) if cell not in _NO_DATE]
    order = order or order_shown(distinct)
    found = {}
    for cell in distinct:
        try:
            moment = _parse(cell, order)
            found[cell] = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        except AmbiguousDateError as error:
            error.index = cells.index(cell)
            raise
        except (ValueError, ArithmeticError):
            reading = f" in the order {order}" if order and _NUMERIC.fullmatch(cell) else ""
            raise CellError(
                f"{quoted(cell)} is not a date{reading}. Write it as 2025-04-30 or "
                "2025-04-30 14:05, or leave it empty.",
                cells.index(cell),
            ) from None
    return list(map(found.get, cells))


def looks_like_date(cell: str) -> bool:
    """Whether a cell is a date that nobody would take for a number or a code."""
    if not re.search(r"\d[/.-]\d+[/.-]\d|[A-Za-z]{3}.*\d.*\d\d|\d[ -][A-Za-z]{3}.*\d\d", cell[:40]):
        return False
    try:
        _parse(cell, None)
    except AmbiguousDateError:
        return True
    except (ValueError, ArithmeticError):
        return False
    return True


def order_shown(cells: Iterable[str]) -> str | None:
    """By the first date that can be read in only one way."""
    for parts in filter(None, map(_NUMERIC.fullmatch, cells)):
        if len(parts[1]) <= 2 and max(int(parts[1]), int(parts[3])) > 12:
            return "dmy" if int(parts[1]) > 12 else "mdy"
    return None


def _parse(cell: str, order: str | None) -> datetime:
    if _SPREADSHEET_DAY.fullmatch(cell):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86400))
    if _UNIX_TIME.fullmatch(cell):
        return EPOCH + timedelta(milliseconds=int(cell.ljust(13, "0")))
    if parts := _NUMERIC.fullmatch(cell):
        cell = f"{_iso_day(parts, order)} {parts[5] or ''}".strip()
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        return _written_out(cell)


def _iso_day(parts: re.Match[str], order: str | None) -> str:
    first, second, third = int(parts[1]), int(parts[3]), int(parts[4])
    if len(parts[1]) == 4 or (order == "ymd" and len(parts[4]) <= 2):
        year, month, day = first, second, third
    elif len(parts[4]) == 1:
        raise ValueError("no year")
    elif order == "mdy" or (not order and second > 12):
        month, day, year = first, second, third
    # Nobody who writes dots puts the month first.
    elif order or parts[2] == "." or first == second or first > 12:
        day, month, year = first, second, third
    else:
        raise AmbiguousDateError(
            f"{quoted(parts[0])} is ambiguous: the day or the month may come first. Write it as "
            "year-month-day, or give a table --date-order dmy or --date-order mdy."
        )
    if year < 100:
        year += 2000 if year < 70 else 1900
    return datetime(year, month, day).date().isoformat()


def _written_out(cell: str) -> datetime:
    from dateutil import parser

    if len(cell) > 60 or not re.search(r"[A-Za-z]{3}|^\d{4}-\d\d-\d\d ", cell):
        raise ValueError("no month name")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", parser.UnknownTimezoneWarning)
        # The parser fills in what is not written, so two defaults show an incomplete date.
        one, other = (parser.parse(cell, default=datetime(2000 + n, n, n)) for n in (1, 3))
    if one != other:
        raise ValueError("incomplete date")
    return one
