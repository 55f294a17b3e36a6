"""Cutting a stream at the ends of cycles that differ in length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cbr.monitor.cycles import STANDSTILL
from cbr.monitor.rest import Rest
from cbr.monitor.rows import Rows, Window
from cbr.monitor.sources.source import Warn
from cbr.monitor.templates import CLOSE, Match, Templates
from cbr.monitor.windows import Buffer, cut_off

RECOGNISABLE = 0.25  # the cost of the poorest match that is taken
MOST_WAITING = 2.5  # in longest cycles


@dataclass(frozen=True)
class UnequalCycles:
    """The count is of the rows searched in vain, and negative while the first may be mid-cycle.

    Movement that is like no cycle is judged all the same, since it may be a new fault.
    """

    templates: Templates
    rest: Rest
    warn: Warn

    def cut(self, buffer: Buffer, rows: Rows, ended: bool = False) -> Iterator[Window]:
        gaps = np.flatnonzero(rows.missed > self._length / 4).tolist()
        for start, end in zip([0, *gaps], [*gaps, len(rows)], strict=True):
            buffer.rows = rows[start:end].after(buffer.rows)
            yield from self._search(buffer, ended or end < len(rows))

    @property
    def _length(self) -> int:
        return len(self.templates.shape.usual)

    @property
    def _step(self) -> int:
        return max(2, self._length // 10)

    def _search(self, buffer: Buffer, ended: bool) -> Iterator[Window]:
        """At fixed steps, so that the cuts do not depend on how the rows arrive."""
        while rows := buffer.rows:
            searched = abs(buffer.count)
            size = max(searched + self._step, self._length // 2)
            if size > len(rows) and not ended:
                return
            is_last, rows = ended and size >= len(rows), rows[:size]
            sign = 1 if buffer.count > 0 else -1
            windows, used = self._windows(rows, buffer.count > 0, is_last)
            yield from windows
            buffer.rows = buffer.rows[used:]
            buffer.count = max(1, size - used - self._step) if used else sign * size
        if ended:
            buffer.count = 0

    def _windows(self, rows: Rows, in_step: bool, is_last: bool) -> tuple[list[Window], int]:
        """The cycles and standstill that these rows are sure to hold, and the rows done with."""
        templates, length = self.templates, self._length
        values = templates.scaled(rows.values)
        moving = templates.moving(values)
        is_still = not moving.any() or np.isnan(values).all()
        stands = len(rows) >= length and (is_still or _is_steady(values[-length:]))
        # The next cycle may begin in the last rows of a standstill.
        done = len(rows) if is_last else len(rows) - length // 2
        if is_still:
            return ([Window.of(rows[:done], idle=True)], done) if stands else ([], done * is_last)
        if not is_last and (idle := int(moving.argmax()) - length // 2) > 0:
            return [], idle
        match = templates.best(values)
        if self._is_over(match, len(rows), is_last, stands):
            is_whole = (match.has_start or in_step) and (match.has_end or not is_last)
            in_step = in_step or templates.opens(values[0])
            start = self._true_start(match, moving, in_step)
            before = self._strange(rows[:start], values, moving, in_step, self._length / 3)
            if is_whole:
                return [*before, Window.of(self.rest.trimmed(rows[start : match.end]))], match.end
            self.warn(cut_off(rows.numbers[start]))
            return before, match.end
        if stands:
            before = self._strange(rows[:-length], values, moving, in_step, length / 3)
            return [*before, Window.of(rows[-length:done], idle=True)], done
        if is_last:
            in_step = in_step or templates.opens(values[0])
            return self._strange(rows, values, moving, in_step, self._length), len(rows)
        if len(rows) > MOST_WAITING * templates.longest:
            used = templates.longest
            return self._strange(rows[:used], values, moving, in_step, 2), used
        return [], 0

    def _is_over(self, match: Match, size: int, is_last: bool, stands: bool) -> bool:
        """A poor match may be the first part of a cycle that is still going on."""
        if match.cost > RECOGNISABLE or match.end - match.start < self._length / 3:
            return False
        is_waited_out = match.cost < CLOSE or size >= match.start + 1.2 * self.templates.longest
        return is_last or (size >= match.end + self._step and (is_waited_out or stands))

    def _true_start(self, match: Match, moving: np.ndarray, in_step: bool) -> int:
        """Movement that leads straight into a cycle is part of it, unless it is a cycle itself."""
        still = np.flatnonzero(~moving[: max(0, match.start - self._step // 2)])
        start = int(still.max(initial=-1)) + 1
        if match.start - start > self._length / 2 or not (start or in_step):
            return match.start
        return start if not start or match.start - start > self._step else match.start

    def _strange(
        self, rows: Rows, values: np.ndarray, moving: np.ndarray, in_step: bool, shortest: float
    ) -> list[Window]:
        """The movement or stall in rows that hold no known cycle, unless it is a cut-off one."""
        moves = np.flatnonzero(moving[: len(rows)])
        if len(moves) < self._step:
            stuck = np.flatnonzero(self.rest.away(rows.values))
            is_stuck = in_step and len(stuck) >= self._length / 4
            return [Window.of(rows[stuck[0] : stuck[-1] + 1], idle=True)] if is_stuck else []
        span = slice(int(moves[0]), int(moves[-1]) + 1)
        if _is_steady(values[span]) or not self.rest.away(rows.values[span]).any():
            return []
        if in_step and span.stop - span.start >= shortest:
            return [Window.of(rows[span])]
        self.warn(cut_off(rows.numbers[span.start]))
        return []


def _is_steady(scaled: np.ndarray) -> bool:
    return not (scaled.std(axis=0) > STANDSTILL).any()
