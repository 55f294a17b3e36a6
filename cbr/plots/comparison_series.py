"""Series laid over each other, with the alignment that dynamic time warping finds."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from casebase.model import Evidence, Series
from casebase.read import read_series
from cbr.features.series import evenly_spaced, sensor_key, sensor_of
from cbr.plots.comparison_panels import COLOURS, Panel, shortened
from cbr.plots.figures import GREY

SENSORS_SHOWN = 4
MOST_STEPS = 500
BAND = 0.2  # of the length: how far in time a step may move
TIES = 40


def series_panels(sides: list[Evidence], first: Sequence[str]) -> list[Panel]:
    series = [read_series(side.series) for side in sides if side.series]
    if len(series) < len(sides):
        return []
    trends = list(map(_trends, series))
    names = {sensor_key(name): name for name in series[0].sensors}
    shared = [key for key in trends[0] if key in trends[-1]]
    if not shared:
        return []
    values = [np.column_stack([each[key] for key in shared]) for each in trends]
    path = alignment(*values) if len(values) == 2 else np.empty((0, 2), int)
    timed = all(each.times is not None for each in series)
    ends = [
        float(np.ptp(each.times)) if timed and each.times is not None else len(each.values) - 1
        for each in series
    ]
    scale, unit = _time_unit(max(ends)) if timed else (1, "steps")
    times = [np.linspace(0, end / scale, len(v)) for end, v in zip(ends, values, strict=True)]
    telling = [key for key in map(sensor_of, first) if key in shared]
    panels: list[Panel] = []
    for key in list(dict.fromkeys(telling + shared))[:SENSORS_SHOWN]:
        at = shared.index(key)
        curves = [np.column_stack([t, v[:, at]]) for t, v in zip(times, values, strict=True)]
        title = shortened(names[key], 40)
        if not panels and len(shared) > SENSORS_SHOWN:
            title += f" ({SENSORS_SHOWN} of {len(shared)} sensors are shown)"
        label = unit + (
            "; grey ties join the moments that match" if len(path) and not panels else ""
        )
        panels.append(Panel(title, 1.7, partial(_draw, curves, path, label)))
    return panels


def alignment(query: np.ndarray, case: np.ndarray) -> np.ndarray:
    """Rows of (step in the query, step in the case), over all sensors on a common scale."""
    from cbr.retrieve.search.dtw import dtw_path

    spread = np.vstack([query, case]).std(axis=0)
    spread[spread == 0] = 1
    return dtw_path(query / spread, case / spread, round(BAND * max(len(query), len(case))))[0]


def _trends(series: Series) -> dict[str, np.ndarray]:
    """The sensors that have values, averaged down to a length that can be drawn."""
    values = evenly_spaced(series)
    if len(values) > MOST_STEPS:
        values = np.array([part.mean(axis=0) for part in np.array_split(values, MOST_STEPS)])
    columns = zip(map(sensor_key, series.sensors), values.T, strict=True)
    return {key: column for key, column in columns if np.isfinite(column).all()}


def _time_unit(seconds: float) -> tuple[int, str]:
    units = ((86400, "days"), (3600, "hours"), (60, "minutes"))
    return next((unit for unit in units if seconds >= 3 * unit[0]), (1, "seconds"))


def _draw(curves: list[np.ndarray], path: np.ndarray, label: str, axes: Axes) -> None:
    ties = [(curves[0][i], curves[-1][j]) for i, j in path[:: len(path) // TIES + 1]]
    axes.add_collection(LineCollection(ties, color=GREY, linewidth=0.5, alpha=0.6, zorder=0))
    for curve, colour in reversed(list(zip(curves, COLOURS, strict=False))):
        axes.plot(*curve.T, color=colour, linewidth=1.3, marker="." if len(curve) < 30 else "")
    axes.set_xlabel(label)
