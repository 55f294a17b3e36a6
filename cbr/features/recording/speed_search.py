"""The shaft speed that best explains a recording's lines.

Each trial speed predicts lines: the shaft's harmonics, the forcing frequencies, and a bearing
fault's family with its sidebands. Each adds the log odds that its place holds a line.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbr.features.recording.bearing import HIGHEST_ORDER, LOWEST_ORDER, stated_orders
from cbr.features.recording.lines import Lines
from cbr.features.recording.motor import MAINS

STEP = 0.001  # between trial speeds, as a log
REACH = 1.72  # a stated speed may be 40% off, whichever of the two that is a share of
USUAL_HZ = (4.0, 130.0)  # without a stated speed
LIKELIEST_HZ = 25.0
STATED_ERROR = 0.025  # slip and rounding, in a speed that is otherwise right
SAME_SPEED = 0.04
SLIP = 0.015
HARMONICS = np.arange(1, 7)
WEIGHTS = np.r_[1.5, HARMONICS[1:] ** -0.3]
HALVES, THIRDS = np.arange(0.5, 4), np.array([1, 2, 4, 5]) / 3
# How often a predicted line shows at all, in the spectrum and in the envelope.
SHOWS_AS_TONE, SHOWS_AS_IMPACT = 0.5, 0.3
# Log odds. No single line, however tall, counts for more than the first.
ONE_LINE, STATED_IS_RIGHT = 5.0, 3.0
# Against a fault, for the many places where one is sought.
RACE_COST, ELEMENT_COST, FREE_COST, OTHER_BEARING_COST = 1.0, 3.0, 5.0, 8.0
DEPENDENCE = 0.5  # lines come together, so each says less than it would alone


@dataclass(frozen=True)
class Estimate:
    """The best speed in Hz, and log odds: over the next best, from its shaft, from a bearing."""

    hz: float
    margin: float
    by_shaft: float
    by_bearing: float


class _Odds:
    """The log odds of a line at any frequency, against chance in that part of the spectrum."""

    def __init__(self, lines: Lines, shows: float) -> None:
        self._hz = np.arange(len(lines.height)) * lines.step
        tall = (lines.height + 2).clip(0)
        ratio = np.exp(ONE_LINE * tall / (tall + 6))
        sums, at = np.r_[0, np.cumsum(ratio)], np.arange(len(ratio))
        low, high = (at - 400).clip(0), (at + 400).clip(max=len(ratio))
        self._odds = np.log(1 - shows + shows * ratio * (high - low) / (sums[high] - sums[low]))
        for mains in MAINS:  # a line there is more likely hum
            gap = np.abs(self._hz - mains * np.rint(self._hz / mains).clip(1))
            self._odds[(gap < lines.width / 1.5 + 0.0005 * self._hz) & (self._odds > 0)] *= 0.3
        self._odds[self._hz < 1.5 * lines.width] = self._odds[-1] = 0

    def at(self, hz: np.ndarray, multiples: np.ndarray) -> np.ndarray:
        return self._odds.take(
            (np.multiply.outer(hz, multiples / self._hz[1]) + 0.5).astype(int), mode="clip"
        )


def search_speed(
    tones: Lines, impacts: Lines, stated: Sequence[float], orders: Mapping[str, float], least: float
) -> Estimate:
    """Around the `stated` speeds in Hz, likeliest first, or else at any usual one above `least`."""
    low, high = (min(stated) / REACH, max(stated) * REACH) if stated else USUAL_HZ
    low = max(low, min(least, high / REACH))
    hz = np.exp(np.arange(np.log(low), np.log(high * HIGHEST_ORDER * REACH), STEP))
    speeds = hz[hz <= high]
    tone, impact = _Odds(tones, SHOWS_AS_TONE), _Odds(impacts, SHOWS_AS_IMPACT)

    def either(multiples: np.ndarray) -> np.ndarray:
        return tone.at(speeds, multiples) + impact.at(speeds, multiples)

    # Lines between the harmonics show that the true speed is a half or a third of this one.
    between = np.maximum(either(HALVES).sum(axis=1), either(THIRDS).sum(axis=1)).clip(0)
    by_shaft = either(HARMONICS) @ WEIGHTS - 0.6 * between
    for key, order in orders.items():
        if key.startswith("order_"):
            by_shaft += tone.at(speeds, order * HARMONICS[:2]).sum(axis=1)
    by_bearing = _by_bearing(hz, len(speeds), tone, impact, impacts.width, orders)
    total = DEPENDENCE * (by_shaft + by_bearing) + _prior(speeds, stated)
    best = int(total.argmax())
    rivals = total[np.abs(np.arange(len(speeds)) - best) * STEP > SAME_SPEED]
    margin = total[best] - rivals.max(initial=total.min())
    return Estimate(*map(float, (speeds[best], margin, by_shaft[best], by_bearing[best])))


def _prior(speeds: np.ndarray, stated: Sequence[float]) -> np.ndarray:
    if not stated:
        usual: np.ndarray = -(np.log(speeds / LIKELIEST_HZ) ** 2)
        return usual
    gaps = np.log(np.divide.outer(speeds, stated)) / STATED_ERROR
    return np.log1p(np.exp(STATED_IS_RIGHT - np.arange(len(stated)) - gaps**2 / 2).sum(axis=1))


def _by_bearing(
    hz: np.ndarray,
    count: int,
    tone: _Odds,
    impact: _Odds,
    width: float,
    orders: Mapping[str, float],
) -> np.ndarray:
    """For each of the first `count` frequencies as the speed, the odds of its likeliest fault."""
    speeds, rows = hz[:count], np.arange(count)
    family = (impact.at(hz, HARMONICS) + 0.8 * tone.at(hz, HARMONICS)) @ WEIGHTS
    family -= 0.6 * impact.at(hz, HALVES).sum(axis=1).clip(0)

    def strongest(low: float, high: float, inner: bool | None) -> tuple[np.ndarray, np.ndarray]:
        first, last = (round(np.log(order) / STEP) for order in (low, high))
        windows = sliding_window_view(family[first : last + count], last - first + 1)
        at = rows + first + windows.argmax(axis=1)
        flanks = np.outer(hz[at], HARMONICS[:3])[..., None] + np.outer(speeds, [-1, 1])[:, None]
        sidebands = 0.4 * impact.at(flanks, np.ones(1)).sum(axis=(1, 2, 3))
        # An inner race must have sidebands; any other part, or an unknown one, may.
        odds = family[at] + (
            sidebands if inner else sidebands.clip(0) * (1 if inner is None else 0.5)
        )
        in_step = np.abs(hz[at] - np.rint(hz[at] / speeds) * speeds) < width / 1.5
        return np.where(in_step, 0, odds), hz[at] / speeds

    found = [np.zeros(count)]
    for key, order in stated_orders(orders).items():
        if 1.1 < order < 0.9 * HIGHEST_ORDER * REACH:
            odds, seen = strongest(order * (1 - SLIP), order * (1 + SLIP), key == "bpfi")
            cost = ELEMENT_COST if key == "bsf" else RACE_COST
            found.append(odds - cost - ((seen / order - 1) / SLIP) ** 2)
    cost = OTHER_BEARING_COST if "bpfo" in orders else FREE_COST
    found.append(strongest(LOWEST_ORDER, HIGHEST_ORDER, None)[0] - cost)
    best: np.ndarray = np.max(found, axis=0)
    return best
