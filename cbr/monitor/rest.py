"""Where a healthy machine stands between its cycles, which tells a pause from a jam."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cbr.monitor.rows import Rows

TOLERANCE = 0.15  # of a sensor's swing in a cycle, or of its level if it has none
LEAST_SIZE = 0.15  # of its level: a temperature hardly swings in a cycle, yet drifts at rest
NOISE_REACH, LEAST_SWING = 6, 10  # in standard deviations
MOST_CYCLES = 50


@dataclass(frozen=True, eq=False)
class Rest:
    levels: np.ndarray  # the rows with which healthy cycles begin and end
    # Between `low` and `high` a sensor shows no stroke: it is off, has run down, or follows none.
    low: np.ndarray
    high: np.ndarray
    tolerance: np.ndarray
    lead: int = 0  # the most rows that a healthy cycle spends at rest, at its start and its end
    tail: int = 0

    @classmethod
    def of(cls, cycles: list[np.ndarray]) -> Self:
        cycles = cycles[-MOST_CYCLES:]
        rows = np.concatenate(cycles)
        lows = np.array([np.fmin.reduce(each) for each in cycles])
        highs = np.array([np.fmax.reduce(each) for each in cycles])
        with warnings.catch_warnings(action="ignore"):  # of sensors without values
            low, high = np.nanmedian(lows, axis=0), np.nanmedian(highs, axis=0)
            noise = deviation_of_noise(cycles)
            wander = np.nanmedian(np.abs(lows - low), axis=0)
        follows = high - low > np.maximum(LEAST_SWING * noise, 4 * wander)
        level = np.maximum(np.abs(low), np.abs(high))
        size = np.where(follows, np.maximum(high - low, LEAST_SIZE * level), level)
        tolerance = np.maximum(TOLERANCE * size, NOISE_REACH * noise) + 1e-9
        is_switch = (np.isin(rows, (0, 1)) | np.isnan(rows)).all(axis=0) & (high > low)
        rest = cls(
            np.array([each[at] for each in cycles for at in (0, -1)]),
            np.minimum(0, np.where(follows, high, np.fmin.reduce(lows))),
            np.maximum(0, np.where(follows, low, np.fmax.reduce(highs))),
            np.where(is_switch, np.inf, tolerance),
        )
        away = list(map(rest.away, cycles))
        lead, tail = np.max([(each.argmax(), each[::-1].argmax()) for each in away], axis=0)
        return replace(rest, lead=int(lead), tail=int(tail))

    def away(self, rows: np.ndarray) -> np.ndarray:
        """A mask of the rows in which the machine is not at rest."""
        found = np.ones(len(rows), bool)
        for level in self.levels:
            found[found] = self._gaps(rows[found], level).max(axis=1) > 1
        return found

    def trimmed(self, cycle: Rows) -> Rows:
        """A cut that is a little out may take in a machine that is off, which no cycle shows."""
        idles = np.fmin.reduce(np.abs(self.levels)) > self.tolerance  # above zero, while it is on
        has_dropped = (idles & (np.abs(cycle.values) <= self.tolerance)).any(axis=1)
        on = ~has_dropped | self.away(cycle.values)
        first, last = int(on.argmax()), int(on[::-1].argmax())
        return cycle[first : len(cycle) - last] if first + last <= len(cycle) / 4 else cycle

    def distances(self, level: np.ndarray, before: list[float]) -> np.ndarray:
        """Per sensor, in tolerances. From where it rested `before`, it may sink towards zero."""
        gaps = self._gaps(level, self.levels)
        if before:
            sinks = np.abs(level) <= np.fmax.reduce(np.abs(self.levels))
            gaps = np.where(sinks, np.minimum(gaps, self._gaps(level, np.array(before))), gaps)
        return np.asarray(gaps[gaps.max(axis=1).argmin()])

    def _gaps(self, rows: np.ndarray, levels: np.ndarray) -> np.ndarray:
        outside = np.abs(rows - np.clip(rows, self.low, self.high))
        return np.asarray(np.nan_to_num(np.fmin(np.abs(rows - levels), outside) / self.tolerance))


def standing_level(rows: np.ndarray) -> np.ndarray:
    """By the later half, since the machine may still have been coming to a stop."""
    return np.asarray(np.ma.median(np.ma.masked_invalid(rows[len(rows) // 2 :]), 0).filled(np.nan))


def deviation_of_noise(cases: list[np.ndarray]) -> np.ndarray:
    """Each sensor's standard deviation, from second differences, in which ramps vanish."""
    bends = np.concatenate([np.diff(case, 2, axis=0) for case in cases])
    return np.asarray(np.nanmedian(np.abs(bends), axis=0) / (0.6745 * np.sqrt(6)))
