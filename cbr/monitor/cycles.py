"""What the cases of a machine's cycle have in common, and cutting a stream at equal cycles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbr.monitor.rest import Rest
from cbr.monitor.rows import Rows, Window
from cbr.monitor.windows import Buffer

ALIKE, RECOGNISABLE = 0.8, 0.5  # correlations with the usual cycle
SHORTEST_CYCLE = 8  # rows
STANDSTILL = 0.2  # of the usual cycle's swing


@dataclass(frozen=True, eq=False)
class Shape:
    columns: np.ndarray  # the sensors that follow the cycle
    scales: np.ndarray
    usual: np.ndarray  # about its mean, in those scales

    @classmethod
    def of(cls, cases: list[np.ndarray], length: int) -> Self | None:
        """None if the cases do not share a shape, and so are no cycles."""
        if len(cases) < 2 or length < SHORTEST_CYCLE:
            return None
        shapes = np.array([_centred(stretched(case, length)) for case in cases])
        others = shapes.sum(axis=0) - shapes
        norms = np.linalg.norm(shapes, axis=1) * np.linalg.norm(others, axis=1)
        likeness = (shapes * others).sum(axis=1) / np.maximum(norms, 1e-300)
        # Windows of one long drift are alike too, but never come back to where they began.
        starts = _centred(np.array([case[0] for case in cases]))
        returns = starts.std(axis=0) < 3 * shapes.std(axis=(0, 1))
        follows = returns & (np.quantile(likeness, 0.25, axis=0) > ALIKE)
        if not len(columns := np.flatnonzero(follows)):
            return None
        scales = shapes[:, :, columns].std(axis=(0, 1))
        return cls(columns, scales, shapes[:, :, columns].mean(axis=0) / scales)

    def fits(self, case: np.ndarray) -> bool:
        """Whether a case is one whole cycle, sound or not."""
        if not 1 / 3 < len(case) / len(self.usual) < 2:
            return False
        likeness, _ = self.likeness(stretched(case, len(self.usual)))
        return bool(likeness[0] > RECOGNISABLE)

    def likeness(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each start: the correlation with the usual cycle, and the size beside it."""
        known = _centred(values[:, self.columns]) / self.scales
        length, size = len(self.usual), np.linalg.norm(self.usual)
        views = sliding_window_view(known, length, axis=0)
        products = np.einsum("wst,ts->w", views, self.usual)
        squares = np.einsum("wst,wst->w", views, views) - (views.sum(axis=2) ** 2).sum(1) / length
        sizes = np.sqrt(np.maximum(squares, 1e-12))
        return products / sizes / size, sizes / size


@dataclass(frozen=True, eq=False)
class EqualCycles:
    """Finds each cycle by its likeness to the usual one. The count is of rows already used."""

    shape: Shape
    rest: Rest

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        length = len(self.shape.usual)
        slack = length // 5
        buffer.rows = rows.after(buffer.rows)
        while len(rows := buffer.rows) >= (used := buffer.count) + length:
            likeness, sizes = self.shape.likeness(rows.values[: used + 2 * length])
            start = self._start(likeness, used, ended)
            if start is None:
                return
            between = rows[used:start]
            inner = between.values[slack // 6 : len(between) - slack // 6]  # cuts may be a row out
            if used and len(between) > slack and self.rest.away(inner).all():
                yield Window.of(between, idle=True)
            cycle = rows[start : start + length]
            is_cycle = sizes[start] > STANDSTILL and (
                likeness[start] > ALIKE or self.rest.away(cycle.values).any()
            )
            if is_cycle:
                cycle = self.rest.trimmed(cycle)
            yield Window(cycle, len(cycle), min(len(cycle), start + length - used), not is_cycle)
            buffer.rows, buffer.count = rows[start + length - slack :], slack

    def _start(self, likeness: np.ndarray, used: int, ended: bool) -> int | None:
        """Where the next cycle begins, looking no further ahead than is needed to be sure."""
        length = len(self.shape.usual)
        for reach, needed in ((0, 0.98), (length // 5, ALIKE), (length, RECOGNISABLE)):
            if used + reach >= len(likeness) and not ended:
                return None
            best = int(likeness[: used + reach + 1].argmax())
            if 1 - likeness[used] < 3 * (1 - likeness[best]) + 1e-9:
                best = used
            is_peak = best < used + reach or best == used
            if likeness[best] >= needed and is_peak:
                return best
        return used


def stretched(values: np.ndarray, length: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, length).round().astype(int)]


def _centred(values: np.ndarray) -> np.ndarray:
    """A missing value counts as the mean. Rounding error gives a constant sensor no shape."""
    values = values - np.fmax.reduce(values)
    means = np.nansum(values, 0) / np.maximum(np.isfinite(values).sum(0), 1)
    return np.nan_to_num(values - means)
