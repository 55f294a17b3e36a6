"""Cutting a stream into windows: what all cutters share, and sliding ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cbr.monitor.rows import Rows, Window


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


def cut_off(row: int) -> str:
    return f"Insufficient data: the cycle at row {row} is cut off."
