"""A table of sensors over time as a checked Series."""

import numpy as np

from casebase.cells.rates import seconds_in
from casebase.cells.text import listed, quoted
from casebase.counting import counted
from casebase.errors import InputError
from casebase.foreign import TABLE, check_not_foreign
from casebase.limits import check_size
from casebase.model import Attachment, Series, spelling_key
from casebase.read.axes import SAMPLES
from casebase.read.grid import read_columns
from casebase.read.layouts import ROWS
from casebase.read.signal import check_cells

_FEWEST_STEPS = 30  # in a shorter log, one long step is ordinary


@np.errstate(all="ignore")
def read_series(attachment: Attachment, encoding: str | None = None) -> Series:
    """Sensors without a header are named "column 1" and so on. Dates count seconds from 1970."""
    name, data = attachment.name, attachment.read()
    check_size(name, len(data))
    check_not_foreign(name, data, TABLE)
    signals = read_columns(name, data, attachment.sheet, encoding)
    signals = [each for each in signals if each.group != ROWS]
    check_cells(name, signals)
    sensors = [each.name if each.label else f"column {n}" for n, each in enumerate(signals, 1)]
    keys = [spelling_key(sensor) for sensor in sensors]
    if len(set(keys)) < len(keys):
        twice = next(sensors[at] for at, key in enumerate(keys) if key in keys[:at])
        raise InputError(f"{name} has two columns named {quoted(twice)}. Rename one.")
    values = np.array([each.samples for each in signals], ndmin=2).T.copy()
    values[~(np.abs(values) < 1e30)] = np.nan  # loggers mark an overload with 9.9e37
    times, warnings = None, [*signals[0].warnings] if signals else []
    if signals and (own := signals[0].times) is not None and signals[0].time_unit != SAMPLES:
        if not all(np.array_equal(np.asarray(each.times), own, True) for each in signals):
            raise InputError(f"{name} has time columns that differ. Save it with only one.")
        seconds = own * (seconds_in(signals[0].time_unit) or 1)
        times, values = _in_time_order(name, seconds, values, warnings)
    dead = np.isnan(values).all(axis=0)
    if dead.all():
        raise InputError(f"{name} holds no readings. It needs a column of numbers for each sensor.")
    if len(values) < 2:
        raise InputError(f"{name} has a single time step. Give single readings as measurements.")
    if dead.any():
        empty = listed([sensor for sensor, gone in zip(sensors, dead, strict=True) if gone])
        warnings.append(f"{name} has no readings of {empty}: treated as missing.")
    return Series(values, tuple(sensors), times, tuple(warnings))


def _in_time_order(
    name: str, times: np.ndarray, values: np.ndarray, warnings: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    timed = np.isfinite(times)
    if not timed.all():
        rows = counted(int((~timed).sum()), "row without a time was", "rows without a time were")
        warnings.append(f"{name}: {rows} left out.")
        times, values = times[timed], values[timed]
    steps = np.diff(times)
    if 0 < 10 * (steps < 0).sum() <= len(steps):
        warnings.append(
            f"{name}: its time starts again or jumps back, and its rows were sorted into one run. "
            "If it holds several runs, give each a file."
        )
    elif len(steps) > _FEWEST_STEPS and steps.min() >= 0 and steps.max() > steps.sum() / 4:
        share = steps.max() / steps.sum()
        warnings.append(f"{name}: a gap of {share:.0%} of its time was bridged by a straight line.")
    if (steps > 0).all():
        return times, values
    distinct, step = np.unique(times, return_inverse=True)
    sums, counts = np.zeros((2, len(distinct), values.shape[1]))
    np.add.at(sums, step, np.nan_to_num(values))
    np.add.at(counts, step, ~np.isnan(values))
    if counts.max() > 1:
        warnings.append(f"{name}: readings that share a time were averaged.")
    return distinct, sums / counts
