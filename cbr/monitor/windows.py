"""Cutting a stream into windows: sliding ones, or the cycles that a column marks."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cbr.monitor.rows import Rows, Window
from cbr.monitor.sources.source import Warn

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
    last: int = 0  # if any, so many rows at the stream's end are worth a window of their own

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        gaps = np.flatnonzero(rows.missed > max(5, self.length / 4)).tolist()
        for start, end in zip([0, *gaps], [*gaps, len(rows)], strict=True):
            if start in gaps:  # too much is lost to bridge
                buffer.rows, buffer.count = None, 0
            yield from self._slide(buffer, rows[start:end])
        left = (
            buffer.count if buffer.count < self.length else (buffer.count - self.length) % self.hop
        )
        if ended and buffer.rows and 0 < self.last <= left:
            yield Window(
                buffer.rows, min(self.length, len(buffer.rows)), min(left, len(buffer.rows))
            )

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
                self.warn(cut_off(rows.numbers[start]))
            else:
                yield Window(rows[start:end], end - start, end - start)


def cut_off(row: int) -> str:
    return f"Insufficient data: the cycle at row {row} is cut off."
