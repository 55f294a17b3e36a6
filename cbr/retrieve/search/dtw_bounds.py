"""LB_Keogh: a series costs at least its excursions outside the query's envelope."""

import numpy as np

from cbr.retrieve.search.compiled import kernel, summing_kernel
from cbr.retrieve.search.dtw import band


@kernel
def _ceiling(query: np.ndarray, length: int, radius: int) -> np.ndarray:
    """The query's maximum within the band, for each step of a series of that length."""
    rows, channels = query.shape
    low, high = band(rows, length, radius)
    window = high - low + 1
    tops = np.empty((length + window - 1) * channels, query.dtype)
    for step in range(length + window - 1):
        for channel in range(channels):
            tops[step * channels + channel] = query[min(max(step - high, 0), rows - 1), channel]
    covered, spare = 1, np.empty_like(tops)
    while covered < window:  # Each pass doubles the steps that an entry covers.
        shift = min(covered, window - covered)
        later = tops[shift * channels :]
        for at in range(len(later)):
            spare[at] = max(tops[at], later[at])
        tops, spare, covered = spare[: len(later)], tops, covered + shift
    return tops


@summing_kernel
def lower_bounds(
    query: np.ndarray, values: np.ndarray, starts: np.ndarray, rows: np.ndarray, radius: int
) -> np.ndarray:
    """Squared bounds for `rows`, which should come by length: each length needs an envelope."""
    bounds, channels = np.empty(len(rows), np.float32), query.shape[1]
    ceiling = floor = values[:0]
    for place, row in enumerate(rows):
        series = values[starts[row] * channels : starts[row + 1] * channels]
        if len(series) != len(ceiling):
            ceiling = _ceiling(query, len(series) // channels, radius)
            floor = -_ceiling(-query, len(series) // channels, radius)
        total = np.float32(0)
        for at in range(len(series)):
            outside = series[at] - min(max(series[at], floor[at]), ceiling[at])
            total += outside * outside
        bounds[place] = total
    return bounds
