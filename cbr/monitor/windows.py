"""Cutting a stream into windows: sliding ones, or whole machine cycles."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbr.monitor.rows import Rows, Window
from cbr.monitor.sources.source import Warn

FEWEST_CYCLES = 5
ALIKE, RECOGNISABLE = 0.8, 0.5  # correlations with the usual cycle
LONGEST_CYCLE = 20  # in usual cycles
_PAUSES = ("", "false", "off", "no")


@dataclass
class Buffer:
    rows: Rows | None = None
    count: int = 0  # what it counts is up to the cutter


class Cutter(Protocol):
    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]: ...


@dataclass(frozen=True)
class Sliding:
    """Windows end at `length` and every `hop` rows from there, or earlier down to `shortest`."""

    length: int
    hop: int
    shortest: int
    context: int = 0

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        gaps = np.flatnonzero(rows.missed > max(5, self.length / 4)).tolist()
        for start, end in zip([0, *gaps], [*gaps, len(rows)], strict=True):
            if start in gaps:  # too much is lost to bridge
                buffer.rows, buffer.count = None, 0
            yield from self._slide(buffer, rows[start:end])

    def _slide(self, buffer: Buffer, rows: Rows) -> Iterator[Window]:
        both, before = rows.after(buffer.rows), buffer.count
        kept = max(self.length, self.context + self.hop)
        buffer.rows, buffer.count = both[-kept:], before + len(rows)
        first = max(before + 1, self.shortest)
        for count in range(first + (self.length - first) % self.hop, buffer.count + 1, self.hop):
            end = len(both) - (buffer.count - count)
            recent = both[max(0, end - kept) : end]
            new = self.hop if count - self.hop >= self.shortest else len(recent)
            yield Window(recent, min(self.length, len(recent)), new)


@dataclass(frozen=True)
class MarkedCycles:
    """A cycle lasts while a column keeps its value: a counter, or a flag that is off between."""

    length: int
    counts_from_zero: bool
    warn: Warn

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        rows = rows.after(buffer.rows)
        marks = rows.labels[:, -1]
        starts = [0, *np.flatnonzero(marks[1:] != marks[:-1]) + 1]
        if ended or len(rows) - starts[-1] > LONGEST_CYCLE * self.length:
            starts.append(len(rows))
        buffer.rows = rows[starts[-1] :]
        for start, end in itertools.pairwise(starts):
            mark = marks[start].lower() if end > start else ""
            is_zero = not mark.strip("0.")
            if mark in _PAUSES or (is_zero and (buffer.count or not self.counts_from_zero)):
                continue
            buffer.count += 1
            # Only the stream's ends and lost rows cut a cycle off. Elsewhere, short is a symptom.
            at_edge = (start == 0 and buffer.count == 1) or (ended and end == len(rows))
            lost = rows.missed[start + 1 : end].sum() > self.length / 4
            if end - start < (0.8 if at_edge else 0.25) * self.length or end - start < 2 or lost:
                self.warn(f"Insufficient data: the cycle at row {rows.numbers[start]} is cut off.")
            else:
                yield Window(rows[start:end], end - start, end - start)


@dataclass(frozen=True, eq=False)
class ShapedCycles:
    """Finds each cycle by its likeness to the usual one. The count is of rows already used."""

    columns: np.ndarray  # the sensors that follow the cycle
    scales: np.ndarray
    usual: np.ndarray
    even: bool  # whether all the cases are equally long

    @classmethod
    def of(cls, cases: list[np.ndarray], length: int) -> Self | None:
        """None if the cases do not share a shape, and so are no cycles."""
        if len(cases) < FEWEST_CYCLES or length < 8:
            return None
        shapes = np.array([_centred(_stretched(case, length)) for case in cases])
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
        usual = shapes[:, :, columns].mean(axis=0) / scales
        return cls(columns, scales, usual, all(len(case) == length for case in cases))

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        length = len(self.usual)
        slack = length // 5
        buffer.rows = rows.after(buffer.rows)
        while len(rows := buffer.rows) >= (used := buffer.count) + length:
            likeness, sizes = self._likeness(rows.values[: used + 2 * length])
            start = self._start(likeness, used, ended)
            if start is None:
                return
            if sizes[start] > 0.2:  # otherwise the machine stands still
                yield Window(
                    rows[start : start + length], length, min(length, start + length - used)
                )
            buffer.rows, buffer.count = rows[start + length - slack :], slack

    def _start(self, likeness: np.ndarray, used: int, ended: bool) -> int | None:
        """Where the next cycle begins, looking no further ahead than is needed to be sure."""
        length = len(self.usual)
        for reach, needed in ((0, 0.98), (length // 5, ALIKE), (length, RECOGNISABLE)):
            if used + reach >= len(likeness) and not ended:
                return None
            best = int(likeness[: used + reach + 1].argmax())
            if self.even and 1 - likeness[used] < 3 * (1 - likeness[best]) + 1e-9:
                best = used
            is_peak = best < used + reach or (self.even and best == used) or reach == length
            if likeness[best] >= needed and is_peak and (self.even or reach):
                return best
        return used

    def _likeness(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each start: the correlation with the usual cycle, and the size beside it."""
        known = _centred(values[:, self.columns]) / self.scales
        length, size = len(self.usual), np.linalg.norm(self.usual)
        views = sliding_window_view(known, length, axis=0)
        products = np.einsum("wst,ts->w", views, self.usual)
        squares = np.einsum("wst,wst->w", views, views) - (views.sum(axis=2) ** 2).sum(1) / length
        sizes = np.sqrt(np.maximum(squares, 1e-12))
        return products / sizes / size, sizes / size


def _stretched(values: np.ndarray, length: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, length).round().astype(int)]


def _centred(values: np.ndarray) -> np.ndarray:
    """A missing value counts as the mean. Rounding error gives a constant sensor no shape."""
    values = values - np.fmax.reduce(values)
    means = np.nansum(values, 0) / np.maximum(np.isfinite(values).sum(0), 1)
    return np.nan_to_num(values - means)
