"""A level's own trend, carried on to a limit."""

import numpy as np

from cbr.life.lives import FEWEST_READINGS
from cbr.life.survival import LEVELS

CLEAR_RISE = 1.3  # readings of one sound machine differ by less, at whichever of its points
SHORTEST_WINDOW = 5
LEAST_SCATTER = 0.06  # of a level, however well a few readings happen to line up
USUAL_SCATTER = 0.05
# How many times the slope grows e-fold over the readings: from a straight line to a sudden rise.
GROWTHS = np.array([0.001, 0.01, 0.5, 1, 1.5, 2, 3, 4, 5, 6.5, 8, 11])
# Wear keeps to none of these curves. That adds this scatter to the logarithm of the time.
OWN_MIND = 0.3
DRAWS = 2000


def has_risen(levels: np.ndarray, slight: float = 0) -> bool:
    count = len(levels)
    early, late = np.median(levels[: -(-count // 3)]), np.median(levels[-(1 + count // 20) :])
    return bool(late + slight >= CLEAR_RISE * (early + slight))


def rising_since(ages: np.ndarray, levels: np.ndarray, slight: float = 0) -> int | None:
    """The first reading to fit a trend to, if the last ones clearly rise.

    `slight` is added to each level first, so that the scatter of a quiet machine is no rise.
    """
    count = len(ages)
    if count < FEWEST_READINGS:
        return None
    logs = np.log(np.maximum(levels + slight, 1e-12))
    if not has_risen(levels, slight):
        return None
    windows = {min(count, SHORTEST_WINDOW * 2**step) for step in range(count.bit_length())}
    for window in sorted(windows):
        slope, doubt = _slope(ages[-window:], logs[-window:])
        # About one in forty by Student's t.
        if slope > (2 + 4 / window) * doubt or (window <= SHORTEST_WINDOW and _takes_off(logs)):
            last = max(4, window // 2)
            has_levelled = last < window and _slope(ages[-last:], logs[-last:])[0] < slope / 10
            return None if has_levelled else max(count - 2 * window, 0)
    return None


def _takes_off(logs: np.ndarray) -> bool:
    """Two clear steps up in a row, which no straight line fits."""
    return bool(np.diff(logs[-3:]).min() > np.log(CLEAR_RISE) / 2)


def time_to(limit: float, ages: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Quantiles, over curves from a straight line to a steep exponential, as likely as they fit."""
    random, levels = np.random.default_rng(0), np.maximum(levels, 1e-3 * limit)
    span, count = ages[-1] - ages[0], len(ages)
    fits, doubts, misfits = [], [], []
    for growth in GROWTHS:
        # The level and the slope at the last reading. Scatter is in proportion to the level.
        shape = np.expm1(growth * (ages - ages[-1]) / span) / growth
        design = np.column_stack([np.ones(count), shape]) / levels[:, None]
        inverse = np.linalg.pinv(design.T @ design)
        fits.append(inverse @ design.sum(axis=0))
        misfits.append(((design @ fits[-1] - 1) ** 2).sum() + 2 * USUAL_SCATTER**2)
        doubts.append(np.linalg.cholesky(inverse * misfits[-1] / count + 1e-18 * np.eye(2)))
    odds = (np.array(misfits) / min(misfits)) ** (-count / 2)
    drawn = random.choice(len(GROWTHS), DRAWS, p=odds / odds.sum())
    luck = np.einsum("dij,dj->di", np.array(doubts)[drawn], random.standard_t(count, (DRAWS, 2)))
    end, slope = (np.array(fits)[drawn] + luck).T
    straight = np.maximum(limit - end, 0) / np.maximum(slope, 1e-6 * limit)
    times = span * np.log1p(GROWTHS[drawn] * straight) / GROWTHS[drawn]
    return np.quantile(times * random.lognormal(0, OWN_MIND, DRAWS), LEVELS)


def _slope(ages: np.ndarray, logs: np.ndarray) -> tuple[float, float]:
    """With its standard error."""
    time = ages - ages.mean()
    slope = time @ logs / (time @ time)
    misfit = ((logs - logs.mean() - slope * time) ** 2).sum() / (len(ages) - 2)
    return slope, max(np.sqrt(misfit), LEAST_SCATTER) / np.sqrt(time @ time)
