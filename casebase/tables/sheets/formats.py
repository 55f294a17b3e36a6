"""Values as a sheet shows them, where that says more than the number that it stores."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from casebase.cells.amounts import CURRENCY
from casebase.cells.durations import clock_text
from casebase.cells.text import cell_text

_PIECE = re.compile(r'"([^"]*)"|\\(.)|\[[^\]$]*\]|\[\$-[^\]]*\]|[_*].|(.)')
_DIGIT = "\0"
_CODE = re.compile(rf"(?P<prefix>[\w#][\w ./#-]*)?(?P<digits>{_DIGIT}([ ./-]?{_DIGIT})*)(-?\w+)?")
_ISO_LENGTH = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+(?:\.\d+)?)S")  # in ods, from 24 hours on
_DAY_ZERO = datetime(1899, 12, 31)


def matters(format: str) -> bool:
    return is_percent(format) or _code_layout(format) is not None


def is_percent(format: str) -> bool:
    return any(piece[3] == "%" for piece in _PIECE.finditer(format))


def as_shown(value: object, format: str) -> object:
    """A whole number as the code that a format such as 0000 or "E"000 makes of it."""
    layout = _code_layout(format)
    if not layout or type(value) not in (int, float):
        return value
    digits = cell_text(value).zfill(places := layout.count(_DIGIT))
    if not digits.isdigit():
        return value
    first = len(digits) - places + 1  # the first place takes what is too long for the others
    return layout.replace(_DIGIT, "{}").format(digits[:first], *digits[first:])


def length_of_time(value: object) -> str | None:
    """As a clock. Without brackets in its format, 30:00 is stored as a moment in January 1900."""
    if isinstance(value, datetime) and _DAY_ZERO <= value < datetime(1900, 3, 1):
        value = value - _DAY_ZERO
    elif isinstance(value, str) and (parts := _ISO_LENGTH.fullmatch(value)):
        hours, minutes, seconds = (float(parts[1] + each) for each in parts.groups()[1:])
        value = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return clock_text(value) if isinstance(value, timedelta) else None


@lru_cache(maxsize=1024)
def _code_layout(format: str) -> str | None:
    """The text of a format for codes, with _DIGIT for each 0. None for one of amounts or dates."""
    layout = ""
    for words, escaped, mark in _PIECE.findall(format.partition(";")[0]):
        if mark and mark not in "0- ":
            return None
        layout += _DIGIT if mark == "0" else words + escaped + mark
    if not (code := _CODE.fullmatch(layout := layout.strip())):
        return None
    prefix = (code["prefix"] or "").strip()
    if re.fullmatch(CURRENCY, prefix) and layout.count(_DIGIT) < 2:
        return None
    return layout if prefix or layout.count(_DIGIT) > 1 else None
