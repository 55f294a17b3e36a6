"""One place's spectra over time, one behind the other, in absolute units on one scale."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from casebase.errors import InputError, NotFoundError
from cbr.engine.base import Base
from cbr.engine.curve import Curve
from cbr.engine.past import Past, Record
from cbr.engine.signals import Signal, signals_at, telling_place
from cbr.engine.trend import trend_of
from cbr.features.place import Place
from cbr.plots.curves import fault_marks, shaft_marks
from cbr.plots.figures import BLUE, GREY, ORANGE, new_figure

MOST_SPECTRA, POINTS = 36, 600
TOP_HZ, TOP_ORDER = 1000.0, 12.0


@dataclass(frozen=True, eq=False)
class Waterfall:
    """Spectra along Hz in one unit, each with its date, oldest first. `latest` is the last's."""

    spectra: list[tuple[str, Curve]]
    latest: Signal
    left_out: int


def waterfall_figure(
    base: Base, machine: str, point: str | None = None, direction: str | None = None
) -> Figure:
    """A place's spectra over time, as velocity if their unit allows.

    Parameters
    ----------
    base
        From `cbr.open`.
    machine
        Its name.
    point, direction
        What is left open is that with the most vibration when it was last read.
    """
    trend = trend_of(base, machine, point, direction)
    name, last = trend.machine.name, {each.name: each for each in trend.readings if each.rms}
    place = telling_place(list(last.values()))
    found = place and waterfall_of(Past(base).of(name), place, MOST_SPECTRA)
    if not (place and found):
        raise NotFoundError(f"{name} has no waveforms or spectra there, which a waterfall needs.")
    figure = new_figure(9, 4 + 0.1 * len(found.spectra))
    axes = figure.subplots()
    draw_waterfall(found, axes)
    axes.set_title(", ".join(filter(None, [name, place.name])), weight="bold", pad=16)
    if found.left_out:
        note = f"{found.left_out} more are not shown: too many, or in another unit."
        axes.set_title(note, loc="right", size=8, pad=16)
    return figure


def waterfall_of(records: Sequence[Record], place: Place, most: int) -> Waterfall | None:
    """Of more than `most`, evenly spaced ones with the first and the last."""
    there = [each for each in records if signals_at(each.evidence, place).signals]
    spectra, latest = [], None
    for at in np.unique(np.linspace(len(there) - 1, 0, min(most, len(there))).round()):
        record = there[int(at)]
        # Its own place has that day's speed, and is missing if the sensor was faulty.
        own = next((each for each in record.places if each.key == place.key), None)
        with suppress(InputError):
            if own and (curve := (signal := Signal.of(record.evidence, own)).velocity):
                spectra += [] if curve.in_orders else [(record.date, curve)]
                latest = signal
    if not (spectra and latest):
        return None
    alike = [each for each in spectra if each[1].unit == spectra[-1][1].unit]
    return Waterfall(alike, latest, len(there) - len(alike))


def top_order(orders: dict[str, float]) -> float:
    """Far enough for the harmonics of looseness, and for the machine's own frequencies."""
    highest = max((shaft_marks(orders) | fault_marks(orders)).values())
    return max(TOP_ORDER, 1.25 * highest)


def draw_waterfall(found: Waterfall, axes: Axes) -> None:
    """The latest stands in front, on the axis. Each older one is raised and moved to the right."""
    shaft, orders, count = found.latest.shaft, found.latest.orders, len(found.spectra)
    top = shaft * top_order(orders) if shaft else TOP_HZ
    top = min(top, max(curve.across[-1] for _, curve in found.spectra))
    curves = [curve.outline(top, POINTS) for _, curve in found.spectra]
    tallest = max(level.max(initial=0) for _, level in curves) or 1.0
    rise, shift = (size / max(count - 1, 3) for size in (1.3 * tallest, 0.12 * top))
    for age, (hz, level) in enumerate(reversed(curves)):
        colour = BLUE if age else ORANGE
        width, depth = 0.7 if age else 1.1, 2 + 1 / (age + 1)
        axes.plot(hz + age * shift, level + age * rise, color=colour, lw=width, zorder=depth)
    peak = max(level.max(initial=0) + age * rise for age, (_, level) in enumerate(curves[::-1]))
    axes.set(xlim=(0, top + (count - 1) * shift), ylim=(-0.08 * tallest, 1.05 * peak))
    ticks = np.asarray(MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(0, tallest))
    axes.set_yticks(ticks[ticks <= 1.15 * tallest])
    axes.spines["left"].set_bounds(0, max(tallest, axes.get_yticks()[-1]))
    unit = found.spectra[-1][1].unit
    axes.spines["bottom"].set_bounds(0, top)
    axes.set_xticks([hz for hz in axes.get_xticks() if hz <= top])
    axes.set_xlabel("Hz")
    axes.set_ylabel(f"{unit} RMS" if unit else "as recorded", loc="bottom")
    dates = [date for date, _ in reversed(found.spectra)]
    letters = 10 if len({date[:10] for date in dates}) == count else 16
    every = 1 + int(0.3 * count / axes.get_figure(root=True).get_figheight())  # type: ignore[union-attr]
    for age, date in list(enumerate(dates))[::every]:
        label, end = date[:letters].replace("T", " "), (top + age * shift, age * rise)
        axes.annotate(
            label,
            end,
            (3, 0),
            textcoords="offset points",
            size=7.5,
            va="center",
            annotation_clip=False,
        )
    marks = {label: n * shaft for label, n in shaft_marks(orders).items()} if shaft else {}
    _guides(axes, {label: hz for label, hz in marks.items() if hz < top}, shift / rise)


def _guides(axes: Axes, marks: dict[str, float], slant: float) -> None:
    """Through one frequency of every spectrum. A label too near the last is left out."""
    height, room, last = axes.get_ylim()[1], 0.05 * axes.get_xlim()[1], -np.inf
    for label, hz in sorted(marks.items(), key=lambda each: each[1]):
        end = hz + slant * height, height
        axes.plot([hz, end[0]], [0, height], color=GREY, linestyle=":", linewidth=0.7, zorder=0)
        if hz - last > room:
            axes.annotate(label, end, ha="left", va="bottom", size=7.5, annotation_clip=False)
            last = hz + room * (len(label) / 2 - 1)
