"""Scan rows in float32 blocks, and measure in float64 only those that might be among the best.

A block holds 16 rows side by side, feature after feature, as weighted offsets from their cell's
centre in units of its radius, then half their squared norms. The screen is |x|²/2 - x·q, lowered
by the most that rounding can add, so it never rejects a true neighbour.
"""

from typing import NamedTuple

import numpy as np

from cbr.retrieve.search.best import offer
from cbr.retrieve.search.compiled import inlined, kernel, summing_kernel
from cbr.retrieve.search.lanes import first_lane, load, multiply_add, splat, within

WIDTH = 16
BYTES = 4 * WIDTH
TEAM = 6  # Queries that share each load. Their sums fill 12 of AVX2's 16 registers.
STRIP = 32_768  # Floats that stay in the second-level cache while every team passes over them.
EPSILON = float(np.finfo(np.float32).eps)
UNDERFLOW = 1e-30
OVERFLOW = 1e30


class Cells(NamedTuple):
    """Rows grouped by their nearest centre."""

    table: np.ndarray
    weights: np.ndarray
    centres: np.ndarray
    radii: np.ndarray
    starts: np.ndarray  # Cell c owns the blocks from starts[c] up to starts[c + 1].
    rows: np.ndarray  # The row in each lane of each block, or -1.
    blocks: np.ndarray


@summing_kernel
def gap(a: np.ndarray, i: int, b: np.ndarray, j: int, weights: np.ndarray) -> float:
    """The squared distance from a[i] to b[j], good enough for bounds."""
    total = 0.0
    for feature in range(len(weights)):
        total += weights[feature] * (a[i, feature] - b[j, feature]) ** 2
    return total


@inlined
def _rounded_down(squared_norm: float, features: int) -> float:
    return squared_norm * (1 - 2 * (features + 8) * EPSILON) - UNDERFLOW


@kernel
def pack(cells: Cells, cell_of_row: np.ndarray) -> None:
    """Fill in the radii, rows and blocks."""
    table, weights, centres, radii, starts, rows, blocks = cells
    features, roots = len(weights), np.sqrt(weights)
    for row, cell in enumerate(cell_of_row):
        radii[cell] = max(radii[cell], np.sqrt(gap(table, row, centres, cell, weights)))
    free = starts * WIDTH
    for row, cell in enumerate(cell_of_row):
        block, lane = divmod(free[cell], WIDTH)
        rows[free[cell]] = row
        free[cell] += 1
        at, scale, norm = block * (features + 1) * WIDTH + lane, 1 / radii[cell], 0.0
        for feature in range(features):
            offset = (table[row, feature] - centres[cell, feature]) * roots[feature] * scale
            blocks[at + feature * WIDTH] = offset
            norm += offset * offset
        blocks[at + features * WIDTH] = _rounded_down(norm, features) / 2


@inlined
def _screen_one(blocks: np.ndarray, at: int, aims: np.ndarray, limits: np.ndarray, q: int) -> int:
    """A bit for each row of the block that query q must measure."""
    features = aims.shape[1]
    a = load(blocks, at + features * WIDTH, BYTES)
    for f in range(features):
        x = load(blocks, at + f * WIDTH, BYTES)
        a = multiply_add(x, splat(aims[q, f], x), a)
    return within(a, splat(limits[q], a))


@inlined
def _screen_team(
    blocks: np.ndarray, at: int, aims: np.ndarray, limits: np.ndarray, q: int
) -> tuple[int, ...]:
    """`_screen_one` for six queries, written out so that the sums stay in registers."""
    features = aims.shape[1]
    a = b = c = d = e = g = load(blocks, at + features * WIDTH, BYTES)
    for f in range(features):
        x = load(blocks, at + f * WIDTH, BYTES)
        a = multiply_add(x, splat(aims[q, f], x), a)
        b = multiply_add(x, splat(aims[q + 1, f], x), b)
        c = multiply_add(x, splat(aims[q + 2, f], x), c)
        d = multiply_add(x, splat(aims[q + 3, f], x), d)
        e = multiply_add(x, splat(aims[q + 4, f], x), e)
        g = multiply_add(x, splat(aims[q + 5, f], x), g)
    return (
        within(a, splat(limits[q], a)),
        within(b, splat(limits[q + 1], a)),
        within(c, splat(limits[q + 2], a)),
        within(d, splat(limits[q + 3], a)),
        within(e, splat(limits[q + 4], a)),
        within(g, splat(limits[q + 5], a)),
    )


@inlined
def _limit(worst: float, scale: float, norm: float) -> float:
    """The screen's value for a row as far away as the worst one kept."""
    if not norm < OVERFLOW:
        return np.inf
    return (worst * scale * scale * (1 + 4 * EPSILON) - norm) / 2


@inlined
def _measure(
    cells: Cells,
    block: int,
    lanes: int,
    queries: np.ndarray,
    query: int,
    costs: np.ndarray,
    found: np.ndarray,
) -> None:
    while lanes:
        row = cells.rows[block * WIDTH + first_lane(lanes)]
        lanes &= lanes - 1
        if row < 0 or (costs[query, 0] == 0 and row > found[query, 0]):
            return  # The lanes that follow are padding too, or later rows that can at best tie.
        cost = 0.0
        for f in range(len(cells.weights)):
            cost += cells.weights[f] * (cells.table[row, f] - queries[query, f]) ** 2
        if cost <= costs[query, 0]:
            offer(costs, found, query, cost, row)


@kernel
def scan(
    cells: Cells,
    cell: int,
    first: int,
    end: int,
    queries: np.ndarray,
    visitors: np.ndarray,
    costs: np.ndarray,
    found: np.ndarray,
) -> None:
    """Offer the rows of one cell's blocks `first` to `end` to the queries listed in `visitors`."""
    blocks, features, count = cells.blocks, len(cells.weights), len(visitors)
    scale, roots = 1 / cells.radii[cell], np.sqrt(cells.weights)
    aims, limits = np.empty((count, features), np.float32), np.empty(count, np.float32)
    norms = np.empty(count)
    for q, query in enumerate(visitors):
        for f in range(features):
            aims[q, f] = (cells.centres[cell, f] - queries[query, f]) * roots[f] * scale
        norm = gap(queries, query, cells.centres, cell, cells.weights) * scale * scale
        norms[q] = _rounded_down(norm, features)
        limits[q] = _limit(costs[query, 0], scale, norms[q])

    stride = (features + 1) * WIDTH
    strip, in_teams = max(1, STRIP // stride), count - count % TEAM
    for start in range(first, end, strip):
        stop = min(start + strip, end)
        for team in range(0, in_teams, TEAM):
            for block in range(start, stop):
                hits = _screen_team(blocks, block * stride, aims, limits, team)
                if hits[0] | hits[1] | hits[2] | hits[3] | hits[4] | hits[5]:
                    for q in range(team, team + TEAM):
                        if hits[q - team]:
                            query = visitors[q]
                            _measure(cells, block, hits[q - team], queries, query, costs, found)
                            limits[q] = _limit(costs[query, 0], scale, norms[q])
        for q in range(in_teams, count):
            for block in range(start, stop):
                lanes = _screen_one(blocks, block * stride, aims, limits, q)
                if lanes:
                    _measure(cells, block, lanes, queries, visitors[q], costs, found)
                    limits[q] = _limit(costs[visitors[q], 0], scale, norms[q])
