"""From a share of the vote to the chance of being right."""

from dataclasses import dataclass
from typing import Self

import numpy as np

SURE = 0.9
# How strongly the slope is held to 1, where confidence follows the share of the vote.
SLOPE_PRIOR = 1.0


@dataclass(frozen=True)
class Calibration:
    """A logistic curve through held-out answers, capped by how few of them there were."""

    slope: float
    intercept: float
    ceiling: float
    across_machines: list[str]  # the diagnoses that were tested on other machines

    @classmethod
    def fit(cls, shares: np.ndarray, right: np.ndarray, across_machines: list[str]) -> Self:
        """`shares` are the winners' shares of the vote in held-out answers."""
        hits, misses = int(right.sum()), int((~right).sum())
        # Platt's targets: n right answers in a row support (n + 1) / (n + 2), not certainty.
        ceiling = (hits + 1) / (hits + 2)
        targets = np.where(right, ceiling, 1 / (misses + 2))
        inputs = np.c_[_log_odds(shares), np.ones(len(shares))]
        prior, stiffness = np.array([1.0, 0.0]), np.array([SLOPE_PRIOR, 0.1])
        curve = prior.copy()
        for _ in range(100):
            chance = _chance(inputs @ curve)
            gradient = inputs.T @ (chance - targets) + stiffness * (curve - prior)
            curvature = (inputs.T * chance * (1 - chance)) @ inputs + np.diag(stiffness)
            step = np.linalg.solve(curvature, gradient)
            curve -= step / max(1, 2 * np.abs(step).max())
            curve[0] = max(curve[0], 0.05)
        return cls(float(curve[0]), float(curve[1]), ceiling, across_machines)

    def confidences(self, shares: np.ndarray) -> np.ndarray:
        """For shares in falling order: the winner's chance, and the rest in proportion."""
        top = min(float(_chance(self.slope * _log_odds(shares[0]) + self.intercept)), self.ceiling)
        if len(shares) > 1:
            # A near tie stays a near tie, however well the clear cases went.
            top = min(top, 0.5 + 2 * (shares[0] - shares[1]))
        # Part of the doubt belongs to diagnoses that got no vote.
        rest = (1 - top) * shares[1:] / (shares[1:].sum() + 0.01)
        return np.r_[top, np.minimum(rest, top)]


def _log_odds(share: np.ndarray) -> np.ndarray:
    softened = 0.01 + 0.98 * share
    odds: np.ndarray = np.log(softened / (1 - softened))
    return odds


def _chance(log_odds: np.ndarray) -> np.ndarray:
    chance: np.ndarray = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return chance
