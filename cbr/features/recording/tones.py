"""Steady tones: shaft orders, named forcing frequencies, and those of an induction motor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbr.features.recording import catalogue
from cbr.features.recording.lines import POINTS_PER_TONE, Lines
from cbr.features.recording.spectra import COMMON_TOP, TINY, decibels

QUIETEST = 1e-3  # a tone with less of the power than this says nothing about the machine
TOLERANCE = 0.003
FORCING_TOLERANCE = 0.01  # belts creep, and people round


@dataclass(frozen=True, eq=False)
class Tones:
    """A spectrum whose tones are measured in dB against all that lies below 5 kHz."""

    lines: Lines

    @cached_property
    def total(self) -> float:
        return (
            float(self.lines.power[: round(COMMON_TOP / self.lines.step)].sum()) / POINTS_PER_TONE
        )

    def power(self, hz: float, tolerance: float = TOLERANCE) -> float:
        return float(self.lines.power[self.lines.near(hz, tolerance * hz)].max(initial=0))

    def share(self, hz: float, tolerance: float = TOLERANCE) -> float:
        return self.power(hz, tolerance) / (self.total + TINY)

    def level(self, hz: np.ndarray | list[float], tolerance: float = TOLERANCE) -> float | None:
        """The tones at these frequencies together; None if all are out of reach."""
        shares = [self.share(tone, tolerance) for tone in hz if 0 < tone < self.lines.top]
        return float(decibels(sum(shares) + QUIETEST)) if shares else None

    def loudest(self, low: float, high: float) -> float:
        """The frequency of the loudest tone in a range that starts within the spectrum."""
        near = self.lines.near((low + high) / 2, (high - low) / 2)
        return (near.start + int(np.argmax(self.lines.power[near]))) * self.lines.step

    def sidebands(self, hz: float, spacing: float) -> float | None:
        """Three pairs of sidebands, but no more than the weaker side bears out."""
        steps = spacing * np.arange(1, 4)
        lower, upper = self.level(hz - steps, 0), self.level(hz + steps, 0)
        return None if lower is None or upper is None else min(lower, upper)


def shaft_features(tones: Tones, shaft: float) -> dict[str, float | None]:
    """What needs no more than the speed."""
    harmonics = shaft * np.arange(4, 11)
    levels = [level for hz in harmonics if (level := tones.level([hz])) is not None]
    features = {
        **{key: tones.level([k * shaft]) for k, key in catalogue.ORDER.items()},
        catalogue.HIGHEST_HARMONIC: max(levels, default=None),
        catalogue.TYPICAL_HARMONIC: float(np.median(levels)) if levels else None,
        catalogue.HALF_ORDERS: tones.level(shaft * np.arange(0.5, 4)),
    }
    if shaft < tones.lines.top:
        slow = tones.loudest(0.15 * shaft, 0.85 * shaft)
        features[catalogue.SLOW_TONE] = tones.level([slow])
    # On a gearbox that is the mesh tone, even when nobody gave the number of teeth.
    if 12 * shaft < (top := min(tones.lines.top, COMMON_TOP)):
        fast = tones.loudest(12 * shaft, top)
        features[catalogue.HIGH_TONE_SIDEBANDS] = tones.sidebands(fast, shaft)
    return features


def forcing_features(
    tones: Tones, shaft: float, orders: dict[str, float]
) -> dict[str, float | None]:
    """Each `order_*` frequency, with its harmonics and sidebands."""
    features = {}
    for key, order in orders.items():
        stated = order * shaft
        if key.startswith("order_") and 0 < stated < tones.lines.top:
            name = key.removeprefix("order_").replace("_", " ")
            reach = min(FORCING_TOLERANCE * stated, shaft / 3)
            hz = tones.loudest(stated - reach, stated + reach)
            features[catalogue.FORCING.format(name)] = tones.level([hz])
            features[catalogue.FORCING_HARMONICS.format(name)] = tones.level([2 * hz, 3 * hz])
            if order > 3:
                features[catalogue.FORCING_SIDEBANDS.format(name)] = tones.sidebands(hz, shaft)
    return features
