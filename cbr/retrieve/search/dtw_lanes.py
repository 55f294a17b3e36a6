"""Warp one query against many series at once, one series in each vector lane."""

from typing import Any, NamedTuple

import numpy as np

from cbr.retrieve.search.compiled import inlined, kernel
from cbr.retrieve.search.dtw import band
from cbr.retrieve.search.lanes import (
    add,
    aligned_zeros,
    lane_count,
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
def _cost(query: np.ndarray, i: int, series: np.ndarray, j: int, channels: int, cost: Any) -> Any:
    for c in range(channels):
        values = load(series, (j * channels + c) * lane_count(cost), BYTES)
        step = subtract(values, splat(query[i, c], cost))
        cost = multiply_add(step, step, cost)
    return cost


@inlined
def _sweep(
    query: np.ndarray,
    i: int,
    channels: int,
    bench: Bench,
    low: int,
    first: int,
    end: int,
    diagonal: Any,
) -> Any:
    """Advance the totals of columns `first` to `end` to row i. Returns the last of them."""
    left, lanes = splat(np.inf, diagonal), lane_count(diagonal)
    for j in range(first, end):
        wall = load(bench.walls, (j - i - low) * lanes, BYTES)
        cost = _cost(query, i, bench.series, j, channels, wall)
        above = load(bench.totals, j * lanes, BYTES)
        left = add(cost, minimum(minimum(above, diagonal), left))
        store(bench.totals, j * lanes, left)
        diagonal = above
    return left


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
    (rows, channels), lanes = query.shape, lane_count(load(series, 0, BYTES))
    columns, low, high = 0, 0, 0
    for row in group:
        length = starts[row + 1] - starts[row]
        own_low, own_high = band(rows, length, radius)
        columns, low, high = max(columns, length), min(low, own_low), max(high, own_high)
    series[: columns * channels * lanes].fill(np.inf)
    walls[: (high - low + 1) * lanes].fill(np.inf)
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
    columns, low, high = _lay_out(query, values, starts, group, radius, bench)
    costs = np.full(len(group), np.inf)
    never = splat(np.inf, load(totals, 0, BYTES))
    limit, corner = splat(cutoff, never), splat(0.0, never)
    lanes, channels = lane_count(never), query.shape[1]
    store(totals, 0, never)
    first = end = 0  # The columns of the previous row that are still alive.
    for i in range(len(query)):
        if i + low > first:
            corner, first = load(totals, first * lanes, BYTES), first + 1
        stop = min(columns, i + high + 1)
        end = min(end + 1, stop)
        if channels == 1:  # With the count known, the compiler drops the loop over channels.
            left = _sweep(query, i, 1, bench, low, first, end, corner)
        else:
            left = _sweep(query, i, channels, bench, low, first, end, corner)
        while end < stop and within(left, limit):
            wall = load(walls, (end - i - low) * lanes, BYTES)
            left = add(_cost(query, i, series, end, channels, wall), left)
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
