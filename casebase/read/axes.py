"""Columns that are no signal: time and sample numbers."""

import re
from dataclasses import replace

import numpy as np

from casebase.cells.rates import SPREADSHEET_DAYS, seconds_in
from casebase.cells.text import words_of
from casebase.read.signal import Axis, Signal
from casebase.read.units import split_unit

SAMPLES = "samples"  # the unit of an axis that only counts
_DAYS_TO_1970 = 25569
_TIME = re.compile(
    r"((elapsed|relative|rel|sample|unix) )?(time( ?stamp)?|date( ?time)?|elapsed|epoch)( utc)?"
    r"|t|ts|times|zeit(stempel)?|temps|tiempo|tempo|x value"
)
_COUNTER = re.compile(
    r"|#|n|i|no|nr|index|idx|row|cycle|step|time ?step|unnamed \d+"
    r"|samples?( (no|nr|number|index|#))?"
)


def rises(values: np.ndarray) -> bool:
    """Whether values never fall and end higher, as times do even when they are rounded."""
    return len(values) > 1 and values[-1] > values[0] and not (values[1:] < values[:-1]).any()


def rises_evenly(values: np.ndarray) -> bool:
    if len(values) < 8 or not rises(values[:100]) or not rises(values):
        return False
    steps = np.diff(values)
    return bool(steps.max() <= 1.5 * steps.min())


def like_time(values: np.ndarray) -> bool:
    """Whether values rise evenly, but for a few gaps, restarts and changes of step."""
    if len(values) < 100 or rises_evenly(values):
        return rises_evenly(values)
    values = values[np.isfinite(values)][:100_000].astype(float)
    steps = np.diff(values)
    if not (len(steps) and np.mean(steps > 0) > 0.99):
        return False
    steady = np.abs(steps[:, None] / np.quantile(steps, [0.1, 0.5, 0.9]) - 1).min(axis=1) < 0.15
    # A sensor may ramp and fall too, but a clock starts again where it began.
    restarts = values[1:][steps < 0]
    return bool(steady.mean() > 0.9 and ((restarts == values[0]) & (restarts >= 0)).all())


def time_unit(title: str, values: np.ndarray) -> str | None:
    """A time column's unit, empty if it does not say. None if the column is not time."""
    name, unit = split_unit(title)
    words = words_of(name)
    if not unit and len(words) > 1 and (seconds_in(words[-1]) or words[-1] in (SAMPLES, "ticks")):
        unit = words.pop()
    name = " ".join(words).removesuffix(" in")
    if len(name) > 1 and seconds_in(name) and name != "min" and _advances(values):
        return name
    if words[1:] and words[0] in ("t", "time", "zeit") and like_time(values):  # as t2 and time_x
        return unit
    # A lone T is as often a temperature.
    if not _TIME.fullmatch(name) or (len(name) <= 2 and not _advances(values)):
        return None
    if unit:
        return unit if seconds_in(unit) or unit.lower() == SAMPLES or len(name) > 2 else None
    if title == "T" and not like_time(values):
        return None
    if _counts_days(name, values):
        return SPREADSHEET_DAYS
    # Time since 1970 shows its unit by its size.
    sizes = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1}
    return next((unit for unit, size in sizes.items() if 1e9 < values[0] / size < 4e9), "")


def seconds_per_unit(title: str, values: np.ndarray) -> float | None:
    """The length of a time column's unit; None if the column is not time."""
    unit = time_unit(title, values)
    return None if unit is None else seconds_in(unit) or 1.0


def _advances(values: np.ndarray) -> bool:
    return rises(values[~np.isnan(values)]) or like_time(values)


def _counts_days(name: str, values: np.ndarray) -> bool:
    """Spreadsheets count days since 1900, in steps that are round in seconds but not in days."""
    if len(values) < 2 or not 20_000 < values[0] < 80_000:
        return False
    step = values[1] - values[0]
    in_seconds, in_days = (abs(n - np.round(n)) < 0.01 for n in (step * 86400, step * 10_000))
    return name.startswith("date") or bool(in_seconds and not in_days and step > 1e-5)


def is_counter(title: str, values: np.ndarray) -> bool:
    """It may skip the numbers of a few lost rows."""
    named = _COUNTER.fullmatch(" ".join(words_of(title)))
    return bool(named and len(values) > 2 and np.mean(np.diff(values) == 1) > 0.9)


def along_time(columns: list[Signal]) -> list[Signal]:
    """Columns that stand side by side, without those of time and with their time axes."""
    units = {c: unit for c in columns if (unit := _unit_as_axis(c, columns)) is not None}
    timed = [axis for axis, unit in units.items() if unit != SAMPLES]
    if not units:
        return columns
    # A date beside a finer time is no use. Each channel may have a column like the best one.
    best = min(timed or units, key=lambda axis: not (np.diff(axis.samples) > 0).all())
    axes = [each for each in timed if words_of(each.label)[:1] == words_of(best.label)[:1]]
    times = {axis: _times(axis, units[axis]) for axis in (best, *axes)}
    lines = None if best.label else Axis(best.samples, None)  # untitled, it may be frequency
    found, nearest = [], best
    for before, column in zip([None, *columns], columns, strict=False):
        if column in axes and before not in axes:
            nearest = column
        elif column not in units:
            axis = next((a for a in axes if axes[1:] and _is_named_for(a, column)), nearest)
            values, unit = times[axis]
            unit = unit or column.time_unit
            found.append(replace(column, times=values, time_unit=unit, axis=column.axis or lines))
    return found


def _unit_as_axis(column: Signal, columns: list[Signal]) -> str | None:
    title, values = column.label, column.samples
    if np.iscomplexobj(values) or column.unusable or not len(values):
        return None
    if len(columns) == 1:
        return time_unit(title, values) if like_time(values) else None
    if _wraps_at(column) or ((title or column is columns[0]) and is_counter(title, values)):
        return SAMPLES
    if title:
        return time_unit(title, values)
    return "" if column is columns[0] and like_time(values) else None


def _wraps_at(column: Signal) -> int:
    """The period of a counter that overflows, or 0. A long index may as well count captures."""
    values, period = column.samples, float(column.samples.max()) + 1
    named = period == 2**16 and re.search("(?i)count|cnt|packet|seq", column.label)
    if not (named or period in (16, 32, 64, 128, 256)) or values.min() != 0 or rises(values):
        return 0
    return int(period) * bool(np.mean(np.diff(values) == 1) > 0.9)


def _times(axis: Signal, unit: str) -> tuple[np.ndarray, str]:
    values = axis.samples
    if unit == SAMPLES and (period := _wraps_at(axis)):
        return np.r_[0, np.cumsum(np.diff(values.astype(float)) % period)], unit
    if unit == SPREADSHEET_DAYS:
        return ((values - _DAYS_TO_1970) * 86400).round(3), "s"
    return np.asarray(values, float), unit


def _is_named_for(axis: Signal, column: Signal) -> bool:
    ending = [word for word in words_of(axis.label)[1:] if not seconds_in(word)]
    return bool(ending) and words_of(column.label)[-len(ending) :] == ending
