"""A machine's trend: a few panels for each point, with the repairs marked."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from casebase.model import name_key
from cbr.engine.trend import Trend, TrendReading
from cbr.plots.figures import BLUE, GREEN, GREY, ORANGE, RED, new_figure

PANEL_HEIGHT, LINE_HEIGHT = 1.9, 0.14  # inches
REPAIRS_LISTED = 15
COLOURS = (BLUE, ORANGE, GREEN, RED, GREY)

Curves = dict[str, list[tuple[str, float]]]  # by label, the dates and values


def trend_figure(trend: Trend, width: float = 8) -> Figure:
    points = defaultdict(list)
    for reading in trend.readings:
        points[name_key(reading.point), reading.quantity not in (None, "vibration")].append(reading)
    panels = [panel for key in sorted(points) for panel in _panels(trend, points[key])]
    visits = _visits(trend)
    listed = [
        textwrap.fill(f"{number}  {day}  {work}", int(width * 14), max_lines=2, placeholder=" …")
        for number, (day, work) in enumerate(visits.items(), 1)
    ]
    key = "\n".join(["Repairs", *listed[-REPAIRS_LISTED:]]) if listed else ""
    heights = [PANEL_HEIGHT * len(panels), LINE_HEIGHT * (key.count("\n") + 1)]
    figure = new_figure(width, sum(heights))
    above, below = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
    below.text(0.01, 1, key, va="top", size=8)
    rows = above.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (title, unit, curves, limits) in zip(rows, panels, strict=True):
        _draw(axes, curves, limits)
        axes.set_title(textwrap.fill(title, int(width * 10)), size=9, weight="bold", pad=17)
        axes.set_ylabel(unit)
        for number, day in enumerate(visits, 1):
            _mark_repair(axes, day, number)
    _date_axis(rows[-1])
    return figure


def _panels(
    trend: Trend, readings: list[TrendReading]
) -> list[tuple[str, str, Curves, Mapping[str, float]]]:
    first = readings[0]
    sensor = first.quantity if first.quantity != "vibration" else None
    place = ", ".join(filter(None, [trend.machine.name, first.point, sensor]))
    velocity, overall, lines, tones = (
        defaultdict[str, list[tuple[str, float]]](list) for _ in "1234"
    )
    for reading in readings:
        if reading.velocity_rms is None:
            overall[reading.unit or "no unit"].append((reading.date, reading.rms))
        else:
            velocity["velocity"].append((reading.date, reading.velocity_rms))
        for curves, values in ((lines, reading.fault_lines), (tones, reading.tones)):
            for label, value in values.items():
                curves[label].append((reading.date, value))
    panels: list[tuple[str, str, Curves, Mapping[str, float]]] = [
        (f"{place}: velocity RMS, 10–1000 Hz", "mm/s", velocity, trend.machine.at(first.point)),
        (f"{place}: overall RMS", "as recorded", overall, {}),
        (f"{place}: bearing defect lines", "dB above the noise", lines, {}),
        (f"{place}: tones against the whole signal", "dB", tones, {}),
    ]
    return [panel for panel in panels if panel[2]]


def _visits(trend: Trend) -> dict[str, str]:
    """Each day's repairs, in words."""
    days = defaultdict(list)
    for each in trend.repairs:
        days[each.date[:10]].append(each.repair + " (not fixed)" * (each.outcome == "not-fixed"))
    return {day: "; ".join(work) for day, work in days.items()}


def _draw(axes: Axes, curves: Curves, limits: Mapping[str, float]) -> None:
    axes.set_prop_cycle(color=COLOURS)
    for label, points in curves.items():
        dates, values = zip(*points, strict=True)
        axes.plot(np.array(dates, "datetime64[s]"), values, marker=".", label=label)
    for name, colour in (("alarm", ORANGE), ("trip", RED)):
        if name in limits:
            axes.axhline(limits[name], color=colour, linestyle="--", label=name)
    if axes.dataLim.ymin >= 0:
        axes.set_ylim(bottom=0)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, handlelength=1.2)


def _mark_repair(axes: Axes, day: str, number: int) -> None:
    at = axes.xaxis.convert_units(np.datetime64(day))
    axes.axvline(at, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
    along = axes.get_xaxis_transform()
    height = 1 if number % 2 else 1.07  # close repairs would run into one number
    axes.text(at, height, str(number), transform=along, ha="center", va="bottom", size=7, c=GREY)


def _date_axis(axes: Axes) -> None:
    start, end = axes.dataLim.intervalx
    margin = max(0.03 * (end - start), 2)  # days
    axes.set_xlim(start - margin, end + margin)
    locator = AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
