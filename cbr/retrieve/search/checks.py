"""Turn what callers pass into arrays that the kernels, which check nothing, can trust."""

from numbers import Integral
from typing import Any

import numpy as np

from casebase.errors import InputError

LARGEST = 1e100  # Weighted squares of anything larger could overflow.


def _numbers(values: Any, name: str) -> np.ndarray:
    """Always a copy, so that the caller's later changes cannot spoil an index."""
    try:
        array = np.asarray(values)
        if array.dtype.kind != "c":
            return array.astype(np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a regular array of real numbers: {error}") from None
    raise InputError(f"{name} must hold real numbers. Pass magnitudes, or both parts as features.")


def _finite(array: np.ndarray, name: str) -> np.ndarray:
    if array.size and not -LARGEST <= array.min() <= array.max() <= LARGEST:
        place = np.argwhere(~(np.abs(array) <= LARGEST))[0]
        raise InputError(
            f"{name}{place.tolist()} is {array[tuple(place)]}. Fill in or drop NaN, infinities "
            f"and values beyond ±{LARGEST:g}."
        )
    return array


def as_table(values: Any, name: str, columns: int | None = None) -> np.ndarray:
    table = _numbers(values, name)
    if table.ndim != 2 or table.shape[1] == 0:
        raise InputError(
            f"{name} must have the shape (rows, features), not {table.shape}. "
            "Pass a single row as [row]."
        )
    if columns not in (None, table.shape[1]):
        raise InputError(f"{name} has {table.shape[1]} features, but the cases have {columns}.")
    return _finite(table, name)


def as_series(values: Any, name: str, channels: int | None = None) -> np.ndarray:
    """One series, as (length, channels)."""
    series = _numbers(values, name)
    if series.ndim not in (1, 2) or series.size == 0:
        raise InputError(
            f"{name} must have the shape (length,) or (length, channels), not {series.shape}. "
            "Where several series are expected, pass a single one as [series]."
        )
    series = _finite(series, name).reshape(len(series), -1)
    if channels not in (None, series.shape[1]):
        raise InputError(f"{name} has {series.shape[1]} channels, but {channels} are expected.")
    return series


def as_series_list(values: Any, name: str, channels: int | None = None) -> list[np.ndarray]:
    if getattr(values, "ndim", 0) in (2, 3) and len(values):  # An array is checked in one go.
        array = _finite(_numbers(values, name), name)
        return list(array.reshape(len(array), *as_series(array[0], f"{name}[0]", channels).shape))
    if not np.iterable(values):
        raise InputError(f"{name} must be an array (n, length[, channels]) or a list of series.")
    checked = []
    for row, series in enumerate(values):
        checked.append(as_series(series, f"{name}[{row}]", channels))
        channels = checked[0].shape[1]
    return checked


def as_weights(weights: Any, count: int) -> np.ndarray:
    if weights is None:
        return np.ones(count)
    array = _finite(_numbers(weights, "weights"), "weights")
    if array.shape != (count,):
        raise InputError(
            f"weights must have the shape ({count},), one per feature or channel, "
            f"not {array.shape}."
        )
    if array.min() < 0:
        raise InputError(f"weights[{array.argmin()}] is negative. Use 0 to leave a feature out.")
    return array


def as_count(value: Any, name: str, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
