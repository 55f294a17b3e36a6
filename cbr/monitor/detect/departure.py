"""How far a window lies from healthy running, and what the detectors share."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

FOLDS = 5
MOST_NAMED = 5
FAR = 1.6  # times its limit, which a sensor that hovers there does not reach
DISMISSED = ""  # in place of a diagnosis
# An event counts as a remembered one again if it differs by up to this share of its own size.
TOLERANCE = 0.25


@dataclass(frozen=True)
class Departure:
    score: float = 0.0  # 1 is the limit
    sensors: list[str] = field(default_factory=list)
    # The remembered event that it departs like: a fault with few cases, or DISMISSED.
    like: str | None = None
    lingering: bool = False  # what departs may already be over
    suspect: bool = False  # it lies near known faults, so the engine is asked however calm it is
    clear: list[str] = field(default_factory=list)  # all sensors far beyond their own limits


def folds(size: int, gap: int = 0) -> Iterator[tuple[np.ndarray, slice]]:
    """What to fit on, and a block to hold out. Neighbours in time are too alike to be split."""
    edges = np.linspace(0, size, min(FOLDS, size) + 1).astype(int)
    for start, end in itertools.pairwise(edges):
        kept = np.r_[0 : max(0, start - gap), min(size, end + gap) : size]
        if len(kept) > 1:
            yield kept, slice(start, end)


def highest(peaks: list[float], times_next: float) -> float:
    """The highest fold's peak, unless a one-off in the healthy data sets it far above the next."""
    ranked = sorted(peaks)
    return min(ranked[-1], times_next * ranked[max(0, len(ranked) - 2)])


def foremost(sensors: list[str], scores: np.ndarray) -> list[str]:
    """Those beyond their limit, worst first; else the worst one."""
    order = np.argsort(-scores, kind="stable")[:MOST_NAMED]
    return [sensors[at] for at in order if scores[at] > max(1, scores.max() / 10)] or [
        sensors[order[0]]
    ]


def clearly_beyond(sensors: list[str], scores: np.ndarray) -> list[str]:
    return [sensors[at] for at in np.argsort(-scores, kind="stable") if scores[at] > FAR]


def likest(scores: dict[str, float]) -> str | None:
    """The remembered event beside which the window is nearest to its limits, if within them."""
    return min((name for name in scores if scores[name] <= 1), key=scores.__getitem__, default=None)


def nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each point's distance to the nearest of the others that is not NaN. Leading axes pair up."""
    squares = (others**2).sum(axis=-1)[..., None, :] - 2 * points @ others.swapaxes(-1, -2)
    least = np.fmin.reduce(squares, axis=-1)
    found: np.ndarray = np.sqrt(np.maximum(least + (points**2).sum(axis=-1), 0))
    return found
