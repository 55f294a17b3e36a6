"""Hotelling's T²: the sensors' levels, and how they usually go together."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbr.monitor.detect.departure import TOLERANCE, folds, highest, nearest

SMOOTHING = 10  # rows
MARGIN_AT_ONCE, MARGIN_SMOOTHED = 1.6, 1.3
# Healthy data too short to show its own tails must not set a limit that noise passes.
LOWEST_AT_ONCE = 6.0
AMPLE_ROWS = 1000
RIDGE = 1e-4
USUAL_SPREAD = 3.0


class Gaussian:
    """Of standardised rows, in which NaN is missing."""

    def __init__(self, rows: np.ndarray) -> None:
        known = np.isfinite(rows)
        self.mean = np.nansum(rows, axis=0) / np.maximum(known.sum(axis=0), 1)
        centred = np.nan_to_num(rows - self.mean)
        pairs = np.maximum(known.T.astype(float) @ known, 1)
        counts = np.sqrt(pairs.diagonal())
        covariance = centred.T @ centred / np.outer(counts, counts)
        # With few rows for many sensors, most of the correlations are chance.
        ridge = RIDGE if len(rows) > 4 * rows.shape[1] else 0.1
        self._covariance = covariance + np.diag(np.where(covariance.diagonal() > 1e-12, ridge, 1))
        self._whitener = lru_cache(64)(self._whitener_for)

    def distances(self, rows: np.ndarray, tolerated: np.ndarray | None = None) -> np.ndarray:
        """Each row's, on the sensors that it has: from the mean, or from a tolerated row."""
        known, found = np.isfinite(rows), np.zeros(len(rows))
        for mask in known[:1] if known.all() else np.unique(known, axis=0):
            its, whitener = (known == mask).all(axis=1), self._whitener(mask.tobytes())
            points = (rows[its] - self.mean)[:, mask] @ whitener
            found[its] = sizes = np.linalg.norm(points, axis=1)
            if tolerated is not None:
                others = np.nan_to_num(tolerated - self.mean)[:, mask] @ whitener
                # Two rows of noise lie √2 times as far from each other as from their mean.
                beside = nearest(points, others) / np.sqrt(2) - TOLERANCE * sizes
                found[its] = np.clip(beside, 0, sizes)
        return found

    def blame(self, rows: np.ndarray) -> np.ndarray:
        """Per sensor, in limits: its own offset or, if none has one, that from the others."""
        centred = np.nan_to_num(rows - self.mean)
        own = np.sqrt((centred**2).mean(axis=0)) / USUAL_SPREAD
        if own.max() > 1:
            return np.asarray(own)
        precision = np.linalg.inv(self._covariance)
        joint = np.sqrt(((centred @ precision) ** 2).mean(axis=0) / precision.diagonal())
        return np.asarray(1.5 * joint / max(joint.max(), 1e-12))

    def _whitener_for(self, known: bytes) -> np.ndarray:
        mask = np.frombuffer(known, bool)
        return np.linalg.inv(np.linalg.cholesky(self._covariance[np.ix_(mask, mask)])).T


class Level:
    def __init__(self, rows: np.ndarray, in_time_order: bool) -> None:
        self.model = Gaussian(rows)
        held = [Gaussian(rows[kept]).distances(rows[block]) for kept, block in folds(len(rows))]
        at_once = highest([each.max() for each in held], 3)
        self._at_once = max(MARGIN_AT_ONCE * at_once, LOWEST_AT_ONCE)
        if in_time_order and len(rows) >= 10 * SMOOTHING:
            lasting = MARGIN_SMOOTHED * highest([_smoothed(each).max() for each in held], 3)
        else:  # a stream may dwell wherever one of these rows lies
            lasting = float(np.quantile(np.concatenate(held), 0.995))
        self._smoothed = max(lasting, _reach_of_noise(rows))
        # Of n sensors' noise, the limit allows for √n, where the worst one reaches √(2 ln 2n).
        count = _moving(rows)
        self._of_one_sensor = self._smoothed - np.sqrt(count) + np.sqrt(2 * np.log(2 * count))

    def departing(self, rows: np.ndarray) -> np.ndarray:
        """The rows of an event itself. Tolerating the healthy ones would loosen every limit."""
        distances = self.model.distances(rows)
        lasting = _smoothed(np.r_[np.full(SMOOTHING - 1, distances[0]), distances])
        return rows[np.minimum(distances, lasting[-len(rows) :]) > self._smoothed]

    def score(
        self,
        rows: np.ndarray,
        new: int,
        tolerated: np.ndarray | None = None,
        levels: np.ndarray | None = None,
    ) -> float:
        """With `levels`, a row is tolerated only as far as each sensor is at one of them."""
        rows = rows[-new - SMOOTHING + 1 :]
        distances = self.model.distances(rows, tolerated)
        if levels is not None:
            gaps = np.abs(rows[:, None] - levels) - TOLERANCE * np.abs(levels)
            beside = np.nan_to_num(gaps).max(axis=2).min(axis=1)
            beside *= self._smoothed / self._of_one_sensor
            distances = np.clip(beside, distances, self.model.distances(rows))
        smoothed = _smoothed(distances)[-new:].max() / self._smoothed
        return float(max(distances[-new:].max() / self._at_once, smoothed))


def without_noise(rows: np.ndarray) -> np.ndarray:
    """Steps and spikes stay. Among noisy rows, one is near to a good deal that never happened."""
    rows = np.nan_to_num(rows)
    padded = np.pad(rows, ((SMOOTHING, SMOOTHING), (0, 0)), "symmetric")
    usual = np.median(sliding_window_view(padded, 2 * SMOOTHING + 1, axis=0), axis=2)
    return np.where(np.abs(rows - usual) > LOWEST_AT_ONCE, rows, usual)


def _reach_of_noise(rows: np.ndarray) -> float:
    """Smoothing takes less off sensors that wander, and a short stretch misses their far swings."""
    follows = np.clip(1 - (np.nan_to_num(np.diff(rows, axis=0)) ** 2).mean() / 2, 0, 1)
    return float(np.sqrt(_moving(rows)) + 1.5 + 2.5 * follows * min(1, AMPLE_ROWS / len(rows)))


def _moving(rows: np.ndarray) -> int:
    return max(1, int(np.nan_to_num(rows).any(axis=0).sum()))


def _smoothed(distances: np.ndarray) -> np.ndarray:
    return np.sqrt(np.convolve(distances**2, np.ones(SMOOTHING) / SMOOTHING)[: len(distances)])
