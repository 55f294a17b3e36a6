"""Charts of one point's levels over time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator

from casebase.model import DIRECTIONS
from cbr.engine.trend import Trend, TrendReading
from cbr.plots.curves import STYLES
from cbr.plots.figures import GREY, ORANGE
from cbr.plots.levels import LIMITS, limits_drawn
from cbr.remaining import RemainingLife

LINES_TOP = 20.0  # dB: so that the scatter of a sound bearing does not look like a fault
MARKED = 40  # readings; more are a plain curve


@dataclass(frozen=True)
class Chart:
    """`curves` gives each label's values by date. The axis reaches from 0 to `top` at least."""

    title: str
    unit: str
    curves: dict[str, dict[str, float]]
    top: float = 0.0
    limits: dict[str, float] = field(default_factory=dict)
    first_style: int = 0  # for curves that are no directions

    @property
    def highest(self) -> float:
        return max(self.top, *(max(each.values()) for each in self.curves.values()))


def level_charts(trend: Trend, readings: list[TrendReading]) -> list[Chart]:
    """Velocity; and for readings that do not give it, the level as it was recorded."""
    limits = limits_drawn(trend.limits[readings[0].point or ""])
    velocity = (("velocity", "mm/s", r.direction, r.date, r.velocity_rms) for r in readings)
    others = (each for each in readings if each.velocity_rms is None)
    return [
        *(replace(chart, limits=limits) for chart in _charts(velocity)),
        *_charts(("overall", r.unit or "as recorded", r.direction, r.date, r.rms) for r in others),
    ]


def tone_charts(readings: list[TrendReading]) -> list[Chart]:
    """One for each tone. They share a scale, so that a small tone looks small."""
    charts = _charts(
        (tone, r.tone_unit or "as recorded", r.direction, r.date, level)
        for r in readings
        for tone, level in r.tones.items()
    )
    return [replace(c, top=max(o.highest for o in charts if o.unit == c.unit)) for c in charts]


def all_tones_chart(readings: list[TrendReading]) -> list[Chart]:
    """A curve for each tone, in its highest direction and in the latest unit."""
    units = [each.tone_unit for each in readings if each.tones]
    return _charts(
        ("tones", r.tone_unit or "as recorded", tone, r.date, level)
        for r in readings
        for tone, level in r.tones.items()
        if r.tone_unit == units[-1]
    )


def line_chart(readings: list[TrendReading]) -> list[Chart]:
    """A curve for each part of the bearing, in its highest direction."""
    charts = _charts(
        ("bearing lines", "dB", part, r.date, max(height, 0))
        for r in readings
        for part, height in r.fault_lines.items()
    )
    return [replace(each, top=LINES_TOP, first_style=len(DIRECTIONS)) for each in charts]


def _charts(values: Iterable[tuple[str, str, str | None, str, float | None]]) -> list[Chart]:
    """From title, unit, label, date and value. Of one date's values the highest counts."""
    charts: dict[tuple[str, str], dict[str, dict[str, float]]] = defaultdict(dict)
    for title, unit, label, date, value in values:
        if value is not None:
            curve = charts[title, unit].setdefault(label or "", {})
            curve[date] = max(value, curve.get(date, value))
    return [Chart(title, unit, curves) for (title, unit), curves in charts.items()]


def draw_chart(chart: Chart, trend: Trend, axes: Axes) -> dict[str, Any]:
    """Gives the keys for a legend."""
    keys = {}
    for number, (label, curve) in enumerate(chart.curves.items()):
        if label in DIRECTIONS:
            number = DIRECTIONS.index(label)
        elif not label and len(chart.curves) > 1:
            number, label = len(STYLES) - 1, "no direction"
        style = STYLES[(chart.first_style + number) % len(STYLES)]
        dates, size = sorted(curve), 3.5 * (len(curve) <= MARKED)
        [keys[label]] = axes.plot(_days(dates), [curve[d] for d in dates], **style, markersize=size)
    for name, limit in chart.limits.items():
        keys[name] = axes.axhline(limit, **LIMITS[name], zorder=0)
    axes.set_ylim(0, 1.15 * max([chart.highest, *chart.limits.values()]) or 1)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize=8)
    _date_axis(axes, trend)
    if chart.limits and trend.life:
        keys |= _draw_life(trend.life, axes)
    return {label: key for label, key in keys.items() if label}


def _draw_life(life: RemainingLife, axes: Axes) -> dict[str, Any]:
    """The axis grows by half at most, so that the readings stay readable."""
    read, (left, right) = _days([life.last_read or ""])[0], axes.get_xlim()
    low, high, farthest = (
        read + (life.low or 0),
        read + (life.high or 0),
        right + (right - left) / 2,
    )
    if low == high or low >= farthest:
        return {}
    band = axes.axvspan(low, high, color=ORANGE, alpha=0.2, linewidth=0)
    axes.set_xlim(left, max(right, min(high + 0.02 * (right - left), farthest)))
    return {f"{life.limit or 'failure'} due": band}


def repair_days(trend: Trend) -> dict[str, str]:
    """Each day's repairs, in words."""
    days = defaultdict(list)
    for each in trend.repairs:
        days[each.date[:10]].append(each.repair + " (not fixed)" * (each.outcome == "not-fixed"))
    return {day: "; ".join(dict.fromkeys(work)) for day, work in days.items()}


def _date_axis(axes: Axes, trend: Trend) -> None:
    """The same in every chart, with the repairs numbered along the top."""
    repairs = _days(list(repair_days(trend)))
    days = np.concatenate([_days([each.date for each in trend.readings]), repairs])
    margin = max(0.04 * np.ptp(days), 0.02) if np.ptp(days) else 2
    axes.set_xlim(days.min() - margin, days.max() + margin)
    locator = AutoDateLocator(minticks=2, maxticks=5)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.xaxis.get_offset_text().set_fontsize(7.5)
    numbered = -np.inf
    for number, day in enumerate(repairs, 1):
        axes.axvline(day, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
        # Where numbers would run together, the lines between two of them can be counted.
        if day - numbered >= DIGIT_WIDTH * len(str(number)) * np.ptp(days):
            axes.text(day, 1, f"{number} ", transform=axes.get_xaxis_transform(), **_NUMBER)
            numbered = day


DIGIT_WIDTH = 0.06  # as a share of a chart's
_NUMBER: dict[str, Any] = {"ha": "right", "va": "top", "size": 7.5, "in_layout": False}


def _days(dates: list[str]) -> np.ndarray:
    return np.asarray(date2num(np.array([each[:19] for each in dates], "datetime64[s]")))
