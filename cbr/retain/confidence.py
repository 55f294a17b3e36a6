"""How much a case's vote counts, from its track record."""

import numpy as np


def influence(right: np.ndarray, used: np.ndarray, diagnosis_share: np.ndarray) -> np.ndarray:
    """1 for a case that has not misled. `diagnosis_share` is its diagnosis's share of the base."""
    weights: np.ndarray = (right + 1) / (used + 1)
    return weights
