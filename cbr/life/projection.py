"""A level's own trend, carried on to a limit."""

import numpy as np

from cbr.life.lives import FEWEST_READINGS
from cbr.life.survival import LEVELS

CLEAR_RISE = 1.2  # readings of one sound machine differ by less
SHORTEST_WINDOW = 5
LEAST_SCATTER = 0.03  # of a level, however well a few readings happen to line up
# Wear keeps to neither a straight line nor an exponential. This is the scatter of the logarithm
# of the time that this adds.
OWN_MIND = 0.35
DRAWS = 2000


def rising_since(ages: np.ndarray, levels: np.ndarray, slight: float = 0) -> int | None:
    """Where the shortest stretch begins over which the levels clearly rise, if one does.

    `slight` is added to each level first, so that the scatter of a quiet machine is no rise.
    """
    count = len(ages)
    if count < FEWEST_READINGS:
        return None
    logs = np.log(np.maximum(levels + slight, 1e-12))
    early, late = np.median(logs[: -(-count // 3)]), np.median(logs[-(1 + count // 20) :])
    if late - early < np.log(CLEAR_RISE):
        return None
    windows = {min(count, SHORTEST_WINDOW * 2**step) for step in range(count.bit_length())}
    for window in sorted(windows):
        _, slope, _, doubt, _ = _line(ages[-window:], logs[-window:], LEAST_SCATTER)
        if slope > (2 + 4 / window) * doubt:  # about Student's one in forty
            last = logs[-max(4, window // 2) :]
            has_levelled = len(last) < window and _line(ages[-len(last) :], last, 0)[1] < slope / 10
            return None if has_levelled else count - window
    return None


def time_to(limit: float, ages: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Quantiles, over a straight line and an exponential, each as likely as it fits."""
    random, levels = np.random.default_rng(0), np.maximum(levels, 1e-3 * limit)
    times, misfits = [], []
    for values, goal, least in (
        (levels, limit, LEAST_SCATTER * levels[-1]),
        (np.log(levels), np.log(limit), LEAST_SCATTER),
    ):
        end, slope, end_doubt, slope_doubt, fitted = _line(ages, values, least)
        if len(ages) <= SHORTEST_WINDOW:  # then the last reading says as much as the line
            end = (end + values[-1]) / 2
        luck = random.standard_t(len(ages), (2, DRAWS))
        ahead = np.maximum(goal - end - end_doubt * luck[0], 0)
        times.append(ahead / np.maximum(slope + slope_doubt * luck[1], abs(slope) / 20 + 1e-12))
        fitted = fitted if values is levels else np.exp(fitted)
        misfits.append(np.mean((fitted / levels - 1) ** 2) + LEAST_SCATTER**2)
    straight = np.clip(1 / (1 + misfits[0] / misfits[1]), 0.1, 0.9)
    drawn = np.where(random.random(DRAWS) < straight, *times) * random.lognormal(0, OWN_MIND, DRAWS)
    return np.quantile(drawn, LEVELS)


def _line(
    ages: np.ndarray, values: np.ndarray, least: float
) -> tuple[float, float, float, float, np.ndarray]:
    """Its end and slope, their standard errors, and its value at each age."""
    time = ages - ages.mean()
    slope = time @ values / (time @ time)
    fitted = values.mean() + slope * time
    scatter = max(np.sqrt(((values - fitted) ** 2).sum() / (len(ages) - 2)), least)
    end_doubt = scatter * np.sqrt(1 / len(ages) + time[-1] ** 2 / (time @ time))
    return fitted[-1], slope, end_doubt, scatter / np.sqrt(time @ time), fitted
