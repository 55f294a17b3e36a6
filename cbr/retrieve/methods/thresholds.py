"""The telemetry method's thresholds, from how stored trends fare when they are held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

PUBLISHED_NOVEL_BELOW, PUBLISHED_KNOWN_FROM = 0.8, 0.9
FEWEST = 5  # held-out cases; fewer say nothing about what is usual
# The share of healthy trends that is to stay clear of each verdict.
NOT_REVIEWED, NOT_NOVEL, NOT_KNOWN = 0.95, 0.99, 0.999
# Stored trends that never differ must not make news of the least change.
HIGHEST = 0.99


@dataclass(frozen=True)
class Thresholds:
    """A trend's `lead` is how much more like the nearest anomaly it is than like any healthy case.

    Similarity alone cannot tell a faint fault from health, since noise keeps both equally far
    from their nearest cases.
    """

    novel_below: float = PUBLISHED_NOVEL_BELOW
    known_from: float = PUBLISHED_KNOWN_FROM
    known_lead: float = 0.0
    review_lead: float = 0.0
    from_cases: bool = False  # whether enough healthy ones showed how near an anomaly they come

    @classmethod
    def of(cls, to_healthy: np.ndarray, to_anomaly: np.ndarray, anomalous: np.ndarray) -> Self:
        """From each held-out case's best similarities to the others; 0 where there is none."""
        sound = ~anomalous & (to_healthy > 0)
        leads = (to_anomaly - to_healthy)[sound & (to_anomaly > 0)]
        enough = len(leads) >= FEWEST
        known, review = (
            max(_bound(leads, share), 0.0) if enough else 0.0 for share in (NOT_KNOWN, NOT_REVIEWED)
        )
        return cls(
            _least_usual(to_healthy[sound], PUBLISHED_NOVEL_BELOW),
            _least_usual(to_anomaly[anomalous & (to_anomaly > 0)], PUBLISHED_KNOWN_FROM),
            known,
            review,
            enough,
        )


def _least_usual(similarities: np.ndarray, otherwise: float) -> float:
    if len(similarities) < FEWEST:
        return otherwise
    return min(1 - _bound(1 - similarities, NOT_NOVEL), HIGHEST)


def _bound(values: np.ndarray, share: float) -> float:
    """What this share of further values will stay below. Few values give a wide margin."""
    from scipy.special import stdtrit

    spread = values.std(ddof=1) * np.sqrt(1 + 1 / len(values))
    predicted = values.mean() + stdtrit(len(values) - 1, share) * spread
    return float(max(predicted, np.quantile(values, share)))
