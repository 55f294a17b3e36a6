"""Lengths of time that are written as a clock, such as 30:15:00."""

import re
from collections.abc import Collection
from datetime import timedelta

from casebase.cells.text import words_of

HOURS_IN = {
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "std"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 1 / 60),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 3600),
    **dict.fromkeys(("d", "day", "days"), 24.0),
}
_CLOCK = re.compile(
    r"(-)?(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?h\w*)?"
)
_LENGTH = re.compile(
    r"\b(duration|elapsed|age|hours|interval|delay|\w*dauer|laufzeit"
    r"|(run|running|cycle|operating|idle|up|down|warm up|lead|response|stroke) ?time)\b"
)


def clock_text(length: timedelta) -> str:
    hours, rest = divmod(abs(length), timedelta(hours=1))
    return f"{'-' * (length.days < 0)}{hours}{str(rest).removeprefix('0')}"


def clock_hours(cell: str) -> float | None:
    if not (clock := _CLOCK.fullmatch(cell)):
        return None
    days, hours, minutes, seconds = (float(n.replace(",", ".")) for n in clock.groups("0")[1:])
    return (24 * days + hours + minutes / 60 + seconds / 3600) * (-1 if clock[1] else 1)


def time_unit(title: str) -> str | None:
    """The one in a title such as "run time (min)"."""
    unit = re.search(r"[(\[](\w+)[)\]]$", title.casefold())
    return unit[1] if unit and unit[1] in HOURS_IN else None


def in_unit_of(title: str, hours: float) -> float:
    """A length of time as a measurement: in the title's unit, or else in hours."""
    return hours / HOURS_IN[time_unit(title) or "h"]


def duration(cell: str, title: str) -> float | None:
    """None also where 1:30 may be minutes and seconds."""
    hours = clock_hours(cell)
    is_open = cell.count(":") == 1 and (in_unit_of(title, 1) > 1 or "m:s" in title.casefold())
    return None if hours is None or is_open else in_unit_of(title, hours)


def are_durations(clocks: Collection[str], title: str) -> bool:
    """Whether they are clearly no times of day, and no ratios such as 1:20."""
    if time_unit(title) or _LENGTH.search(" ".join(words_of(title))):
        return True
    if any("day" in cell for cell in clocks):
        return True
    hours = [clock_hours(cell) or 0 for cell in clocks if cell.count(":") == 2]
    return bool(hours) and not (min(hours) >= 0 and 1 <= max(hours) <= 24)
