"""What plots of signals share: thinned curves, and marks at the orders that matter."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from cbr.features.recording.velocity import TO_ACCELERATION
from cbr.plots.figures import BLUE, GREEN, GREY, ORANGE, RED

MOST_POINTS = 1500  # per curve, so that a page stays light
LOWEST_HZ = 5.0  # below, integrating to velocity magnifies a sensor's drift
# A rolling element strikes both races in one spin.
FAULT_LINES = {"bpfo": ("outer race", 1), "bpfi": ("inner race", 1), "bsf": ("rolling element", 2)}
LINE_STYLES: dict[str, dict[str, Any]] = {
    "outer race": {"color": GREEN, "linestyle": "--"},
    "inner race": {"color": RED, "linestyle": ":"},
    "rolling element": {"color": GREY, "linestyle": "-."},
}
# Dashes and markers tell curves apart where colour is lost, as in print.
STYLES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "linestyle": "-", "marker": "o"},
    {"color": ORANGE, "linestyle": "--", "marker": "s"},
    {"color": GREEN, "linestyle": ":", "marker": "^"},
    {"color": "black", "linestyle": "-.", "marker": "x"},
    {"color": RED, "linestyle": "-", "marker": "v"},
    {"color": GREY, "linestyle": "--", "marker": "D"},
)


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


def shaft_marks(orders: Mapping[str, float]) -> dict[str, float]:
    """By label: the first shaft orders, and the machine's forcing frequencies."""
    forcing = {
        key.removeprefix("order_").replace("_", " "): order
        for key, order in orders.items()
        if key.startswith("order_")
    }
    return {"1×": 1.0, "2×": 2.0, "3×": 3.0, **forcing}


def fault_marks(orders: Mapping[str, float]) -> dict[str, float]:
    return {label: n * orders[key] for key, (label, n) in FAULT_LINES.items() if key in orders}


def mark(axes: Axes, label: str, at: float) -> None:
    low, high = axes.get_xlim()
    if low < at < high:
        axes.axvline(at, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
        axes.annotate(
            label,
            (at, 1),
            (-1, 0),
            axes.get_xaxis_transform(),
            "offset points",
            rotation=90 if len(label) > 2 else 0,
            ha="right",
            va="top",
            size=7.5,
        )


def key_above(axes: Axes, keys: Mapping[str, Any]) -> None:
    """A legend in a row above the plot, where it hides nothing."""
    if keys:
        spacing: dict[str, Any] = {"columnspacing": 0.9, "handletextpad": 0.3, "borderpad": 0}
        columns = len(keys) if sum(len(label) + 5 for label in keys) < 52 else 3
        axes.legend(keys.values(), keys, loc=(0, 1.02), ncols=columns, fontsize=7.5, **spacing)


def extremes(values: np.ndarray, positions: np.ndarray, most: int = MOST_POINTS) -> np.ndarray:
    """The points that keep a curve's outline: the lowest and highest of each short stretch."""
    if len(values) <= most:
        return np.arange(len(values))
    edges = np.linspace(positions[0], positions[-1], most // 2, endpoint=False)
    starts = np.unique(np.searchsorted(positions, edges))
    parts = zip(starts, np.split(values, starts[1:]), strict=True)
    return np.unique([(start + part.argmin(), start + part.argmax()) for start, part in parts])
