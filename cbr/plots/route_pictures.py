"""The plots on a machine's page of the route's report."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from matplotlib.axes import Axes

from casebase.errors import InputError
from casebase.model import DIRECTIONS, name_key
from cbr.answer import FoundFault
from cbr.engine.curve import Curve
from cbr.engine.past import Past
from cbr.engine.signals import Signal, tallest_line, telling_place
from cbr.engine.trend import Trend, TrendReading, trend_from
from cbr.features.place import Place
from cbr.features.recording.catalogue import CLEAR
from cbr.plots.comparison_signals import draw_envelopes
from cbr.plots.curves import key_above, mark, shaft_marks
from cbr.plots.figures import BLUE, new_figure
from cbr.plots.levels import draw_levels
from cbr.plots.report import Picture
from cbr.plots.route_lines import Line
from cbr.plots.trend_charts import (
    Chart,
    all_tones_chart,
    draw_chart,
    level_charts,
    line_chart,
    repair_days,
)
from cbr.plots.waterfall import TOP_HZ, draw_waterfall, top_order, waterfall_of

# In inches, as printed on A4: a picture is never shrunk, so its labels keep their size.
WIDTH, LOWEST, TALLEST, CAPTION = 3.55, 1.45, 2.5, 0.27
MOST_PLOTS, MOST_PLACES, MOST_SPECTRA, MOST_DAYS, POINTS = 8, 3, 8, 36, 700

Plot = tuple[str, Callable[[Axes], object]]  # its caption, and how to draw it


def pictures_of(past: Past, line: Line, faults: list[FoundFault], room: float) -> list[Picture]:
    """`room` is the height in inches that the page has left for them."""
    places = line.places
    if not places:
        return []
    plots: list[Plot] = [
        ("Levels by point and direction", partial(draw_levels, places, line.machine))
    ]
    wanted = [(each.point, each.shows_in == "bearing line") for each in faults] or [(None, False)]
    loud = _distinct([telling_place(places, point) for point, _ in wanted])
    knocking = _distinct([telling_place(places, p, True) for p, bearing in wanted if bearing])
    if not knocking and max(map(tallest_line, places)) >= CLEAR:
        knocking = _distinct([telling_place(places, None, True)])
    now = list(_signal_plots(line, loud, knocking))[: MOST_PLOTS - 3]
    days = sorted({each.date[:10] for each in line.records})[-MOST_DAYS:]
    records = [each for each in line.records if each.date[:10] in days]
    if len({each.date for each in records}) > 1:
        trend = trend_from(past, line.machine, records)
        over_time = list(_trend_plots(trend, loud[0], knocking))
        plots += [*over_time[:1], *now]
        found = waterfall_of(records, loud[0], MOST_SPECTRA)
        if found and len(found.spectra) > 1:
            plots.append((_at("Spectra over time", loud[0].name), partial(draw_waterfall, found)))
        plots = [*plots, *over_time[1:]][:MOST_PLOTS]
    else:
        plots += now
    height = min(max(room / math.ceil(len(plots) / 2) - CAPTION, LOWEST), TALLEST)
    return [_picture(plot, height) for plot in plots]


def _distinct(places: list[Place | None]) -> list[Place]:
    return list({each.name: each for each in places if each}.values())[:MOST_PLACES]


def _at(what: str, where: str | None) -> str:
    return f"{what} at {where}" if where else what


def _signal_plots(line: Line, loud: list[Place], knocking: list[Place]) -> Iterator[Plot]:
    for place in loud + [each for each in knocking if each not in loud]:
        with suppress(InputError):  # the report names the file
            signal = Signal.of(line.visit.evidence, place)
            if place in loud and signal.velocity:
                curve = signal.velocity.in_turns(signal.shaft)
                yield _at("Spectrum", place.name), partial(_draw_spectrum, signal, curve)
            if place in knocking and signal.envelope:
                curves = [signal.envelope.in_turns(signal.shaft)]
                yield (
                    _at("Envelope spectrum", place.name),
                    partial(draw_envelopes, [signal], curves),
                )


def _draw_spectrum(signal: Signal, curve: Curve, axes: Axes) -> None:
    top = min(top_order(signal.orders) if curve.in_orders else TOP_HZ, curve.across[-1])
    across, level = curve.outline(top, POINTS)
    axes.plot(across, level, color=BLUE, linewidth=0.8)
    speed = f" ({60 * signal.shaft:,.0f} rpm)" if signal.shaft else ""
    axes.set(xlim=(0, top), ylim=(0, 1.2 * level.max(initial=0) or 1))
    axes.set(
        xlabel=curve.axis_label + speed, ylabel=f"{curve.unit} RMS" if curve.unit else "as recorded"
    )
    for label, order in shaft_marks(signal.orders).items() if curve.in_orders else ():
        mark(axes, label, order)


def _trend_plots(trend: Trend, loud: Place, knocking: list[Place]) -> Iterator[Plot]:
    def at(place: Place) -> list[TrendReading]:
        return [each for each in trend.readings if name_key(each.point) == name_key(place.point)]

    if not at(loud):
        return
    charts = [(chart, loud) for chart in level_charts(trend, at(loud))[:1]]
    charts += [(chart, place) for place in knocking[:1] for chart in line_chart(at(place))]
    charts += [(chart, loud) for chart in all_tones_chart(at(loud))]
    repairs = list(enumerate(repair_days(trend).values(), 1))[-2:]
    for number, (chart, place) in enumerate(charts):
        caption = _at(f"Trend of {chart.title}", place.point)
        if repairs and not number:
            caption += ". Repairs: " + "; ".join(f"{at} {work}" for at, work in repairs)
        yield caption, partial(_draw_trend, chart, trend)


def _draw_trend(chart: Chart, trend: Trend, axes: Axes) -> None:
    keys = draw_chart(chart, trend, axes)
    key_above(axes, {k[0].upper() if k in DIRECTIONS else k: v for k, v in keys.items()})
    axes.set_ylabel(chart.unit)


def _picture(plot: Plot, height: float) -> Picture:
    caption, draw = plot
    figure = new_figure(WIDTH, height)
    axes = figure.subplots()
    draw(axes)
    axes.tick_params(labelsize=8)
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set_fontsize(8)
    return Picture.of(figure, caption)
