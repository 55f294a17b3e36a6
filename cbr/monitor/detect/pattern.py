"""How each sensor moves: the distance of a span's summary to the nearest healthy span's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbr.monitor.detect.departure import TOLERANCE, folds, highest, nearest

SPAN, SHORTEST_SPAN = 64, 16
FEWEST_SPANS = 6
MOST_SUMMARIES = 1500
FINEST = 0.2  # of a sensor's healthy spread
MARGIN = 1.4
MARGIN_OF_ONE_SPAN = 8  # the fewer healthy spans, the more they have yet to show
LOWEST_LIMIT = 0.5
JUMP = 2.0  # times the largest healthy step
LOWER_PULSES = (0.5, 0.75)  # of the healthy ones


def summaries(values: np.ndarray, span: int, stride: int, missed: np.ndarray) -> np.ndarray:
    """Sensor × span × summary, for the spans that end at the last row and every `stride` before."""
    steps = np.abs(np.diff(values, axis=0))
    steps[missed[1:] > 0] = steps.mean(axis=0)  # a step across lost samples is not a jump
    first = (len(values) - span) % stride
    spans = sliding_window_view(values, span, axis=0)[first::stride]
    moves = sliding_window_view(steps, span - 1, axis=0)[first::stride]
    found = spans.mean(2), spans.std(2), spans.min(2), spans.max(2), moves.mean(2), moves.max(2)
    return np.stack(found, axis=2).swapaxes(0, 1)


@dataclass(frozen=True, eq=False)
class Pattern:
    span: int
    scales: np.ndarray
    healthy: np.ndarray
    limit: float
    margin: float
    largest_steps: np.ndarray

    @classmethod
    def fit(cls, stretches: list[np.ndarray]) -> Self | None:
        """From standardised stretches without gaps. None if they are too short."""
        rows = sum(map(len, stretches))
        span = min(SPAN, rows // FEWEST_SPANS, int(np.median(list(map(len, stretches)))))
        span = max(span, min(SPAN, max(map(len, stretches)) // FEWEST_SPANS))
        if span < SHORTEST_SPAN:
            return None
        stride = max(2, rows // MOST_SUMMARIES)
        healthy = _summarised(stretches, span, stride)
        if healthy is None or healthy.shape[1] < FEWEST_SPANS:
            return None
        scales = np.maximum(healthy.std(axis=1, keepdims=True), FINEST)
        healthy = healthy / scales
        overlap = min(span // stride, healthy.shape[1] * span // rows)
        peaks = [
            max(nearest(sensor[block], sensor[kept]).max() for sensor in healthy)
            for kept, block in folds(healthy.shape[1], overlap)
        ]
        margin = MARGIN + MARGIN_OF_ONE_SPAN * span / rows
        limit = max(margin * highest(peaks, 1), LOWEST_LIMIT)
        steps = healthy[:, :, -1].max(axis=1)
        healthy = _with_lower_pulses(healthy * scales, np.concatenate(stretches)) / scales
        return cls(span, scales, healthy, limit, margin, np.where(steps > 0, steps, np.inf))

    def remembered(self, stretches: list[np.ndarray]) -> np.ndarray | None:
        """The spans in which a sensor departs. The others are NaN, and so loosen no limit."""
        if (found := _summarised(stretches, self.span, 2)) is None:
            return None
        found = found / self.scales
        return np.where(self._from_healthy(found)[..., None] > self.limit, found, np.nan)

    def distances(
        self, values: np.ndarray, new: int, missed: np.ndarray, tolerated: np.ndarray | None
    ) -> np.ndarray:
        """Per sensor, the worst among the new rows' spans: from healthy or tolerated ones."""
        last = slice(-self.span - new + 1, None)
        points = summaries(values[last], self.span, self.span // 8, missed[last]) / self.scales
        found = self._from_healthy(points)
        if tolerated is not None:
            found = np.fmin(np.maximum(nearest(points, tolerated) - TOLERANCE * found, 0), found)
        return np.asarray(found.max(axis=1))

    def _from_healthy(self, points: np.ndarray) -> np.ndarray:
        # A jump in a smooth sensor is small beside its swings, and so adds little distance.
        jumps = points[:, :, -1] / (max(JUMP, self.margin) * self.largest_steps[:, None])
        return np.maximum(nearest(points, self.healthy), np.where(jumps > 1, self.limit * jumps, 0))


def _with_lower_pulses(healthy: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A sensor that rests at one value between pulses is no worse for pulsing less high."""
    rest = np.median(rows, axis=0)
    pulses = ((rows == rest).mean(axis=0) > 0.5) & (np.ptp(rows, axis=0) > 0)
    if not pulses.any():
        return healthy
    at_rest = summaries(np.tile(rest, (2, 1)), 2, 1, np.zeros(2))
    gains = [np.where(pulses, gain, 1)[:, None, None] for gain in (1, *LOWER_PULSES)]
    return np.concatenate([at_rest + gain * (healthy - at_rest) for gain in gains], axis=1)


def _summarised(parts: list[np.ndarray], span: int, stride: int) -> np.ndarray | None:
    long = [summaries(p, span, stride, np.zeros(len(p))) for p in parts if len(p) >= span]
    return np.concatenate(long, axis=1) if long else None
