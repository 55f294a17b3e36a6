"""Overall levels as bars, by point and direction, against their limits."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from casebase.model import DIRECTIONS
from cbr.features.place import Place
from cbr.plant.register import Machine
from cbr.plant.zones import Limits, limits_at
from cbr.plots.comparison_panels import shortened
from cbr.plots.curves import key_above
from cbr.plots.figures import BLUE, GREY, ORANGE, RED

BARS: dict[str | None, dict[str, Any]] = {
    DIRECTIONS[0]: {"color": BLUE},
    DIRECTIONS[1]: {"color": "#f3c08b", "edgecolor": ORANGE},
    DIRECTIONS[2]: {"color": "white", "edgecolor": "black", "hatch": "////"},
    None: {"color": GREY},
}
LIMITS: dict[str, dict[str, Any]] = {
    "alarm": {"color": ORANGE, "linestyle": (0, (6, 2)), "linewidth": 0.9},
    "trip": {"color": RED, "linestyle": "-", "linewidth": 1.3},
}
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}


def short_name(place: Place) -> str:
    return " ".join(filter(None, [place.point, (place.direction or "")[:1].upper()]))


def limits_drawn(limits: Limits) -> dict[str, float]:
    return {name: limit for name in LIMITS if (limit := getattr(limits, name))}


def draw_levels(places: Sequence[Place], machine: Machine | None, axes: Axes) -> None:
    """Velocity, with each point's limits; without any, the levels as they were recorded."""
    levels = {(each.point, each.direction): each.velocity_rms for each in places}
    unit, has_velocity = "mm/s RMS", any(levels.values())
    if not has_velocity:
        unit = f"RMS, {places[0].unit or 'no unit'}"
        levels = {(p.point, p.direction): p.rms for p in places if p.unit == places[0].unit}
    directions = [each for each in BARS if any(key[1] == each for key in levels)]
    points = list(dict.fromkeys(point for point, _ in levels))
    series = [
        {point or "": level for point in points if (level := levels.get((point, direction)))}
        for direction in directions
    ]
    names = [point or "" for point in points]
    bars = draw_bars(series, [BARS[each] for each in directions], unit, axes, names)
    keys = {d[0].upper(): bar for d, bar in zip(directions, bars, strict=True) if d and bar}
    for at, point in enumerate(points if has_velocity else ()):
        for name, limit in limits_drawn(limits_at(machine, point)).items():
            [keys[name]] = axes.plot([at - 0.5, at + 0.5], [limit] * 2, **LIMITS[name], zorder=0)
    key_above(axes, keys)


def draw_bars(
    series: Sequence[Mapping[str, float]],
    styles: Sequence[Mapping[str, Any]],
    unit: str,
    axes: Axes,
    names: Sequence[str] = (),
) -> list[Any]:
    """A group of bars for each name, with their values on top."""
    names = names or list(dict.fromkeys(name for each in series for name in each))
    width, count, bars = 0.84 / len(series), sum(map(len, series)), []
    highest = max((level for each in series for level in each.values()), default=0) or 1
    digits = max(1 - math.floor(math.log10(highest)), int(highest < 30))
    for number, (levels, style) in enumerate(zip(series, styles, strict=False)):
        shift = width * (number - (len(series) - 1) / 2)
        at = [names.index(name) + shift for name in levels]
        bars.append(axes.bar(at, list(levels.values()), 0.92 * width, linewidth=0.5, **style))
        if count <= 24:
            backing = {"facecolor": "white", "linewidth": 0, "pad": 0.3}
            texts = [f"{level:.{digits}f}" for level in levels.values()]
            turn = 90 * (count > 12)
            axes.bar_label(bars[-1], texts, size=7.5, padding=1.5, rotation=turn, bbox=backing)
    crowded = len(names) > 6 or sum(map(len, names)) > 36
    labels = [shortened(name, 16) for name in names]
    axes.set_xticks(range(len(names)), labels, **(_SLANTED if crowded else {}))
    spare = max(3 - len(names), 0) / 2
    axes.set(ylabel=unit, xlim=(-0.5 - spare, len(names) - 0.5 + spare), ymargin=0.2)
    return bars
