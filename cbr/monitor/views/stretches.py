"""Healthy series cases, put back together into the stretches that they were cut from."""

import itertools

import numpy as np

from casebase.model import Series
from cbr.features.series import sensor_key

LARGEST_JOINT = 1.5  # in the largest steps within the cases


def in_columns(series: Series, sensors: list[str]) -> np.ndarray:
    at = {sensor_key(name): column for column, name in enumerate(series.sensors)}
    padded = np.c_[series.values, np.full(len(series.values), np.nan)]
    return padded[:, [at.get(sensor_key(name), -1) for name in sensors]]


def stretches(cases: list[np.ndarray]) -> list[np.ndarray]:
    """Rows that overlapping cases share count once, or held-out rows would not be held out."""
    steps = [np.nan_to_num(np.abs(np.diff(case, axis=0))).max(axis=0) for case in cases]
    largest = LARGEST_JOINT * np.max(steps, axis=0)
    runs = [[cases[0]]]
    for earlier, case in itertools.pairwise(cases):
        shared = _overlap(earlier, case)
        if shared or not (np.abs(case[0] - earlier[-1]) > largest).any():
            runs[-1].append(case[shared:])
        else:
            runs.append([case])
    return [np.concatenate(run) for run in runs]


def _overlap(earlier: np.ndarray, later: np.ndarray) -> int:
    earlier, later = np.nan_to_num(earlier), np.nan_to_num(later)
    for start in np.flatnonzero((earlier == later[0]).all(axis=1)):
        shared = earlier[start:]
        if np.array_equal(shared, later[: len(shared)]) and np.ptp(shared, axis=0).any():
            return len(shared)
    return 0
