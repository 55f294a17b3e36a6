"""Novelty of whole cycles and recordings, by the features that the engine compares."""

from collections.abc import Mapping, Sequence

import numpy as np

from casebase.errors import InputError
from cbr.features.series import sensor_key, sensor_of
from cbr.monitor.detect.departure import (
    DISMISSED,
    TOLERANCE,
    Departure,
    clearly_beyond,
    folds,
    foremost,
    highest,
    likest,
)

FEWEST_EXAMPLES = 4
MARGIN = 1.5
LOWEST_LIMIT = 5.0  # in healthy spreads
UNSEEN = 7  # so few examples show only half of how far the most deviant features stray
DEVIANT_SHARE = 0.01

Values = Mapping[str, float | str]


class FeatureNovelty:
    """The distance to an example is what its most deviant features reach. One alone is chance."""

    def __init__(
        self,
        sensors: list[str],
        healthy: Sequence[Values],
        remembered: Mapping[str, Sequence[Values]],
        count: int,
    ) -> None:
        """`count` is how many of the healthy examples are not made from another."""
        if len(healthy) < FEWEST_EXAMPLES:
            raise InputError(
                f"The healthy cases give {len(healthy)} window(s) to learn from, and at least"
                f" {FEWEST_EXAMPLES} are needed. Add more healthy running, or shorten --window."
            )
        self._sensors = sensors
        self._names = sorted({name for example in healthy for name in example})
        self._healthy = _matrix(healthy, self._names)
        self._scales = _spreads(self._healthy)
        at = {sensor_key(sensor): column for column, sensor in enumerate(sensors)}
        at |= {f"channel {column + 1}": column for column in range(len(sensors))}
        self._owners = np.array([at.get(sensor_of(name), -1) for name in self._names])
        self._memories = {name: self._memory(each) for name, each in remembered.items()}
        peaks = []
        for kept, block in folds(len(healthy)):
            others, scales = self._healthy[kept], _spreads(self._healthy[kept])
            peaks.append(max(_nearest(row, others, scales)[0] for row in self._healthy[block]))
        self._limit = max(
            MARGIN * highest(peaks, 2), LOWEST_LIMIT * (1 + UNSEEN / max(count, FEWEST_EXAMPLES))
        )

    def departure(self, values: Values) -> Departure:
        row = _matrix([values], self._names)[0]
        plain, gaps = _nearest(row, self._healthy, self._scales)
        worst = self._by_sensor(gaps)
        # Only a sensor that departs in both has leeway, or a large fault would cover a small one.
        own = np.minimum(worst, plain)[self._owners]
        beside = {
            name: _nearest(row, each, self._scales, TOLERANCE * np.minimum(own, size))[0]
            / self._limit
            for name, (each, size) in self._memories.items()
        }
        score = min(plain / self._limit, beside.get(DISMISSED, np.inf))
        scores = worst[:-1] / self._limit
        like = likest(beside) if plain > self._limit else None
        clear = clearly_beyond(self._sensors, scores)
        return Departure(score, foremost(self._sensors, scores), like, clear=clear)

    def _memory(self, examples: Sequence[Values]) -> tuple[np.ndarray, np.ndarray]:
        """Their features, and for each how far its sensor departs."""
        rows = _matrix(examples, self._names)
        worst = [self._by_sensor(_nearest(row, self._healthy, self._scales)[1]) for row in rows]
        return rows, np.array(worst)[:, self._owners]

    def _by_sensor(self, gaps: np.ndarray) -> np.ndarray:
        """The widest of each, and last that of the features which are no one sensor's."""
        owners = *range(len(self._sensors)), -1
        return np.array([gaps[self._owners == at].max(initial=0) for at in owners])


def varied_like(healthy: Sequence[Values], groups: Sequence[Sequence[Values]]) -> list[Values]:
    """Stand-ins for missing healthy examples: they vary as the cases of each fault do."""
    names = [name for name, value in healthy[0].items() if not isinstance(value, str)]
    centre = _matrix(healthy, names).mean(axis=0)
    matrices = [_matrix(group, names) for group in groups if len(group) > 1]
    rows = [row for each in matrices for row in centre + each - each.mean(axis=0)]
    return [dict(zip(names, row.tolist(), strict=True)) for row in rows]


def _matrix(examples: Sequence[Values], names: list[str]) -> np.ndarray:
    cells = [[example.get(name, np.nan) for name in names] for example in examples]
    return np.array(cells, float).reshape(len(examples), len(names))


def _spreads(examples: np.ndarray) -> np.ndarray:
    """Infinite for a feature that too few examples have, which leaves it out."""
    counts = np.isfinite(examples).sum(axis=0)
    means = np.nansum(examples, axis=0) / np.maximum(counts, 1)
    spreads = np.sqrt(np.nansum((examples - means) ** 2, axis=0) / np.maximum(counts - 1, 1))
    varies = spreads > 1e-9 * np.abs(means)
    return np.where(counts > 1, np.where(varies, spreads, 0.01 * np.abs(means) + 1e-9), np.inf)


def _nearest(
    row: np.ndarray, others: np.ndarray, scales: np.ndarray, leeway: np.ndarray | float = 0
) -> tuple[float, np.ndarray]:
    """The distance to the nearest of the others, and each feature's gap to it."""
    gaps = np.maximum(np.nan_to_num(np.abs(others - row) / scales) - leeway, 0)
    rank = min(len(row), max(3, round(DEVIANT_SHARE * len(row))))
    distances = np.partition(gaps, -rank, axis=1)[:, -rank]
    return float(distances.min()), gaps[distances.argmin()]
