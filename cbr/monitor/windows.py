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
    done: int = 0  # the count at the last sliding window


class Cutter(Protocol):
    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]: ...


@dataclass(frozen=True)
class Sliding:
    """Windows end at `length` and every `hop` rows from there, or earlier down to `shortest`."""

    length: int
    hop: int
    shortest: int
    context: int = 0
    last: int = 0  # if any, so many rows before a gap or the end are worth a window

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        gaps = np.flatnonzero(rows.missed > max(5, self.length / 4)).tolist()
        for start, end in zip([0, *gaps], [*gaps, len(rows)], strict=True):
            if start in gaps:  # too much is lost to bridge
                yield from self._rest(buffer)
                buffer.rows, buffer.count, buffer.done = None, 0, 0
            yield from self._slide(buffer, rows[start:end])
        if ended:
            yield from self._rest(buffer)

    def _rest(self, buffer: Buffer) -> Iterator[Window]:
        if buffer.rows and len(buffer.rows) > 1 and 0 < self.last <= buffer.count - buffer.done:
            yield self._window(buffer, buffer.rows, buffer.count)

    def _window(self, buffer: Buffer, recent: Rows, count: int) -> Window:
        new, buffer.done = count - buffer.done, count
        return Window(recent, min(self.length, len(recent)), min(new, len(recent)))

    def _slide(self, buffer: Buffer, rows: Rows) -> Iterator[Window]:
        both, before = rows.after(buffer.rows), buffer.count
        kept = max(self.length, self.context + self.hop)
        buffer.rows, buffer.count = both[-kept:], before + len(rows)
        first = max(before + 1, self.shortest)
        for count in range(first + (self.length - first) % self.hop, buffer.count + 1, self.hop):
            end = len(both) - (buffer.count - count)
            yield self._window(buffer, both[max(0, end - kept) : end], count)


def cut_off(row: int) -> str:
    return f"Insufficient data: the cycle at row {row} is cut off."
