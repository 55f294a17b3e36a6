"""Exact weighted Euclidean search that skips cells by geometry. A plain scan is a single cell."""

from dataclasses import dataclass

import numpy as np

from cbr.retrieve.search.best import Neighbours, nothing_found
from cbr.retrieve.search.blocks import WIDTH, Cells, gap, pack, scan
from cbr.retrieve.search.compiled import kernel
from cbr.retrieve.search.lanes import aligned_zeros

BATCH = 512  # Queries that walk the cells together.
SLACK = 1e-9  # Far more than float64 rounding can move a bound.
LEAST_RADIUS = 1e-140  # Keeps the scale of a cell of identical rows finite.


@dataclass(frozen=True)
class CellSearch:
    cells: Cells

    @classmethod
    def flat(cls, table: np.ndarray, weights: np.ndarray) -> "CellSearch":
        centre = np.median(table[:: 1 + len(table) // 256], axis=0, keepdims=True)
        return cls.grouped(table, weights, centre, np.zeros(len(table), np.int64))

    @classmethod
    def grouped(
        cls, table: np.ndarray, weights: np.ndarray, centres: np.ndarray, nearest: np.ndarray
    ) -> "CellSearch":
        """`nearest` must be each row's nearest centre: the search relies on it."""
        sizes = np.bincount(nearest, minlength=len(centres))
        used = sizes > 0
        starts = np.concatenate([[0], np.cumsum(-(-sizes[used] // WIDTH))])
        lanes = int(starts[-1]) * WIDTH
        radii, rows = np.full(used.sum(), LEAST_RADIUS), np.full(lanes, -1)
        blocks = aligned_zeros(lanes * (len(weights) + 1), np.float32)
        cells = Cells(table, weights, centres[used], radii, starts, rows, blocks)
        pack(cells, (np.cumsum(used) - 1)[nearest])
        return cls(cells)

    @property
    def cases(self) -> np.ndarray:
        return self.cells.table

    @property
    def work(self) -> int:
        # An index is expected to read a few cells.
        return self.cells.table.size // max(1, len(self.cells.centres) // 16)

    def search(self, queries: np.ndarray, k: int, part: int = 0, parts: int = 1) -> Neighbours:
        costs, rows = nothing_found(len(queries), k)
        for start in range(0, len(queries), BATCH):
            batch = slice(start, start + BATCH)
            _walk(self.cells, queries[batch], costs[batch], rows[batch], part, parts)
        return costs, rows

    def share_read(self, queries: np.ndarray, k: int) -> float:
        """The share of the blocks that these queries read, on average."""
        read = _walk(self.cells, queries, *nothing_found(len(queries), k), 0, 1)
        return read / (len(queries) * self.cells.starts[-1])


@kernel
def _walk(
    cells: Cells, queries: np.ndarray, costs: np.ndarray, found: np.ndarray, part: int, parts: int
) -> int:
    """Visit each query's own cell, then the others in reach. Returns the number of blocks read."""
    centres, weights, count = cells.centres, cells.weights, len(queries)
    gaps, homes = np.empty((len(centres), count)), np.zeros(count, np.int64)
    home_gaps = np.full(count, np.inf)
    for cell in range(len(centres)):
        for query in range(count):
            gaps[cell, query] = gap(queries, query, centres, cell, weights)
            if gaps[cell, query] < home_gaps[query]:
                homes[query], home_gaps[query] = cell, gaps[cell, query]

    visitors, read = np.empty(count, np.int64), 0
    for at_home in (True, False):
        for cell in range(len(centres)):
            visiting, radius = 0, cells.radii[cell]
            for query in range(count):
                if (homes[query] == cell) != at_home:
                    continue
                away, reach = gaps[cell, query], np.sqrt(costs[query, 0])
                # The triangle inequality: the whole ball is out of reach.
                if away * (1 - SLACK) > (radius + reach) ** 2:
                    continue
                # The cell lies beyond the plane halfway between its centre and the query's own.
                lead = away - home_gaps[query] - SLACK * (away + radius**2)
                if lead > 2 * reach**2 and lead > 2 * reach * np.sqrt(
                    gap(centres, cell, centres, homes[query], weights)
                ):
                    continue
                visitors[visiting] = query
                visiting += 1
            if visiting:
                start, size = cells.starts[cell], cells.starts[cell + 1] - cells.starts[cell]
                first, end = start + size * part // parts, start + size * (part + 1) // parts
                scan(cells, cell, first, end, queries, visitors[:visiting], costs, found)
                read += visiting * (end - first)
    return read
