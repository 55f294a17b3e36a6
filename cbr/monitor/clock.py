"""A stream's time column, and putting up with late, repeated and missing samples."""

import math
import re
import zlib
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from casebase.cells.dates import EPOCH, AmbiguousDateError, looks_like_date, parse_dates
from casebase.cells.numbers import to_number
from casebase.cells.text import CellError
from casebase.read.axes import seconds_per_unit
from casebase.read.grid_layout import CLOCK
from cbr.features.series import sensor_key
from cbr.monitor.records import letters
from cbr.monitor.rows import Rows
from cbr.monitor.sources.source import Warn

REMEMBERED = 2000
LATE_IN_A_ROW = 10  # then it is the clock that was set back
STEPS_KEPT, COUNTS_KEPT = 50, 3
_COUNTER = re.compile(
    r"(msg|message|sample|packet|frame|row)?(seq|sequence|counter|count|cnt|index|idx|id|n|i|no)?"
    r"(no|nr|num|number|id)?(?<=.)"
)


@dataclass(frozen=True)
class Clock:
    """The columns that tell the time: a number with its unit, or a date and a time of day."""

    number: int | None = None
    unit: float = 1.0
    words: tuple[int, ...] = ()

    @classmethod
    def find(cls, titles: list[str], cells: list[str], taken: list[str]) -> Self:
        keys = set(map(sensor_key, taken))
        free = [at for at, title in enumerate(titles) if sensor_key(title) not in keys]
        for at in free:
            value = to_number(cells[at])
            if value is not None and (unit := seconds_per_unit(titles[at], value + np.arange(2))):
                return cls(at, unit)
        dates = [at for at in free if looks_like_date(cells[at])]
        return cls(words=(*dates[:1], *[at for at in free if CLOCK.fullmatch(cells[at])][:1]))

    def of_table(self, table: np.ndarray) -> np.ndarray:
        if self.number is None:
            return np.full(len(table), np.nan)
        return np.where(np.isfinite(times := table[:, self.number]), times * self.unit, np.nan)

    def of_cells(self, cells: list[str]) -> float:
        if self.number is not None:
            value = to_number(cells[self.number])
            return math.nan if value is None else value * self.unit
        return sum(_seconds(cells[at]) for at in self.words) if self.words else math.nan


def counter_in(titles: list[str], taken: list[str]) -> int | None:
    """The column that may number the messages."""
    keys = set(map(sensor_key, taken))
    named = (at for at, title in enumerate(titles) if _COUNTER.fullmatch(letters(title)))
    return next((at for at in named if sensor_key(titles[at]) not in keys), None)


def skipped_by(counts: np.ndarray, before: list[float]) -> np.ndarray:
    """Before each row, how many a counter left out that had gone in even steps until then."""
    steps = np.diff([*[math.nan] * (COUNTS_KEPT - len(before)), *before, *counts])
    earlier, usual, step = steps[:-2], steps[1:-1], steps[2:]
    with np.errstate(all="ignore"):
        return np.where((earlier == usual) & (usual > 0) & (step > usual), step // usual - 1, 0)


@dataclass
class Order:
    latest: float | None = None
    seen: dict[str, None] = field(default_factory=dict)  # marks of the last rows, oldest first
    steps: deque[float] = field(default_factory=lambda: deque(maxlen=STEPS_KEPT))
    dropped: int = 0
    late: Rows | None = None  # rows that may yet prove to follow a clock that was set back
    usual_gap: float = 0  # the most rows that the sender has left out twice, as between cycles
    longest_gap: float = 0

    @property
    def step(self) -> float | None:
        return sorted(self.steps)[len(self.steps) // 2] if self.steps else None

    def sift(self, rows: Rows, drop_late: bool, warn: Warn) -> Rows:
        """Without repeated rows, and with the samples counted that each gap took."""
        if np.isnan(rows.times).all():
            return rows
        waiting = len(self.late or ())
        rows = rows.after(self.late)
        missed, late, kept = rows.missed.copy(), list(range(waiting)), []
        for at in range(waiting, len(rows)):
            time = float(rows.times[at])
            if math.isnan(time):
                kept.append(at)
            elif self._is_repeat(time, rows.values[at]):
                self._drop(rows.numbers[at : at + 1], warn)
            elif drop_late and self.latest is not None and time < self.latest:
                late.append(at)
                if len(late) == LATE_IN_A_ROW:
                    warn(f"The stream's clock went back at row {rows.numbers[late[0]]}.")
                    missed[late[0]], self.latest = math.inf, time
                    kept, late = kept + late, []
            else:
                if late:
                    self._drop(rows.numbers[late], warn)
                missed[at] = max(missed[at], self._advance(time))
                kept.append(at)
                late = []
        self.late = rows[late] if late else None
        return replace(rows, missed=missed)[np.array(kept, int)]

    def _is_repeat(self, time: float, values: np.ndarray) -> bool:
        """A coarse clock gives several rows one time, so the values must agree too."""
        mark = f"{time} {zlib.crc32(values.tobytes())}"
        if mark in self.seen:
            return True
        self.seen[mark] = None
        if len(self.seen) > REMEMBERED:
            del self.seen[next(iter(self.seen))]
        return False

    def _advance(self, time: float) -> float:
        step, usual = 0.0 if self.latest is None else time - self.latest, self.step
        self.latest = time
        if step > 0:
            self.steps.append(step)
        return max(round(min(step / usual, 1e9)) - 1, 0) if usual else 0

    def _drop(self, numbers: np.ndarray, warn: Warn) -> None:
        before, self.dropped = self.dropped, self.dropped + len(numbers)
        if not before or len(str(before)) < len(str(self.dropped)):
            warn(f"Row {numbers[0]} is late or repeated; {self.dropped} left out so far.")


def _seconds(cell: str) -> float:
    if parts := CLOCK.fullmatch(cell):
        return 3600 * int(parts[1]) + 60 * int(parts[2]) + (to_number(parts[3] or "0") or 0)
    try:
        try:
            moment = parse_dates([cell])[0]
        except AmbiguousDateError:  # either reading keeps a day's rows in order
            moment = parse_dates([cell], "dmy")[0]
    except CellError:
        return math.nan
    return (moment - EPOCH).total_seconds() if moment else math.nan
