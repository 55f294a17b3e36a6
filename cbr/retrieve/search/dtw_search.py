"""Exact DTW search: order by a lower bound, screen in float32, and settle the rest in float64."""

from dataclasses import dataclass

import numpy as np

from cbr.retrieve.search.best import NO_ROW, Neighbours, nothing_found, offer
from cbr.retrieve.search.compiled import kernel
from cbr.retrieve.search.dtw_bounds import lower_bounds
from cbr.retrieve.search.dtw_lanes import BYTES, Bench, warp_group

EPSILON = float(np.finfo(np.float32).eps)
FAR = 1e15  # Beyond this the rounding allowance admits every case anyway.


@dataclass(frozen=True)
class DtwSearch:
    cases: list[np.ndarray]
    roots: np.ndarray  # Of the channels' weights.
    radius: int
    starts: np.ndarray  # Series i fills the steps from starts[i] up to starts[i + 1].
    by_length: np.ndarray
    exact: np.ndarray
    rough: np.ndarray  # (exact - origin) / spread, in float32 and within [-1, 1].
    origin: np.ndarray
    spread: float

    @classmethod
    def build(cls, cases: list[np.ndarray], weights: np.ndarray, radius: int) -> "DtwSearch":
        lengths, roots = np.array([len(series) for series in cases]), np.sqrt(weights)
        exact = np.concatenate(cases) * roots
        origin = exact.mean(axis=0)
        centred = exact - origin
        spread = float(max(centred.max(), -centred.min())) or 1.0
        rough = (centred / spread).astype(np.float32).ravel()
        starts, by_length = np.append(0, lengths.cumsum()), lengths.argsort(kind="stable")
        return cls(cases, roots, radius, starts, by_length, exact.ravel(), rough, origin, spread)

    @property
    def longest(self) -> int:
        return len(self.cases[self.by_length[-1]])

    @property
    def work(self) -> int:
        # Bounds are expected to spare nine cells in ten.
        return self.exact.size * (1 + min(self.longest, 2 * self.radius) // 10)

    def search(
        self, queries: list[np.ndarray], k: int, part: int = 0, parts: int = 1
    ) -> Neighbours:
        costs, found = nothing_found(len(queries), k)
        rows = np.ascontiguousarray(self.by_length[part::parts])
        size = max(map(len, queries), default=0), self.longest, len(self.roots)
        coarse, fine = Bench.sized(*size, np.float32), Bench.sized(*size, np.float64)
        for number, series in enumerate(queries):
            query = series * self.roots
            close, cutoff = self._screen(query, rows, k, coarse)
            heap = costs[number : number + 1], found[number : number + 1]
            _settle(query, self.exact, self.starts, close, self.radius, cutoff, fine, *heap)
        return costs, found

    def _screen(
        self, query: np.ndarray, rows: np.ndarray, k: int, bench: Bench
    ) -> tuple[np.ndarray, float]:
        """The rows that rounding leaves in doubt, and a cost that k of them do not exceed."""
        scaled = (query - self.origin) / self.spread
        peak, steps, channels = (
            float(np.abs(scaled).max()),
            len(query) + self.longest,
            len(self.roots),
        )
        if peak > FAR:
            return rows, np.inf
        # What float32 can do to two distances: by rounding the inputs, and by summing along a path.
        margin = 2 * EPSILON * (1 + peak) * (steps * channels) ** 0.5
        factor = float(np.exp(EPSILON * (steps * channels + 8)))
        rough = scaled.astype(np.float32)
        bounds = lower_bounds(rough, self.rough, self.starts, rows, self.radius)
        order = bounds.argsort()
        close, cutoff = _close_rows(
            rough,
            self.rough,
            self.starts,
            rows[order],
            bounds[order],
            self.radius,
            k,
            margin,
            factor,
            bench,
        )
        return close, cutoff * self.spread**2


@kernel
def _close_rows(
    query: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    radius: int,
    k: int,
    margin: float,
    factor: float,
    bench: Bench,
) -> tuple[np.ndarray, float]:
    best, found = np.full((1, k), np.inf), np.full((1, k), NO_ROW)
    costs, cutoff, done = np.empty(len(rows)), np.inf, 0
    while done < len(rows) and bounds[done] <= cutoff:
        end = min(done + BYTES // 4, len(rows))
        while bounds[end - 1] > cutoff:
            end -= 1
        group = warp_group(query, values, starts, rows[done:end], radius, cutoff, bench)
        for cost in group:
            costs[done] = cost
            offer(best, found, 0, cost, rows[done])
            done += 1
        cutoff = ((np.sqrt(best[0, 0]) * factor + margin) * factor) ** 2
    return rows[:done][costs[:done] <= cutoff], cutoff


@kernel
def _settle(
    query: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    radius: int,
    cutoff: float,
    bench: Bench,
    best: np.ndarray,
    found: np.ndarray,
) -> None:
    for start in range(0, len(rows), BYTES // 8):
        group = rows[start : start + BYTES // 8]
        costs = warp_group(query, values, starts, group, radius, min(cutoff, best[0, 0]), bench)
        for lane, row in enumerate(group):
            offer(best, found, 0, costs[lane], row)
