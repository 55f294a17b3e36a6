"""A few numbers that say how worn a machine is, and how fast that grows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cbr.life.conditions import Conditions
from cbr.life.lives import FEWEST_READINGS, Life

FURTHER_DIRECTIONS = 2  # machines of one fleet wear in somewhat different ways
LIVES_SEARCHED, MOST_READINGS = 30, 300  # for the conditions, and of each life
# As parts of a typical life: what counts as new and as the end, and the spans of the slopes.
NEW, LAST, WINDOWS = 0.2, 0.04, (0.05, 0.15, 0.3, 0.5)
FAR = 20  # scatters, beyond which a departure counts by its logarithm


@dataclass(frozen=True, eq=False)
class Wear:
    """The first index is 0 on a usual young machine, and 1 at a usual failure."""

    names: list[str]
    span: float  # a typical life
    conditions: Conditions
    change: np.ndarray  # of each column over a usual life
    directions: np.ndarray  # columns by indices

    @classmethod
    def of(cls, failed: Sequence[Life], names: list[str]) -> Self:
        span = float(np.median([each.length for each in failed]))
        found = Conditions.find(*_stacked(failed[:LIVES_SEARCHED], names))
        values, progress, _ = _stacked(failed, names)
        conditions = Conditions.fitted(values, progress, found.columns.tolist())
        tables = [_compressed(conditions.departures(each.table(names))) for each in failed]
        jumps = np.nan_to_num(np.vstack([np.diff(each, axis=0) for each in tables])) / np.sqrt(2)
        noise = np.sqrt((jumps**2).mean(axis=0)) + 0.05
        changes = np.array([_change(*each) for each in zip(failed, tables, strict=True)]) / noise
        usual, jumps = changes.mean(axis=0), jumps / noise
        # As in Fisher's discriminant: far between new and failed, and alike in noise and machines.
        spread = jumps.T @ jumps / len(jumps) + 0.05 * np.eye(len(names))
        spread += (changes - usual).T @ (changes - usual) / len(changes)
        main = np.linalg.solve(spread, usual)
        further = np.linalg.svd(changes, full_matrices=False)[2][
            : min(FURTHER_DIRECTIONS, len(names) - 1)
        ]
        directions = np.vstack([main / (main @ usual + 1e-9), further]) / noise
        return cls(names, span, conditions, usual * noise, directions.T)

    def indices(self, life: Life) -> tuple[np.ndarray, np.ndarray]:
        """The ages at which anything telling was read, and the indices there.

        A value that is missing is taken to have moved as far as those that were read.
        """
        departures = _compressed(self.conditions.departures(life.table(self.names)))
        known = ~np.isnan(departures)
        telling = known @ self.change**2
        worn = np.nan_to_num(departures) @ self.change / (telling + 1e-12)
        filled = np.where(known, departures, worn[:, None] * self.change)
        read = telling >= 0.05 * self.change @ self.change
        return life.ages[read], filled[read] @ self.directions

    def states(self, ages: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """At each reading, from it and earlier ones: the age, levels, changes since new, slopes."""
        young = max(FEWEST_READINGS, int(np.searchsorted(ages, ages[0] + NEW * self.span)))
        counts = np.minimum(np.arange(1, len(ages) + 1), young)
        new = indices.cumsum(axis=0)[counts - 1] / counts[:, None]
        parts = [ages[:, None], new]
        for window in WINDOWS:
            mean, slope, now = recent_lines(ages, indices, window * self.span)
            parts += [mean, mean - new] if window == WINDOWS[0] else [now, now - new, slope]
        return np.hstack(parts)


def recent_lines(
    ages: np.ndarray, values: np.ndarray, window: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At each reading, the line through the `window` before it: its mean, slope and end."""
    last = np.arange(1, len(ages) + 1)
    first = np.minimum(np.searchsorted(ages, ages - window), last - FEWEST_READINGS).clip(0)

    def mean(each: np.ndarray) -> np.ndarray:
        sums = np.vstack([np.zeros(each.shape[1]), each.cumsum(axis=0)])
        means: np.ndarray = (sums[last] - sums[first]) / (last - first)[:, None]
        return means

    time = (ages - ages[0])[:, None]
    middle, level = mean(time), mean(values)
    # Readings that lie close together give no steep slope.
    spread = mean(time**2) - middle**2 + (window / 12) ** 2
    slope = (mean(time * values) - middle * level) / spread
    return level, slope, level + slope * (time - middle)


def _stacked(lives: Sequence[Life], names: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    parts = []
    for life in lives:
        rows = np.arange(0, len(life.ages), -(-len(life.ages) // MOST_READINGS))
        ages = life.ages[rows] - life.ages[0]
        parts.append((life.table(names)[rows], ages / ages[-1], rows > 0))
    values, progress, follows = map(np.concatenate, zip(*parts, strict=True))
    return values, progress, follows


def _compressed(departures: np.ndarray) -> np.ndarray:
    compressed: np.ndarray = FAR * np.arcsinh(departures / FAR)
    return compressed


def _change(life: Life, departures: np.ndarray) -> np.ndarray:
    progress = (life.ages - life.ages[0]) / (life.ages[-1] - life.ages[0])
    ends = (
        np.ma.masked_invalid(departures[its]) for its in (progress >= 1 - LAST, progress <= NEW)
    )
    old, young = (each.mean(axis=0) for each in ends)
    change: np.ndarray = (old - young).filled(0)
    return change
