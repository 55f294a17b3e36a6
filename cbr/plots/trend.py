"""A machine's trend: a row of charts for each point, with a curve for each direction."""

import math
import textwrap
from collections import defaultdict

from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure

from casebase.model import name_key
from cbr import wording
from cbr.engine.trend import Trend, TrendReading, order_of
from cbr.plots.figures import new_figure
from cbr.plots.trend_charts import (
    Chart,
    draw_chart,
    level_charts,
    line_chart,
    repair_days,
    tone_charts,
)

CHART_WIDTH, CHART_HEIGHT, HEADING, LINE_HEIGHT = 1.9, 2.0, 0.3, 0.14  # inches
REPAIRS_LISTED = 15


def trend_figure(trend: Trend, width: float = 11) -> Figure:
    """Velocity against its limits, each tone, and the bearing lines, with the repairs marked.

    Parameters
    ----------
    trend
        From `trend_of`.
    width
        In inches.
    """
    points = defaultdict(list)
    for each in sorted(trend.readings, key=lambda each: order_of(trend.machine, each)[:2]):
        points[name_key(each.point), not each.vibrates].append(each)
    rows = [(_title(trend, each[0]), _charts(trend, each)) for each in points.values()]
    most = max(len(charts) for _, charts in rows)
    columns = math.ceil(most / math.ceil(most / (width // CHART_WIDTH))) if most else 1
    footnote = _footnote(trend, int(width * 14))
    heights = [HEADING * (1 + (width < 7)) + CHART_HEIGHT * -(-len(c) // columns) for _, c in rows]
    heights.append(LINE_HEIGHT * (footnote.count("\n") + 1))
    figure = new_figure(width, sum(heights))
    *parts, below = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    below.text(0.01, 1, footnote, va="top", size=8)
    for part, (title, charts) in zip(parts, rows, strict=True):
        part.suptitle(textwrap.fill(title, int(width * 10)), x=0.01, ha="left", weight="bold")
        _draw_row(part, trend, charts, columns)
    return figure


def _title(trend: Trend, first: TrendReading) -> str:
    sensor = None if first.vibrates else first.quantity
    return ", ".join(filter(None, [trend.machine.name, first.point, sensor]))


def _charts(trend: Trend, readings: list[TrendReading]) -> list[Chart]:
    return [*level_charts(trend, readings), *tone_charts(readings), *line_chart(readings)]


def _draw_row(part: SubFigure, trend: Trend, charts: list[Chart], columns: int) -> None:
    keys: dict[str, Artist] = {}
    for number, chart in enumerate(charts, 1):
        axes = part.add_subplot(-(-len(charts) // columns), columns, number)
        keys |= draw_chart(chart, trend, axes)
        axes.set_title(f"{chart.title}, {chart.unit}", size=8)
    across = max(int(part.figure.get_figwidth() // 1.25), 1)
    part.legend(keys.values(), keys, loc="outside lower center", ncols=across, fontsize=8)


def _footnote(trend: Trend, letters: int) -> str:
    listed = [f"{n}  {day}  {work}" for n, (day, work) in enumerate(repair_days(trend).items(), 1)]
    limits = (trend.limits[r.point or ""] for r in trend.readings if r.velocity_rms is not None)
    lines = [f"Limits: {text}." for text in dict.fromkeys(e.source for e in limits) if text]
    lines += wording.life_sentences(trend.life) if trend.life else []
    lines += ["Repairs", *listed[-REPAIRS_LISTED:]] if listed else []
    return "\n".join(textwrap.fill(line, letters, max_lines=3, placeholder=" …") for line in lines)
