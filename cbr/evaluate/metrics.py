"""Scores of held-out answers. Diagnoses are numbered from 0; NO_ANSWER is always wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

NO_ANSWER = -1
UPPER = 0.975  # of a 95% interval
CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class ConfidenceBin:
    count: int
    confidence: float
    accuracy: float


def confusion(truth: np.ndarray, predicted: np.ndarray, size: int) -> np.ndarray:
    """Counts, with a row per true diagnosis and a column per answered one."""
    counts = np.zeros((size, size), int)
    answered = predicted != NO_ANSWER
    np.add.at(counts, (truth[answered], predicted[answered]), 1)
    return counts


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean over the diagnoses that were true or answered at least once."""
    size = max(truth.max(), predicted.max()) + 1
    hits = np.bincount(truth[truth == predicted], minlength=size)
    mentions = np.bincount(np.r_[truth, predicted[predicted != NO_ANSWER]], minlength=size)
    return float(np.mean(2 * hits[mentions > 0] / mentions[mentions > 0]))


def share_interval(hits: np.ndarray, groups: np.ndarray | None = None) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent cases as the groups are worth.

    Cases of one machine tend to be right or wrong together. The effective number of cases is Korn
    and Graubard's: less by the design effect, and by the doubt that comes of having few groups.
    """
    share, size, z = float(hits.mean()), float(len(hits)), ndtri(UPPER)
    if groups is not None and len(set(groups)) < size:
        variance, freedom = _variance_of_mean(hits, groups)
        if not freedom:
            return 0.0, 1.0
        if variance > 0:
            size = min(size, share * (1 - share) / variance)
        size *= (stdtrit(len(hits) - 1, UPPER) / stdtrit(freedom, UPPER)) ** 2
    centre = share + z**2 / (2 * size)
    reach = z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (1 + z**2 / size), 0, 1)
    return min(float(low), share), max(float(high), share)


def difference_interval(
    first: np.ndarray, second: np.ndarray, groups: np.ndarray
) -> tuple[float, float]:
    """A 95% interval for how much more often `first` is right than `second`, on the same cases."""
    gaps = first.astype(float) - second
    variance, freedom = _variance_of_mean(gaps, groups)
    if not freedom:
        return -1.0, 1.0
    # Agreeing on every case of a small sample does not show that two methods are equal.
    reach = stdtrit(freedom, UPPER) * max(np.sqrt(variance), 1 / len(gaps))
    return max(float(gaps.mean() - reach), -1.0), min(float(gaps.mean() + reach), 1.0)


def reliability(confidences: np.ndarray, right: np.ndarray) -> list[ConfidenceBin]:
    bins = np.minimum(confidences * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    members = (bins == each for each in np.unique(bins))
    return [
        ConfidenceBin(int(its.sum()), float(confidences[its].mean()), float(right[its].mean()))
        for its in members
    ]


def calibration_error(bins: list[ConfidenceBin]) -> float:
    """The mean gap between confidence and accuracy (ECE)."""
    gaps = [abs(each.confidence - each.accuracy) for each in bins]
    return float(np.average(gaps, weights=[each.count for each in bins]))


def _variance_of_mean(values: np.ndarray, groups: np.ndarray) -> tuple[float, int]:
    """Estimated between the groups; with its degrees of freedom."""
    residuals = np.bincount(np.unique(groups, return_inverse=True)[1], values - values.mean())
    freedom = len(residuals) - 1
    return float((residuals**2).sum() * (1 + 1 / max(freedom, 1)) / len(values) ** 2), freedom
