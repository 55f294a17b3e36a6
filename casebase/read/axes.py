"""Columns that are no signal: time and sample numbers."""

import re

import numpy as np

from casebase.cells.text import words_of
from casebase.read.units import split_unit

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
}
_TIME = re.compile(
    r"((elapsed|relative|rel|sample|unix) )?(time( ?stamp)?|date( ?time)?|elapsed|epoch)( utc)?"
    r"|t|ts|times|zeit|temps|tiempo|x value"
)
_COUNTER = re.compile(
    r"|#|n|i|no|nr|index|idx|row|cycle|step|time ?step|unnamed \d+"
    r"|samples?( (no|nr|number|index|#))?"
)
_RATE = re.compile(r"fs|sr|srate|sampl(e|ing) ?(rate|freq|frequency)")
_INTERVAL = re.compile(r"dt|delta [tx]|sampl(e|ing) ?(interval|period)")


def rises(values: np.ndarray) -> bool:
    """Whether values never fall and end higher, as times do even when they are rounded."""
    return len(values) > 1 and values[-1] > values[0] and not (values[1:] < values[:-1]).any()


def rises_evenly(values: np.ndarray) -> bool:
    if len(values) < 8 or not rises(values[:100]) or not rises(values):
        return False
    steps = np.diff(values)
    return bool(steps.max() <= 1.5 * steps.min())


def seconds_per_unit(title: str, values: np.ndarray) -> float | None:
    """The length of a time column's unit; None if the column is not time."""
    name, unit = split_unit(title)
    words = words_of(name)
    if not unit and len(words) > 1 and words[-1] in _SECONDS:
        unit = words.pop()
    name = " ".join(words)
    if len(name) > 1 and name in _SECONDS and name != "min" and rises(values):
        return _SECONDS[name]
    # A lone T is as often a temperature.
    if not _TIME.fullmatch(name) or (len(name) <= 2 and not rises(values[~np.isnan(values)])):
        return None
    if unit:
        return _SECONDS.get(unit.lower(), None if len(name) <= 2 else 1.0)
    if title == "T" and not rises_evenly(values):
        return None
    if _counts_days(name, values):
        return 86400.0
    # Time since 1970 shows its unit by its size.
    return next((10.0**-n for n in (9, 6, 3) if 1e9 < values[0] / 10**n < 4e9), 1.0)


def _counts_days(name: str, values: np.ndarray) -> bool:
    """Spreadsheets count days since 1900, in steps that are round in seconds but not in days."""
    if len(values) < 2 or not 20_000 < values[0] < 80_000:
        return False
    step = values[1] - values[0]
    in_seconds, in_days = (abs(n - np.round(n)) < 0.01 for n in (step * 86400, step * 10_000))
    return name.startswith("date") or bool(in_seconds and not in_days and step > 1e-5)


def is_counter(title: str, values: np.ndarray) -> bool:
    named = _COUNTER.fullmatch(" ".join(words_of(title)))
    return bool(named and len(values) > 2 and (np.diff(values) == 1).all())


def stated_rate(name: str, value: float) -> float | None:
    """The sample rate that a setting such as fs = 12000 or dt = 0.001 gives."""
    words = words_of(name)
    unit = split_unit(name)[1].lower()
    if words and words[-1] in ("hz", "khz", "s", "ms", "us"):
        unit = words.pop()
    if not 0 < value < np.inf:
        return None
    if _RATE.fullmatch(" ".join(words)):
        return value * (1000 if unit.startswith("k") else 1)
    return 1 / (value * _SECONDS.get(unit, 1)) if _INTERVAL.fullmatch(" ".join(words)) else None
