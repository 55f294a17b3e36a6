"""Sensors that give nothing or never move any more, and streams that stop."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

FEWEST_MISSING, FEWEST_FROZEN = 10, 30  # rows
TIMES_HEALTHY = 3
LIVELY = 10  # a sensor that never holds a value longer than this is not meant to
SHORTEST_WAIT, LONGEST_FIRST_WAIT = 30.0, 3600.0  # seconds
WAITS_KEPT = 40


@dataclass
class Runs:
    """For how many rows each sensor has been missing, or has kept its `last` value."""

    missing: list[int] = field(default_factory=list)
    frozen: list[int] = field(default_factory=list)
    last: np.ndarray | None = None
    gaps: list[int] = field(default_factory=list)  # the rows missing before each one's last value


@dataclass(frozen=True, eq=False)
class SensorSilence:
    most_missing: np.ndarray
    most_frozen: np.ndarray

    @classmethod
    def fit(cls, healthy: list[np.ndarray]) -> Self:
        missing = np.max([runs_of(np.isnan(part)).max(axis=0) for part in healthy], axis=0)
        same = [np.diff(part, axis=0, prepend=np.nan) == 0 for part in healthy]
        frozen = np.max([runs_of(part).max(axis=0) for part in same], axis=0)
        never_given = np.all([np.isnan(part).all(axis=0) for part in healthy], axis=0)
        return cls(
            np.where(never_given, np.inf, np.maximum(TIMES_HEALTHY * missing, FEWEST_MISSING)),
            np.where((frozen <= LIVELY) & (max(map(len, healthy)) > LIVELY), FEWEST_FROZEN, np.inf),
        )

    def silent(self, values: np.ndarray, runs: Runs) -> tuple[np.ndarray, np.ndarray]:
        """After these new rows: which sensors are missing, and which are frozen."""
        same = np.diff(values, axis=0, prepend=np.nan if runs.last is None else runs.last) == 0
        runs.gaps = _last_gaps(np.isnan(values), runs)
        runs.missing = _last_run(np.isnan(values), runs.missing)
        runs.frozen, runs.last = _last_run(same, runs.frozen), values[-1:].copy()
        # A sensor that is sent less often than the others is taken for silent only once.
        most_missing = np.maximum(self.most_missing, TIMES_HEALTHY * np.array(runs.gaps))
        return runs.missing >= most_missing, runs.frozen >= self.most_frozen


@dataclass
class StreamSilence:
    """Without a stated `limit`, a stream is silent after several of its `usual` waits."""

    limit: float | None
    last: float
    waits: list[float] = field(default_factory=list)
    _longest: float = 0.0
    _first: float | None = None
    _has_idled: bool = False

    def heard(self, now: float) -> None:
        if self._first is None:
            self._first, self._has_idled = now, False
        else:
            self._longest = max(self._longest, now - self.last)
            # A backlog that is read at once shows no rhythm.
            if now - self._first >= (1 if self._has_idled else SHORTEST_WAIT):
                self.waits = [*self.waits, self._longest][-WAITS_KEPT:]
                self._first, self._longest = now, 0.0
        self.last = now

    def is_silent(self, now: float, step: float | None, in_trouble: bool = False) -> bool:
        self._has_idled = True
        usual = self.usual(step)
        first = SHORTEST_WAIT if in_trouble else LONGEST_FIRST_WAIT
        limit = self.limit or (max(SHORTEST_WAIT, TIMES_HEALTHY * usual) if usual else first)
        return now - self.last > limit

    def usual(self, step: float | None) -> float:
        """The longest wait that has come twice, since once is an outage. 0 without any rhythm."""
        return max([*sorted(self.waits)[-2:][:1], step or 0])


def runs_of(mask: np.ndarray) -> np.ndarray:
    """For each row and column, how many rows in a row have been true up to it."""
    rows = np.arange(1, len(mask) + 1)[:, None]
    return np.asarray(rows - np.maximum.accumulate(np.where(mask, 0, rows), axis=0))


def _last_gaps(missing: np.ndarray, runs: Runs) -> list[int]:
    gaps = runs.gaps or [0] * missing.shape[1]
    for at in np.flatnonzero(missing.any(axis=0) | np.array(gaps, bool) | np.any(runs.missing)):
        given = np.r_[-1 - (runs.missing or gaps)[at], np.flatnonzero(~missing[:, at])]
        if len(given) > 1:
            gaps[at] = int(given[-1] - given[-2] - 1)
    return gaps


def _last_run(mask: np.ndarray, before: list[int]) -> list[int]:
    whole = len(mask) + np.array(before or 0)
    return list(np.where(mask.all(axis=0), whole, mask[::-1].argmin(axis=0)).tolist())
