"""What plots of signals share: styles, and marks at the orders that matter."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from cbr.plots.figures import BLUE, GREEN, GREY, ORANGE, RED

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
