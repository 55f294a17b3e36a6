"""Putting features of any scale and shape on one footing. Missing values stay NaN."""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

MOST_CATEGORIES = 100  # each is a column; rarer ones are more like names than evidence
MOST_RATIOS = 45  # they grow as the square of the measurements, and would drown them in a tree
# Values are left alone within this many robust deviations of the median, and drawn in beyond.
LINEAR_WITHIN = 2.0
LARGEST = 1e6  # keeps squares finite in float32


@dataclass(frozen=True, eq=False)
class Encoding:
    """Columns, in order: robust-scaled numbers, one per category value, raw numbers, log ratios."""

    numbers: np.ndarray  # the positions of the numeric features
    log_scale: np.ndarray  # per number: where it turns logarithmic; 0 if it stays linear
    median: np.ndarray
    deviation: np.ndarray
    category_of: np.ndarray  # per category value: its feature
    category_code: np.ndarray
    ratios: np.ndarray  # pairs of features
    ratio_floor: np.ndarray
    mean: np.ndarray = field(default_factory=lambda: np.zeros(0))  # per column
    scale: np.ndarray = field(default_factory=lambda: np.ones(0))

    @classmethod
    def fit(cls, values: np.ndarray, categorical: np.ndarray, with_ratios: bool) -> Self:
        """Each feature must have a value in some row."""
        numbers = np.flatnonzero(~categorical)
        numeric = values[:, numbers]
        floor = _floor(numeric)
        log_scale = np.where(_skew(_logged(numeric, floor)) < _skew(numeric) - 0.5, floor, 0)
        low, median, high = _quantiles(_logged(numeric, log_scale), [0.25, 0.5, 0.75])
        deviation = np.where(
            high > low, (high - low) / 1.35, np.nanstd(_logged(numeric, log_scale), axis=0)
        )
        deviation = np.where(deviation > 1e-12 * np.abs(median), deviation, _for_constant(median))
        positive = np.flatnonzero((floor > 0) & with_ratios)
        pairs = positive[_ratio_pairs(_logged(numeric[:, positive], floor[positive]))]
        category_of, codes = _categories(values, categorical)
        unscaled = cls(
            numbers, log_scale, median, deviation, category_of, codes, numbers[pairs], floor[pairs]
        )
        columns = unscaled._columns(values)
        with warnings.catch_warnings():  # a ratio's two features may never occur together
            warnings.simplefilter("ignore", RuntimeWarning)
            mean, scale = np.nan_to_num([np.nanmean(columns, axis=0), np.nanstd(columns, axis=0)])
        scale = np.where(scale > 1e-12 * np.abs(mean), scale, _for_constant(mean))
        # Two different categories are then as far apart as two unrelated numbers.
        scale[len(numbers) : len(numbers) + len(codes)] = 1
        return replace(unscaled, mean=mean, scale=scale)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self._standardised(self._columns(values))

    def encode_main(self, values: np.ndarray) -> np.ndarray:
        return self._standardised(np.hstack(self._main(values)))

    def encode_raw(self, values: np.ndarray) -> np.ndarray:
        columns = self.raw_numbers
        scaled: np.ndarray = (values[:, self.numbers] - self.mean[columns]) / self.scale[columns]
        return scaled.clip(-LARGEST, LARGEST)

    @cached_property
    def raw_numbers(self) -> np.ndarray:
        return len(self.main) + np.arange(len(self.numbers))

    @cached_property
    def main(self) -> np.ndarray:
        """The columns for distances and projections: robust-scaled numbers and categories."""
        return np.arange(len(self.numbers) + len(self.category_of))

    @cached_property
    def raw(self) -> np.ndarray:
        """Categories and numbers as they came."""
        return self.main + len(self.numbers)

    @cached_property
    def main_with_ratios(self) -> np.ndarray:
        return np.r_[self.main, len(self.mean) - len(self.ratios) : len(self.mean)]

    @cached_property
    def sources(self) -> np.ndarray:
        """Each column's feature. Ratios are numbered on from the last feature."""
        count = len(self.numbers) + len(set(self.category_of.tolist()))
        ratios = count + np.arange(len(self.ratios))
        return np.r_[self.numbers, self.category_of, self.numbers, ratios].astype(int)

    def _main(self, values: np.ndarray) -> list[np.ndarray]:
        logged = _logged(values[:, self.numbers], self.log_scale)
        scaled = np.arcsinh((logged - self.median) / (LINEAR_WITHIN * self.deviation))
        codes = values[:, self.category_of]
        return [scaled, np.where(np.isnan(codes), np.nan, codes == self.category_code)]

    def _columns(self, values: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(values[:, self.ratios], 0) + self.ratio_floor)
        ratios = logs[:, :, 0] - logs[:, :, 1]
        return np.hstack([*self._main(values), values[:, self.numbers], ratios])

    def _standardised(self, columns: np.ndarray) -> np.ndarray:
        width = columns.shape[1]
        scaled = (columns - self.mean[:width]) / self.scale[:width]
        return np.clip(scaled, -LARGEST, LARGEST).astype(np.float32)


def _ratio_pairs(logs: np.ndarray) -> np.ndarray:
    """The columns that most rise and fall together: their ratio cancels what they share."""
    centred = np.nan_to_num(logs - np.nanmean(logs, axis=0))
    centred /= np.linalg.norm(centred, axis=0) + 1e-300
    pairs = np.triu_indices(logs.shape[1], 1)
    best = np.argsort(-(centred.T @ centred)[pairs], kind="stable")[:MOST_RATIOS]
    return np.transpose(pairs)[np.sort(best)]


def _quantiles(values: np.ndarray, levels: list[float]) -> np.ndarray:
    """Per column, skipping NaN; many times faster than `np.nanquantile`."""
    ordered = np.sort(values, axis=0)
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    positions = np.rint(np.outer(levels, last)).astype(int)
    return np.take_along_axis(ordered, positions, axis=0)


def _floor(values: np.ndarray) -> np.ndarray:
    """For a feature that is never negative, a small value of it; else 0."""
    [small] = _quantiles(np.where(values > 0, values, np.nan), [0.05])
    return np.where((values < 0).any(axis=0), 0, np.nan_to_num(small))


def _logged(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    values, logged = values.copy(), scales > 0
    values[:, logged] = np.arcsinh(values[:, logged] / scales[logged])
    return values


def _skew(values: np.ndarray) -> np.ndarray:
    centred = values - np.nanmean(values, axis=0)
    centred /= np.nanmax(np.abs(centred), axis=0) + 1e-300
    third, second = np.nanmean(centred**2 * centred, axis=0), np.nanmean(centred**2, axis=0)
    skew: np.ndarray = np.abs(third) / (second**1.5 + 1e-30)
    return skew


def _for_constant(level: np.ndarray) -> np.ndarray:
    """A feature that never varied is taken to vary by a twentieth of its level."""
    return np.where(level == 0, 1, np.abs(level) / 20)


def _categories(values: np.ndarray, categorical: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    features, codes = [], []
    for feature in np.flatnonzero(categorical):
        column = values[:, feature]
        found, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        commonest = found[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]
        features += [feature] * len(commonest)
        codes += list(commonest)
    return np.array(features, int), np.array(codes, float)
