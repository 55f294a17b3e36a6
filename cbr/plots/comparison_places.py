"""Vibration side by side: the levels at every place, and the signals where the fault is."""

from collections.abc import Sequence
from functools import partial

from casebase.errors import InputError
from casebase.model import MEASUREMENTS, VELOCITY, Evidence
from cbr.engine.signals import Signal, telling_place
from cbr.features.place import Place
from cbr.kinds import extract
from cbr.plots.comparison_panels import COLOURS, Panel
from cbr.plots.comparison_signals import signal_panels
from cbr.plots.levels import draw_bars, short_name


def place_panels(
    sides: list[Evidence], points: Sequence[str | None], knocking: bool
) -> tuple[list[Panel], list[str]]:
    """The panels, and for each side that is an inspection the name of the place that is drawn."""
    if not any(len(side.signals) > 1 or _has_overall_level(side) for side in sides):
        return signal_panels([Signal.of(side) for side in sides]), [""] * len(sides)
    places = [extract(side).places for side in sides]
    chosen: list[Place | None] = []
    for found, point in zip(places, points, strict=False):
        place = telling_place(found, point, knocking)
        if place and chosen and chosen[0]:  # like is compared with like
            alike = (place.point, chosen[0].direction)
            place = next((each for each in found if (each.point, each.direction) == alike), place)
        chosen.append(place)
    try:
        panels = signal_panels([Signal.of(*each) for each in zip(sides, chosen, strict=True)])
    except InputError:  # the answer names the file; the rest of the inspection is still drawn
        panels = []
    names = [
        place.name if place and panels and len(found) > 1 else ""
        for place, found in zip(chosen, places, strict=True)
    ]
    levels = [
        {
            short_name(each) or "overall": each.velocity_rms
            for each in found
            if each.velocity_rms is not None
        }
        for found in places
    ]
    if levels[0]:
        styles = [{"color": colour} for colour in COLOURS]
        draw = partial(draw_bars, levels, styles, "mm/s")
        panels.insert(0, Panel("Velocity RMS, 10–1000 Hz", 2.1, draw))
    return panels, names


def _has_overall_level(side: Evidence) -> bool:
    return any(each.kind == MEASUREMENTS and VELOCITY in each.content for each in side.observations)
