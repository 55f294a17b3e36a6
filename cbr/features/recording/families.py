"""Harmonic families in an envelope spectrum that the shaft and the mains do not explain."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cbr.features.recording.lines import Lines

HARMONICS = np.arange(1, 5)
CHANCE = 4.0  # dB; among several bands and orders, noise lines up families this high
DRIFT = 0.0005  # how well the shaft speed is known, and how steady it and the mains are
SAME_FAMILY = 0.6  # lines this high, against a family's own, belong to it


def above_chance(height: float) -> float:
    """A height as the features give it."""
    return max(float(height) - CHANCE, 0.0)


@dataclass(frozen=True)
class Family:
    """Impacts that repeat `order` times a turn; `height` is in dB above the noise."""

    order: float
    height: float


@dataclass(frozen=True, eq=False)
class Families:
    """An envelope spectrum read in orders of `shaft` Hz, blind at the `explained` orders."""

    lines: Lines
    shaft: float
    explained: np.ndarray
    suspect: np.ndarray  # orders at which only a stated bearing order is believed

    def heights(self, orders: np.ndarray) -> np.ndarray:
        """NaN where another source would hide or mimic a line."""
        points = np.rint(np.abs(orders) * self.shaft / self.lines.step).astype(int)
        return self._visible[np.minimum(points, len(self._visible) - 1)]

    def strongest(self, low: float, high: float, needs_first: bool = False) -> Family:
        """The highest family with an order from `low` to `high`."""
        step = self.lines.step / self.shaft / len(HARMONICS)
        orders = np.arange(low, high + step, step)
        heights = self.heights(np.outer(orders, HARMONICS))
        seen = ~np.isnan(heights)
        first = heights[np.arange(len(orders)), 0 if needs_first else seen.argmax(axis=1)]
        mean = np.nansum(heights / HARMONICS, axis=1) / np.maximum(seen @ (1 / HARMONICS), 1)
        # A family needs its first line and at least one more: any single line may be borrowed.
        second = np.sort(np.nan_to_num(heights), axis=1)[:, -2]
        score = np.minimum(mean, np.minimum(2 * np.nan_to_num(first), 3 * second))
        best = int(np.argmax(score + 0.01 * mean))
        return Family(float(orders[best]), float(score[best]))

    def fundamental(self, family: Family) -> Family:
        """The slowest family of which this one is only every second, third... harmonic."""
        for divisor in range(int(family.order / 0.1), 1, -1):
            steps = np.arange(1, 2 * divisor)
            between = self.heights(family.order / divisor * steps[steps % divisor > 0])
            high = between[~np.isnan(between)] > SAME_FAMILY * family.height
            if high.sum() > 0.7 * len(high):
                return Family(family.order / divisor, family.height)
        return family

    def depth(self, family: Family) -> float:
        """The envelope's mean square in a family's lines. Unlike a height, it does not grow with
        the length of the recording or the width of its band.
        """
        orders = family.order * HARMONICS
        points = np.rint(orders[self.heights(orders) > 0] * self.shaft / self.lines.step).astype(
            int
        )
        return float(self.lines.power[points].sum()) if family.height > 0 else 0.0

    def shaft_heights(self) -> np.ndarray:
        """The heights at 1× to 14× shaft speed."""
        return np.array([self.lines.peak(hz, DRIFT * hz) for hz in self.shaft * np.arange(1, 15)])

    @cached_property
    def out_of_step(self) -> Self:
        """The same spectrum, blind at the shaft's harmonics and the suspect orders too."""
        harmonics = np.arange(self.lines.top / self.shaft)
        return replace(self, explained=np.r_[self.explained, self.suspect, harmonics])

    def sidebands(self, family: Family, spacings: np.ndarray) -> np.ndarray:
        """For each spacing, the mean height of the sidebands of the first three harmonics."""
        offsets = np.multiply.outer(spacings, [-1, 1])
        heights = self.heights(np.add.outer(offsets, family.order * HARMONICS[:3]))
        seen = np.sum(~np.isnan(heights), axis=(1, 2))
        return np.nansum(heights, axis=(1, 2)) / np.maximum(seen, 3)

    @cached_property
    def _visible(self) -> np.ndarray:
        visible = self.lines.height.clip(0)
        for hz in self.explained * self.shaft:
            visible[self.lines.near(hz, self.lines.width - self.lines.step + DRIFT * hz)] = np.nan
        visible[-1] = np.nan
        return visible
