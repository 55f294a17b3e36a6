"""Warp one query against many series at once, one series in each vector lane."""

from typing import Any, NamedTuple

import numpy as np

from cbr.retrieve.search.compiled import inlined, kernel
from cbr.retrieve.search.dtw import band
from cbr.retrieve.search.lanes import (
    add,
    aligned_zeros,
    load,
    minimum,
    multiply_add,
    splat,
    store,
    subtract,
    within,
)

BYTES = 128  # Four AVX2 registers: enough to hide each cell's wait for the one before it.


class Bench(NamedTuple):
    """Working memory, lanes innermost. Its dtype sets the precision and the number of lanes."""

    series: np.ndarray
    walls: np.ndarray  # For each diagonal: 0 inside a lane's band, and infinity outside.
    totals: np.ndarray

    @classmethod
    def sized(cls, rows: int, columns: int, channels: int, dtype: type) -> "Bench":
        lanes = BYTES // np.dtype(dtype).itemsize
        series, walls = columns * channels * lanes, (rows + columns) * lanes
        memory = aligned_zeros(series + walls + (columns + 2) * lanes, dtype)
        return cls(memory[:series], memory[series : series + walls], memory[series + walls :])


@inlined
def _cost(query: np.ndarray, i: int, series: np.ndarray, j: int, lanes: int, wall: Any) -> Any:
    channels = query.shape[1]
    step = subtract(load(series, j * channels * lanes, BYTES), splat(query[i, 0], wall))
    cost = multiply_add(step, step, wall)
    for c in range(1, channels):
        step = subtract(load(series, (j * channels + c) * lanes, BYTES), splat(query[i, c], wall))
        cost = multiply_add(step, step, cost)
    return cost


@kernel
def _lay_out(
    query: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    group: np.ndarray,
    radius: int,
    bench: Bench,
) -> tuple[int, int, int]:
    """Put the series side by side. Returns the longest length and the union of the bands."""
    series, walls, _ = bench
    (rows, channels), lanes = query.shape, BYTES // series.itemsize
    columns, low, high = 0, 0, 0
    for row in group:
        length = starts[row + 1] - starts[row]
        own_low, own_high = band(rows, length, radius)
        columns, low, high = max(columns, length), min(low, own_low), max(high, own_high)
    series[: columns * channels * lanes] = np.inf
    walls[: (high - low + 1) * lanes] = np.inf
    for lane, row in enumerate(group):
        own = values[starts[row] * channels : starts[row + 1] * channels]
        for at in range(len(own)):
            series[np.uint64(at * lanes + lane)] = own[at]  # Unsigned skips the test for wrapping.
        own_low, own_high = band(rows, len(own) // channels, radius)
        for diagonal in range(own_low - low, own_high - low + 1):
            walls[np.uint64(diagonal * lanes + lane)] = 0
    return columns, low, high


@kernel
def warp_group(
    query: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    group: np.ndarray,
    radius: int,
    cutoff: float,
    bench: Bench,
) -> np.ndarray:
    """Squared distances to the series in `group`. Any above the cutoff may be too high.

    Each row covers only the columns that some lane can still reach within the cutoff.
    """
    series, walls, totals = bench
    lanes = BYTES // series.itemsize
    columns, low, high = _lay_out(query, values, starts, group, radius, bench)
    costs = np.full(len(group), np.inf)
    never = splat(np.inf, load(totals, 0, BYTES))
    limit, corner = splat(cutoff, never), splat(0.0, never)
    totals[:] = np.inf
    first = end = 0  # The columns of the previous row that are still alive.
    for i in range(len(query)):
        if i + low > first:
            corner, first = load(totals, first * lanes, BYTES), first + 1
        stop = min(columns, i + high + 1)
        left, diagonal, wall = never, corner, -(i + low) * lanes
        for j in range(first, min(end + 1, stop)):
            above = load(totals, j * lanes, BYTES)
            cost = _cost(query, i, series, j, lanes, load(walls, wall + j * lanes, BYTES))
            left = add(cost, minimum(minimum(above, diagonal), left))
            store(totals, j * lanes, left)
            diagonal = above
        end = min(end + 1, stop)
        while end < stop and within(left, limit):
            cost = _cost(query, i, series, end, lanes, load(walls, wall + end * lanes, BYTES))
            left = add(cost, left)
            store(totals, end * lanes, left)
            end += 1
        while end > first and not within(load(totals, (end - 1) * lanes, BYTES), limit):
            end -= 1
        if end <= first:
            return costs
        while not within(load(totals, first * lanes, BYTES), limit):
            first += 1
        store(totals, end * lanes, never)
        corner = never
    for lane, row in enumerate(group):
        last = starts[row + 1] - starts[row] - 1
        if first <= last < end:
            costs[lane] = totals[last * lanes + lane]
    return costs
