"""A table of sensors over time as a checked Series."""

import numpy as np

from casebase.cells.text import listed, quoted
from casebase.counting import counted
from casebase.errors import InputError
from casebase.foreign import TABLE, check_not_foreign
from casebase.limits import check_size
from casebase.model import Attachment, Series, spelling_key
from casebase.read.grid import read_grid


@np.errstate(all="ignore")
def read_series(attachment: Attachment, encoding: str | None = None) -> Series:
    """Sensors without a header are named "column 1" and so on. Dates count seconds from 1970."""
    name, data = attachment.name, attachment.read()
    check_size(name, len(data))
    check_not_foreign(name, data, TABLE)
    grid = read_grid(name, data, encoding)
    sensors = [grid.titles[at] or f"column {n}" for n, at in enumerate(grid.columns, 1)]
    keys = [spelling_key(sensor) for sensor in sensors]
    if len(set(keys)) < len(keys):
        twice = next(sensors[at] for at, key in enumerate(keys) if key in keys[:at])
        raise InputError(f"{name} has two columns named {quoted(twice)}. Rename one.")
    values = np.array(list(grid.columns.values()), ndmin=2).T.copy()
    values[~(np.abs(values) < 1e30)] = np.nan  # loggers mark an overload with 9.9e37
    times, warnings = grid.times, grid.warnings
    if times is not None and sensors:
        times, values = _in_time_order(name, times, values, warnings)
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
    if (np.diff(times) > 0).all():
        return times, values
    distinct, step = np.unique(times, return_inverse=True)
    sums, counts = np.zeros((2, len(distinct), values.shape[1]))
    np.add.at(sums, step, np.nan_to_num(values))
    np.add.at(counts, step, ~np.isnan(values))
    if counts.max() > 1:
        warnings.append(f"{name}: readings that share a time were averaged.")
    return distinct, sums / counts
