"""Signals side by side: waveform, spectrum and envelope spectrum, as far as both have them."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from casebase.model import Recording, spelling_key
from cbr.engine.curve import Curve, extremes
from cbr.engine.signals import Signal
from cbr.plots.comparison_panels import COLOURS, Panel
from cbr.plots.curves import LINE_STYLES, fault_marks, key_above, mark, shaft_marks

TURNS_SHOWN, SECONDS_SHOWN = 6, 0.25
ENVELOPE_HZ = 500.0
OWN_SCALE = "× own RMS"
_PLAIN = FuncFormatter(lambda value, _: f"{abs(value):g}")


def signal_panels(sides: list[Signal]) -> list[Panel]:
    if len({side.quantity for side in sides} - {None}) > 1:
        return []
    panels = []
    recordings = [side.recording for side in sides if side.recording]
    if len(recordings) == len(sides):
        channels = _channels(recordings)
        channels = [
            at if s.channel is None else s.channel for s, at in zip(sides, channels, strict=True)
        ]
        sides = [replace(side, channel=at) for side, at in zip(sides, channels, strict=True)]
        names, count = recordings[0].channel_names, recordings[0].samples.shape[1]
        which = f", channel {names[channels[0]] if names else channels[0] + 1}" if count > 1 else ""
        which += ", order tracked" * any(side.tracked for side in sides)
        panels.append(
            Panel(f"Waveform{which}", 1.9, partial(_draw_waveforms, sides, recordings), 1.65)
        )
    if spectra := _along_one_axis(sides, _in_one_unit([side.spectrum for side in sides])):
        panels.append(Panel("Spectrum", 2.2, partial(_draw_spectra, sides, spectra), 1.65))
    if envelopes := _along_one_axis(sides, [side.envelope for side in sides]):
        title = "Envelope spectrum: how often impacts repeat"
        panels.append(Panel(title, 2.9, partial(draw_envelopes, sides, envelopes), 1.75))
    return panels


def _channels(recordings: list[Recording]) -> list[int]:
    """The query's loudest channel that the case has too, and the case's counterpart."""
    named = all(recording.channel_names for recording in recordings)
    live = [
        {
            spelling_key(recording.channel_names[at]) if named else at: int(at)
            for at in np.flatnonzero(np.isfinite(recording.samples[0]))
        }
        for recording in recordings
    ]
    shared = [key for key in live[0] if key in live[-1]] or list(live[0])
    loudest = max(shared, key=lambda key: recordings[0].samples[:, live[0][key]].std())
    return [each.get(loudest, min(each.values())) for each in live]


def _in_one_unit(found: list[Curve | None]) -> list[Curve | None]:
    """Their own if they share it, else velocity, else each against its own RMS."""
    for curves in (found, [each and each.as_velocity() for each in found]):
        units = {each and each.unit for each in curves}
        if len(units) == 1 and all(units):
            return curves
    # A Hann window spreads each line over one and a half bins.
    return [
        c and replace(c, level=c.level * 1.5**0.5 / np.linalg.norm(c.level), unit=OWN_SCALE)
        for c in found
    ]


def _along_one_axis(sides: list[Signal], curves: list[Curve | None]) -> list[Curve]:
    """In orders if all can be, else in Hz; none if one is missing, or they cannot agree."""
    turned = [c.in_turns(side.shaft) for side, c in zip(sides, curves, strict=True) if c]
    if len(turned) == len(sides) and all(each.in_orders for each in turned):
        return turned
    in_hertz = [each for each in curves if each and not each.in_orders]
    return in_hertz if len(in_hertz) == len(sides) else []


def _draw_waveforms(sides: list[Signal], recordings: list[Recording], axes: Axes) -> None:
    unit = recordings[0].unit if len({each.unit for each in recordings}) == 1 else None
    in_turns = all(side.shaft for side in sides)
    for side, recording, colour in reversed(list(zip(sides, recordings, COLOURS, strict=False))):
        shaft = side.shaft if in_turns else None
        seconds = TURNS_SHOWN / shaft if shaft else SECONDS_SHOWN
        values = side.samples[: round(seconds * recording.rate)]
        values = values if unit else values / side.samples.std()
        shown = extremes(values, np.arange(len(values)))
        time = shown / recording.rate * (shaft or 1)
        axes.plot(time, values[shown], color=colour, linewidth=0.5, alpha=0.8)
    label = "turns of the shaft" if in_turns else "seconds"
    axes.set(xlabel=label, ylabel=unit or OWN_SCALE, xmargin=0)


def _draw_spectra(sides: list[Signal], curves: list[Curve], axes: Axes) -> None:
    for curve, colour in reversed(list(zip(curves, COLOURS, strict=False))):
        across, level = curve.across, curve.level
        lowest = max(0.2 if curve.in_orders else 5, across[2])
        inside = (across >= min(lowest, across[len(across) // 4])) & (across > 0)
        across, level = across[inside], level[inside].clip(1e-5 * level.max())
        shown = extremes(level, np.log(across))
        axes.loglog(across[shown], level[shown], color=colour, linewidth=0.7, alpha=0.8)
    axes.set(xlabel=curves[0].axis_label, ylabel=curves[0].unit, xmargin=0, ymargin=0.15)
    axes.xaxis.set(major_formatter=_PLAIN, minor_formatter=NullFormatter())
    axes.yaxis.set(major_formatter=_PLAIN, minor_formatter=NullFormatter())
    for label, order in shaft_marks(sides[0].orders).items() if curves[0].in_orders else ():
        mark(axes, label, order)


def draw_envelopes(sides: list[Signal], curves: list[Curve], axes: Axes) -> None:
    """The case hangs below the query, since its bearing may have other fault frequencies."""
    in_orders = curves[0].in_orders
    lines = [fault_marks(side.orders) if in_orders else {} for side in sides]
    highest = max((order for each in lines for order in each.values()), default=6.0)
    top = 2.3 * highest if in_orders else ENVELOPE_HZ
    tallest = 1.15 * max(10.0, *(each.level.max() for each in curves))
    axes.set(xlim=(0, top), ylim=(-tallest * (len(sides) - 1), tallest))
    keys = {}
    for at, curve in enumerate(curves):
        across, height = curve.outline(top)
        axes.plot(across, (-1) ** at * height, color=COLOURS[at], linewidth=0.8)
        for label, order in lines[at].items():
            harmonics = order * np.arange(1, 4)
            edge = (-1) ** at * tallest
            keys[label] = axes.vlines(harmonics, 0, edge, **LINE_STYLES[label], lw=0.8, zorder=0)
    axes.set(xlabel=curves[0].axis_label, ylabel="dB over noise")
    axes.yaxis.set_major_formatter(_PLAIN)
    key_above(axes, keys)
