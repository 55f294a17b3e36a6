"""A spectrum as a curve, which can be thinned without losing a peak."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cbr.features.recording.velocity import TO_ACCELERATION

MOST_POINTS = 1500  # per curve, so that a page stays light
LOWEST_HZ = 5.0  # below, integrating to velocity magnifies a sensor's drift


@dataclass(frozen=True, eq=False)
class Curve:
    """Levels along Hz, or along orders if a file has them and the speed is unknown."""

    across: np.ndarray
    level: np.ndarray
    unit: str | None
    in_orders: bool = False

    @property
    def axis_label(self) -> str:
        return "multiples of shaft speed" if self.in_orders else "Hz"

    def in_turns(self, shaft: float | None) -> Self:
        """Along orders, if the speed is known."""
        if self.in_orders or not shaft:
            return self
        return replace(self, across=self.across / shaft, in_orders=True)

    def outline(self, top: float, most: int = MOST_POINTS) -> tuple[np.ndarray, np.ndarray]:
        """The points to draw, up to `top`."""
        across, level = (each[self.across <= top] for each in (self.across, self.level))
        shown = extremes(level, across, most)
        return across[shown], level[shown]

    def as_velocity(self) -> Self:
        """In mm/s RMS, if the unit allows."""
        if self.unit not in TO_ACCELERATION or self.unit == "mm/s" or self.in_orders:
            return self
        times, factor = TO_ACCELERATION[self.unit]
        hz, level = (each[self.across >= LOWEST_HZ] for each in (self.across, self.level))
        return replace(
            self,
            across=hz,
            level=1000 * factor * level * (2 * np.pi * hz) ** (times - 1),
            unit="mm/s",
        )


def extremes(values: np.ndarray, positions: np.ndarray, most: int = MOST_POINTS) -> np.ndarray:
    """The points that keep a curve's outline: the lowest and highest of each short stretch."""
    if len(values) <= most:
        return np.arange(len(values))
    edges = np.linspace(positions[0], positions[-1], most // 2, endpoint=False)
    starts = np.unique(np.searchsorted(positions, edges))
    parts = zip(starts, np.split(values, starts[1:]), strict=True)
    return np.unique([(start + part.argmin(), start + part.argmax()) for start, part in parts])
