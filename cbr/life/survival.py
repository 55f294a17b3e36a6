"""How long similar machines ran on, where some of them had not failed when last seen."""

import numpy as np

LEVELS = np.arange(1, 20) / 20
LOW, MIDDLE, HIGH = 1, 9, 17  # of LEVELS: 10, 50 and 90%


def quantiles(left: np.ndarray, failed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """At LEVELS, by Kaplan and Meier. Those that outlast the last one seen fail at a steady rate.

    Worn parts fail ever sooner, so that rate is at least such as to add a third on average.
    """
    order = np.lexsort((~failed, left))
    left, failed, weights = left[order], failed[order], weights[order]
    running = weights[::-1].cumsum()[::-1]
    alive = np.cumprod(1 - failed * weights / running).clip(0)
    at = np.searchsorted(1 - alive, LEVELS - 1e-9)
    mean_life = min(weights @ left / max(weights @ failed, 1e-9), left[-1] / 3)
    beyond = left[-1] + mean_life * np.log(np.maximum(alive[-1] / (1 - LEVELS), 1))
    found: np.ndarray = np.where(at < len(left), left[at.clip(max=len(left) - 1)], beyond)
    return found


def chance_beyond(curve: list[float], time: float) -> float:
    """From quantiles at LEVELS. Their ends allow no more than "at least 95%" and "at most 5%"."""
    below = np.interp(time + 1e-6, np.array(curve) + 1e-9 * LEVELS, LEVELS)
    return round(1 - float(below), 2)
