"""Cutting a stream into the cycles that a column marks."""

import itertools
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from cbr.monitor.rest import Rest
from cbr.monitor.rows import Rows, Window
from cbr.monitor.sources.source import Warn
from cbr.monitor.windows import Buffer, cut_off

_PAUSES = ("", "false", "off", "no")


@dataclass(frozen=True)
class MarkedCycles:
    """A cycle lasts while a column keeps its value: a counter, or a flag that is off between.

    The count is of the cycles so far, and negative while the mark has stood for too long.
    """

    length: int
    overdue: int  # rows, more than any known cycle has
    rest: Rest
    counts_from_zero: bool
    warn: Warn

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        rows = rows.after(buffer.rows)
        marks = rows.labels[:, -1]
        changes = np.flatnonzero(marks[1:] != marks[:-1]) + 1
        for start, end in itertools.pairwise([0, *changes, len(rows)] if rows else []):
            run, mark = rows[start:end], marks[start].lower()
            is_zero = not mark.strip("0.")
            is_pause = mark in _PAUSES or (
                is_zero and (buffer.count > 0 or not self.counts_from_zero)
            )
            while len(run) > (self.length if is_pause else self.overdue):
                if is_pause:
                    used = self.length
                    yield Window.of(run[:used], idle=True)
                else:
                    buffer.count = -max(1, abs(buffer.count))
                    used = yield from self._stood(run[: self.overdue])
                run = run[used:]
            if end == len(rows) and not ended:
                buffer.rows = run
                return
            has_stood, buffer.count = buffer.count < 0, abs(buffer.count) + (not is_pause)
            # A counter's cycle takes in the pause beside it.
            if has_stood or (len(run) > self.length and self.rest.away(run.values).any()):
                run = run[self._movement(run)]
            if run and not is_pause:
                at_edge = (start == 0 and buffer.count == 1) or (ended and end == len(rows))
                yield from self._whole(run, at_edge)
        buffer.rows = None

    def _stood(self, rows: Rows) -> Generator[Window, None, int]:
        """A counter stands while the machine does. Returns how many rows are done with."""
        span = self._movement(rows)
        # A cycle that begins late may not be over yet, so the rest before it goes first.
        if span.start > self.rest.lead or self.rest.away(rows.values).all():
            used = min(span.start or self.length, self.length)
            yield Window.of(rows[:used], idle=True)
            return used
        yield from self._whole(rows[span], at_edge=rows.numbers[0] == 1)
        return int(span.stop)

    def _movement(self, rows: Rows) -> slice:
        """Without more rest around it than a cycle has."""
        away = np.flatnonzero(self.rest.away(rows.values))
        if not len(away):
            return slice(len(rows), len(rows))
        first, last = int(away[0]), int(away[-1])
        return slice(max(0, first - self.rest.lead), min(len(rows), last + 1 + self.rest.tail))

    def _whole(self, rows: Rows, at_edge: bool) -> Iterator[Window]:
        """Only the stream's ends and lost rows cut a cycle off. Elsewhere, short is a symptom."""
        lost = rows.missed[1:].sum() > self.length / 4
        if len(rows) < max(2, (0.8 if at_edge else 0.25) * self.length) or lost:
            self.warn(cut_off(rows.numbers[0]))
        else:
            yield Window.of(self.rest.trimmed(rows))
