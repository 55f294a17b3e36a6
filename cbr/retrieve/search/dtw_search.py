"""Exact DTW search: order by a lower bound, screen in float32, and settle the rest in float64."""

from dataclasses import dataclass
from heapq import heapify, heappop
from typing import NamedTuple

import numpy as np

from cbr.retrieve.search.best import NO_ROW, Neighbours, nothing_found, offer
from cbr.retrieve.search.compiled import kernel
from cbr.retrieve.search.dtw_bounds import lower_bounds
from cbr.retrieve.search.dtw_lanes import BYTES, Bench, warp_group

EPSILON = float(np.finfo(np.float32).eps)
FAR = 1e15  # A query beyond this could overflow float32, so it skips the screen.


class PackedSeries(NamedTuple):
    """Weighted series, end to end."""

    starts: np.ndarray  # Series i fills the steps from starts[i] up to starts[i + 1].
    exact: np.ndarray
    rough: np.ndarray  # (exact - origin) / spread, in float32 and within [-1, 1].
    origin: np.ndarray
    spread: float
    longest: int
    radius: int


@dataclass(frozen=True)
class DtwSearch:
    cases: list[np.ndarray]
    roots: np.ndarray  # Of the channels' weights.
    by_length: np.ndarray
    stored: PackedSeries

    @classmethod
    def build(cls, cases: list[np.ndarray], weights: np.ndarray, radius: int) -> "DtwSearch":
        roots = np.sqrt(weights)
        exact, starts = _end_to_end(cases, roots)
        origin, lengths = exact.mean(axis=0), np.diff(starts)
        centred = exact - origin
        spread = float(max(centred.max(), -centred.min())) or 1.0
        rough = (centred / spread).astype(np.float32).ravel()
        stored = PackedSeries(
            starts, exact.ravel(), rough, origin, spread, int(lengths.max()), radius
        )
        return cls(cases, roots, lengths.argsort(kind="stable"), stored)

    @property
    def work(self) -> int:
        # Bounds are expected to spare nine cells in ten.
        return self.stored.exact.size * (1 + min(self.stored.longest, 2 * self.stored.radius) // 10)

    def search(
        self, queries: list[np.ndarray], k: int, part: int = 0, parts: int = 1
    ) -> Neighbours:
        best = nothing_found(len(queries), k)
        if queries:
            rows = np.ascontiguousarray(self.by_length[part::parts])
            size = max(map(len, queries)), self.stored.longest, len(self.roots)
            coarse, fine = Bench.sized(*size, np.float32), Bench.sized(*size, np.float64)
            _search(self.stored, rows, *_end_to_end(queries, self.roots), coarse, fine, *best)
        return best


def _end_to_end(series: list[np.ndarray], roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate(series) * roots, np.array([0, *map(len, series)]).cumsum()


@kernel
def _search(
    stored: PackedSeries,
    rows: np.ndarray,
    queries: np.ndarray,
    query_starts: np.ndarray,
    coarse: Bench,
    fine: Bench,
    best: np.ndarray,
    found: np.ndarray,
) -> None:
    for number in range(len(best)):
        query = queries[query_starts[number] : query_starts[number + 1]]
        close, cutoff = _screen(stored, rows, query, best.shape[1], coarse)
        for start in range(0, len(close), BYTES // 8):
            group, cutoff = close[start : start + BYTES // 8], min(cutoff, best[number, 0])
            costs = warp_group(
                query, stored.exact, stored.starts, group, stored.radius, cutoff, fine
            )
            for lane, row in enumerate(group):
                offer(best, found, number, costs[lane], row)


@kernel
def _screen(
    stored: PackedSeries, rows: np.ndarray, query: np.ndarray, k: int, bench: Bench
) -> tuple[np.ndarray, float]:
    """The rows that may be among the k best, and a cost that k of them do not exceed."""
    rough, peak = np.empty(query.shape, np.float32), 0.0
    for step in range(len(query)):
        for channel in range(query.shape[1]):
            scaled = (query[step, channel] - stored.origin[channel]) / stored.spread
            rough[step, channel], peak = scaled, max(peak, abs(scaled))
    if peak > FAR:
        return rows, np.inf
    # What float32 can do to two distances: by rounding the inputs, and by summing along a path.
    terms = (len(query) + stored.longest) * query.shape[1]
    margin, factor = 2 * EPSILON * (1 + peak) * np.sqrt(terms), np.exp(EPSILON * (terms + 8))

    bounds = lower_bounds(rough, stored.rough, stored.starts, rows, stored.radius)
    best, found = np.full((1, k), np.inf), np.full((1, k), NO_ROW)
    waiting, cutoff = [(bounds[place], row) for place, row in enumerate(rows)], np.inf
    heapify(waiting)  # Cheaper than sorting, since most rows never get their turn.
    group, measured = np.empty(BYTES // 4, np.int64), []
    while waiting and waiting[0][0] <= cutoff:
        size = 0
        while size < len(group) and waiting and waiting[0][0] <= cutoff:
            group[size] = heappop(waiting)[1]
            size += 1
        costs = warp_group(
            rough, stored.rough, stored.starts, group[:size], stored.radius, cutoff, bench
        )
        for lane in range(size):
            offer(best, found, 0, costs[lane], group[lane])
            measured.append((costs[lane], group[lane]))
        cutoff = ((np.sqrt(best[0, 0]) * factor + margin) * factor) ** 2
    return np.array([row for cost, row in measured if cost <= cutoff]), cutoff * stored.spread**2
