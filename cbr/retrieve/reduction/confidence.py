"""Confidence factors (IB3): how far a case is trusted, from how often it voted rightly."""

import numpy as np
from numpy.typing import ArrayLike

ACCEPT_Z = 0.9
DROP_Z = 0.7
DISCREDITED = 0.25  # the further loss of influence of a case that does worse than guessing
LEAST_RECORD = 3  # votes; any case near a border is outvoted once or twice

Bounds = tuple[np.ndarray, np.ndarray]


def bounds(successes: ArrayLike, trials: ArrayLike, z: float) -> Bounds:
    """The Wilson interval of a proportion; (0, 1) without trials."""
    right, n = np.asarray(successes, float), np.asarray(trials, float)
    spread = z * np.sqrt(right * (n - right) / np.maximum(n, 1) + z**2 / 4)
    middle = right + z**2 / 2
    return (middle - spread) / (n + z**2), (middle + spread) / (n + z**2)


def is_acceptable(
    right: ArrayLike, used: ArrayLike, class_size: ArrayLike, cases: int, z: float = ACCEPT_Z
) -> np.ndarray:
    """Whether a record is clearly better than guessing by the class's frequency."""
    return bounds(right, used, z)[0] > bounds(class_size, cases, z)[1]


def is_poor(
    right: ArrayLike, used: ArrayLike, class_size: ArrayLike, cases: int, z: float = DROP_Z
) -> np.ndarray:
    """Whether a record is clearly worse than that."""
    return bounds(right, used, z)[1] < bounds(class_size, cases, z)[0]


def influence(right: np.ndarray, used: np.ndarray, diagnosis_share: np.ndarray) -> np.ndarray:
    """The weight of a case's vote: the best accuracy that its record still allows.

    That is 1 until it misleads. `diagnosis_share` is its diagnosis's share of the base.
    """
    discredited = (bounds(right, used, DROP_Z)[1] < diagnosis_share) & (used >= LEAST_RECORD)
    return bounds(right, used, ACCEPT_Z)[1].round(12) * np.where(discredited, DISCREDITED, 1)
