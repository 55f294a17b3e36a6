"""The average cycle of each diagnosis, and where one lies in a stream, by dynamic time warping."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from casebase.model import Series
from cbr.features.series import evenly_spaced
from cbr.monitor.cycles import Shape, stretched
from cbr.monitor.rest import deviation_of_noise

MOST_STEPS = 200  # of a template; warping takes the square of this, so longer cycles are thinned
ROUNDS = 5  # of averaging; later ones only fit the noise
CLOSE = 0.02  # the cost of a match that leaves no doubt
STEADY = 0.25  # of its swing: how far a sensor's level may differ from case to case
NOISE_REACH = 2.5  # in standard deviations
# In the sensors' swings: the least that is movement, and that tells one reading from another.
LEAST_MOVEMENT, LEAST_DIFFERENCE = 0.05, 0.1


class Match(NamedTuple):
    cost: float  # the mean squared difference; 1 is that of a flat line
    start: int
    end: int
    has_start: bool  # the rows show the cycle's beginning
    has_end: bool


@dataclass(frozen=True, eq=False)
class Templates:
    shape: Shape
    groups: list[list[np.ndarray]]  # the cases of each diagnosis, healthy first

    @cached_property
    def longest(self) -> int:
        return max(len(case) for group in self.groups for case in group)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """The sensors that follow the cycle, with gaps bridged. One without values stays NaN."""
        columns, scales = self._steady
        return np.asarray(evenly_spaced(Series(values[:, columns], ())) / scales)

    def best(self, rows: np.ndarray) -> Match:
        """The likest cycle in scaled rows, on the sensors that they have."""
        found = self._likest(rows, self._averages)
        if found.cost < CLOSE:
            return found
        # The levels may have shifted. The middle of a range is the same however time is warped.
        shifted = [each + _middle(rows) - _middle(each) for each in self._averages]
        return min(found, self._likest(rows, shifted))

    def _likest(self, rows: np.ndarray, averages: list[np.ndarray]) -> Match:
        # Importing and compiling tslearn takes seconds, which no other stream should wait for.
        from tslearn.metrics import subsequence_cost_matrix, subsequence_path

        known = np.isfinite(rows[0])
        thinned = np.ascontiguousarray(rows[:: self._stride, known])
        costs = [
            subsequence_cost_matrix(np.ascontiguousarray(each[:, known]), thinned)
            for each in averages
        ]
        # A distance grows with the template's length.
        means = [each[-1].min() / len(each) / known.sum() for each in costs]
        at = int(np.argmin(means))
        path = np.array(subsequence_path(costs[at], int(costs[at][-1].argmin()))) * self._stride
        template = np.repeat(averages[at], self._stride, axis=0)
        start, has_start = self._beginning(template, rows, path)
        backwards = (len(template) - self._stride, len(rows) - 1) - path[::-1]
        after, has_end = self._beginning(template[::-1], rows[::-1], backwards)
        return Match(float(means[at]), start, len(rows) - after, has_start, has_end)

    def opens(self, row: np.ndarray) -> bool:
        """Whether a cycle could begin with this scaled row."""
        return any(self._is_at_start(each, row) for each in self._averages)

    def moving(self, rows: np.ndarray) -> np.ndarray:
        """A mask of the scaled rows that lie in no stretch of standstill."""
        span = max(4, len(self.shape.usual) // 8)
        if len(rows) < span:
            return np.ones(len(rows), bool)
        spreads = sliding_window_view(rows, span, axis=0).std(axis=2)
        still = ~(spreads > np.maximum(NOISE_REACH * self._noise, LEAST_MOVEMENT)).any(axis=1)
        return np.convolve(still, np.ones(span)) == 0

    def _beginning(
        self, template: np.ndarray, rows: np.ndarray, path: np.ndarray
    ) -> tuple[int, bool]:
        """Warping shrinks a rest at the cycle's edge to one row, so it gets its usual length."""
        lead = int(self._differ(template, template[0]).argmax())
        first, moves = int(path[0, 1]), int(path[path[:, 0] >= min(lead, path[-1, 0]), 1][0])
        unlike = np.flatnonzero(self._differ(rows[:first], rows[first]))
        start = max(min(first, moves - lead), unlike.max(initial=-1) + 1)
        skipped = template[: path[path[:, 1] == first, 0].max() + 1]
        has_lead = moves >= 0.75 * lead - self._stride
        return int(start), has_lead and (
            first >= self._stride or self._is_at_start(skipped, rows[0])
        )

    def _is_at_start(self, template: np.ndarray, row: np.ndarray) -> bool:
        """By the nearest step, which a shifted level changes less than it does the distance."""
        nearest = template[np.nansum((template - row) ** 2, axis=1).argmin()]
        return not self._differ(nearest, template[0], 2)

    def _differ(self, rows: np.ndarray, row: np.ndarray, times: float = 1) -> np.ndarray:
        reach = np.maximum(2 * NOISE_REACH * self._noise, LEAST_DIFFERENCE)
        return np.asarray((np.abs(rows - row) > times * reach).any(axis=-1))

    @cached_property
    def _steady(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns and scales of the sensors that show a cycle best, whatever its diagnosis."""
        columns, scales = self.shape.columns, self.shape.scales
        cases = [case[:, columns] for group in self.groups for case in group]
        levels = np.ma.masked_invalid([_middle(case) for case in cases])
        drifts = levels.std(axis=0).filled(np.inf) / scales
        kept = drifts <= max(STEADY, 2 * drifts.min())
        return columns[kept], scales[kept]

    @cached_property
    def _stride(self) -> int:
        return -(-len(self.shape.usual) // MOST_STEPS)

    @cached_property
    def _noise(self) -> np.ndarray:
        return deviation_of_noise(list(map(self.scaled, self.groups[0])))

    @cached_property
    def _averages(self) -> list[np.ndarray]:
        from tslearn.barycenters import dtw_barycenter_averaging

        found = []
        for group in self.groups:
            cases = [self.scaled(case)[:: self._stride] for case in group]
            # One NaN would spread to the whole average.
            if cases := [case for case in cases if np.isfinite(case).all()]:
                length = int(np.median(list(map(len, cases))))
                middle = np.mean(list(map(_middle, cases)), axis=0)
                cases = [case + middle - _middle(case) for case in cases]
                first = np.mean([stretched(case, length) for case in cases], axis=0)
                with warnings.catch_warnings(action="ignore"):  # that it stopped early
                    found.append(dtw_barycenter_averaging(cases, None, first, ROUNDS))
        return found


def _middle(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.fmax.reduce(rows) + np.fmin.reduce(rows)) / 2
