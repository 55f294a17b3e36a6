"""Which column of a file holds frequencies, in what unit, and which columns lie along it."""

import re
from dataclasses import replace

import numpy as np

from casebase.limits import MIN_SAMPLES
from casebase.read.axes import SAMPLES, like_time, rises, rises_evenly
from casebase.read.signal import AXIS, EITHER, SPECTRUM, Axis, Signal
from casebase.read.speed import stated_rpm
from casebase.read.units import split_unit

ORDERS, UNSTATED = "orders", "(no unit stated)"
HZ_PER_UNIT = {"Hz": 1.0, "kHz": 1e3, "CPM": 1 / 60, "kCPM": 1e3 / 60, "rad/s": 1 / (2 * np.pi)}
_SPELLINGS = {
    "Hz": "hz|hertz|cps",
    "kHz": "khz",
    "CPM": "cpm|rpm|(1|r|c|cycles)/min",
    "kCPM": "kcpm",
    "rad/s": "rad/s(ec)?",
    ORDERS: r"orders?|ord|ordnung|n?x ?(rpm|rs)|[n1]x|×",
    UNSTATED: "(?!)",
}
_FREQUENCY = re.compile(r"fr[eé](q|cuen).*")
_FINEST_STEP = 0.004  # lines are never closer, in Hz or orders; the samples of a waveform are


def axis_unit(title: str) -> str | None:
    """Such as Hz, CPM or orders, if the title is that of a frequency axis."""
    name, unit = split_unit(title.casefold().strip())
    first, _, rest = name.replace("_", " ").partition(" ")
    named = bool(_FREQUENCY.fullmatch(first)) or name == "f"
    rest = rest.removeprefix("in ") if named or first in ("f", "x") else ""
    for text in (unit, rest, name):
        for known, spellings in _SPELLINGS.items():
            if re.fullmatch(spellings, text) or (known == ORDERS and named and text == "x"):
                return known
    return UNSTATED if named else None


def along_frequency(columns: list[Signal]) -> list[Signal]:
    """Columns that stand side by side, as spectra if one of them holds frequencies."""
    if not columns or _along_time(columns[0]):
        return columns
    units = {column: unit for column in columns if (unit := unit_as_axis(column, columns))}
    if not units or len(units) == len(columns):
        return _if_it_may_be_one(columns)
    noted = _unit_in_notes(columns[0].notes) or UNSTATED
    units = {column: noted if unit == UNSTATED else unit for column, unit in units.items()}
    speeds = {c: rpm for c in columns if c not in units and (rpm := _constant_rpm(c))}
    spectra = []
    axes = [next(iter(units))]
    for before, column in zip([None, *columns], columns, strict=False):
        if column in units:  # an axis serves the columns after it, and may stand in several units
            axes = [*axes, column] if before in units else [column]
        elif column not in speeds and not _counts_lines(column):
            axis = min(axes, key=lambda each: list(_SPELLINGS).index(units[each]))
            lines = Axis(axis.samples, units[axis])
            rpm = column.rpm or next(iter(speeds.values()), None)
            rpm = rpm or _rpm_between({units[each]: each.samples for each in axes})
            spectra.append(replace(column, axis=lines, times=None, unusable=SPECTRUM, rpm=rpm))
    return spectra


def _along_time(column: Signal) -> bool:
    """A date that every row repeats is no time axis, nor for sure is an untitled column."""
    if column.times is None or column.axis or column.time_unit == SAMPLES:
        return False
    return rises(column.times) or like_time(column.times)


def _constant_rpm(column: Signal) -> float | None:
    values = np.unique(column.samples.real[np.isfinite(column.samples)])
    return stated_rpm(column.label, float(values[0])) if len(values) == 1 else None


def unit_as_axis(column: Signal, columns: list[Signal]) -> str | None:
    unit = axis_unit(column.label)
    if not unit or np.iscomplexobj(column.samples):
        return None
    values = column.samples[np.isfinite(column.samples)]
    ordered = rises(values) or rises(values[::-1])
    if re.search("(?i)rpm|speed|/min", column.label):  # as often the speed beside a waveform
        signed = any(_swings(other.samples) for other in columns if other is not column)
        return unit if ordered and not signed else None
    # A list of peaks may be sorted by height, and several spectra may follow each other.
    listed = len(values) < MIN_SAMPLES or rises_evenly(values[:50])
    return unit if ordered or (listed and len(column.label) > 1) else None


def _swings(values: np.ndarray) -> bool:
    return bool(0.2 < np.mean(values.real < 0) < 0.8)


def _counts_lines(column: Signal) -> bool:
    return len(column.samples) > 2 and bool((np.diff(column.samples) == 1).all())


def _rpm_between(axes: dict[str, np.ndarray]) -> float | None:
    """A file that gives each line both as a frequency and as an order states the speed."""
    unit = next((unit for unit in axes if unit in HZ_PER_UNIT), None)
    if not unit or ORDERS not in axes or not np.nanmax(axes[ORDERS]) > 0:
        return None
    return float(60 * HZ_PER_UNIT[unit] * np.nanmax(axes[unit]) / np.nanmax(axes[ORDERS]))


def _if_it_may_be_one(columns: list[Signal]) -> list[Signal]:
    """A first column that rises evenly and does not say what it is may be time or frequency."""
    first, axis = columns[0], columns[0].axis
    if axis and axis.unit and columns[1:] and _counts_lines(first):  # the settings gave its lines
        return columns[1:]
    others = columns
    values = first.samples
    numbers = first.times is None and len(columns) > 1 and not np.iscomplexobj(values)
    ordered = numbers and (rises(values) or rises(values[::-1]))
    if (ordered and rises_evenly(np.sort(values[:50]))) or (numbers and like_time(values)):
        axis = Axis(values, None)
        # Of what is not titled as time, seconds are not assumed.
        along = first.time_unit or split_unit(first.label)[1] or first.label or "no unit"
        others = [replace(each, times=values, time_unit=along) for each in columns[1:]]
        columns = [replace(first, unusable=AXIS), *others]
    if not axis or abs(axis.values[1] - axis.values[0]) < _FINEST_STEP:
        return [replace(column, axis=None) for column in columns]
    if unit := _unit_in_notes(first.notes):
        axis = Axis(axis.values, unit)
        return [replace(each, axis=axis, times=None, unusable=SPECTRUM) for each in others]
    if all(like_amplitudes(each.samples.real) for each in others):
        return [replace(each, axis=axis, unusable=each.unusable or EITHER) for each in others]
    return [replace(each, axis=axis) if each in others else each for each in columns]


def _unit_in_notes(notes: tuple[str, ...]) -> str | None:
    """As in "X unit: CPM" or "Fmax: 60,000 CPM"."""
    key = r"(?i)\W*(?:x|freq|frequency|abscissa|fmax)[ _-]?(?:axis)?[ _]?(?:units?)?[\s:=,;\"]+"
    found = (re.match(rf"{key}(?:\d[\d.,; ]*)?([^,;\t\"]+)", line) for line in notes)
    return next(filter(None, (axis_unit(each[1]) for each in found if each)), None)


def like_amplitudes(values: np.ndarray) -> bool:
    """Never negative, with a few peaks over a low floor. A waveform swings about its middle."""
    if (values < 0).any() or len(np.unique(values[:1000])) <= 8:
        return False
    return bool(np.nanmedian(values) < 0.3 * np.nanmax(values))
