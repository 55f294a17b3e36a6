"""A running machine laid over the past lives that are most like it, or its own trend carried on."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from casebase.errors import NotFoundError
from cbr import wording
from cbr.engine.open_base import OpenBase
from cbr.engine.remaining_life import Lives
from cbr.life.estimate import fleet_for
from cbr.life.fleet import Fleet
from cbr.life.lives import Life
from cbr.plots.comparison_panels import shortened
from cbr.plots.figures import BLUE, ORANGE, new_figure
from cbr.plots.levels import LIMITS
from cbr.remaining import RemainingLife

MACHINES_DRAWN, HISTORIES_DRAWN = 6, 8
_ENDS = {"failed": ("x", "failed"), "replaced": ("o", "replaced"), None: (">", "still running")}


def life_figure(base: OpenBase, found: Sequence[RemainingLife], width: float = 8) -> Figure:
    """The first few machines that have a date, each with its last reading at 0.

    Parameters
    ----------
    base
        From `cbr.open`.
    found
        From `remaining_lives`.
    width
        In inches.
    """
    if not (drawn := [each for each in found if each.basis][:MACHINES_DRAWN]):
        why = f" {found[0].note}" if len(found) == 1 else ""
        raise NotFoundError(f"There is no remaining life to draw.{why}")
    lives, figure = Lives(base), new_figure(width, 3.3 * len(drawn))
    for each, axes in zip(drawn, figure.subplots(len(drawn), squeeze=False)[:, 0], strict=True):
        if (life := lives.running(lives.machine(each.machine))) is None:
            continue  # it has been repaired this moment
        if each.histories and (fleet := fleet_for(life, lives.fleets)):
            _over_histories(each, life, fleet, axes)
        else:
            _own_trend(each, life, axes)
        if each.high:
            axes.axvspan(
                each.low or 0, each.high, color=ORANGE, alpha=0.13, lw=0, label="80% range"
            )
            axes.axvline(each.remaining or 0, color=ORANGE, linestyle=":")
        title = f"{each.machine}: {wording.life_left(each)}"
        axes.set_title(textwrap.fill(title, int(width * 10)), weight="bold", size=9)
        axes.set_xlabel(f"{each.unit} from its last reading")
        axes.legend(loc="upper left", fontsize=8)
    return figure


def _over_histories(found: RemainingLife, life: Life, fleet: Fleet, axes: Axes) -> None:
    """Each past life is moved so that the moment at which it was alike lies at 0."""
    labels = dict(_ENDS)
    for at, past in enumerate(found.histories[:HISTORIES_DRAWN]):
        own = fleet.life == past.number
        time, worn = fleet.age[own] - (past.lasted - past.ran_on), fleet.worn[own]
        axes.plot(time, worn, color=BLUE, alpha=0.55, label=None if at else "similar past lives")
        label = labels.pop(past.end, (None, None))[1]
        axes.plot(past.ran_on, worn[-1], _ENDS[past.end][0], color=BLUE, mfc="white", label=label)
        if at == 0:
            name, where = f"likest: {shortened(past.machine, 14)}", (past.ran_on, worn[-1])
            axes.annotate(name, where, (5, -3), textcoords="offset points", size=7.5, color=BLUE)
    ages, worn = fleet.course(life)
    name = shortened(found.machine, 20)
    axes.plot(ages - life.length, worn, color=ORANGE, linewidth=2.2, label=f" {name}".rstrip())
    axes.margins(x=0.08)
    axes.set_ylabel("wear: 0 is new, 1 a usual failure")


def _own_trend(found: RemainingLife, life: Life, axes: Axes) -> None:
    for gauge in (each for each in life.gauges if each.place == (found.place or "")):
        time = gauge.ages - life.length
        axes.plot(time, gauge.levels, "o-", color=ORANGE, ms=3.5, label=f" {gauge.place or 'read'}")
        for name in LIMITS:
            axes.axhline(getattr(gauge, name), **LIMITS[name], label=name)
        if found.high and found.limit:
            ends = (
                np.array([time[-1], found.remaining]),
                [gauge.levels[-1], getattr(gauge, found.limit)],
            )
            axes.plot(*ends, color=ORANGE, linestyle="--", label="its trend, carried on")
    axes.set_ylim(0, 1.5 * axes.get_ylim()[1])  # with room for the legend
    axes.set_ylabel("mm/s RMS")
