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
    tolerated: np.ndarray | None
    limit: float
    margin: float

    @classmethod
    def fit(cls, stretches: list[np.ndarray], tolerated: list[np.ndarray]) -> Self | None:
        """From standardised stretches without gaps. None if they are too short."""
        rows = sum(map(len, stretches))
        span = min(SPAN, rows // FEWEST_SPANS, int(np.median(list(map(len, stretches)))))
        span = max(span, min(SPAN, max(map(len, stretches)) // FEWEST_SPANS))
        if span < SHORTEST_SPAN:
            return None
        stride = max(2, rows // MOST_SUMMARIES)

        def summarised(parts: list[np.ndarray], stride: int) -> np.ndarray | None:
            long = [summaries(p, span, stride, np.zeros(len(p))) for p in parts if len(p) >= span]
            return np.concatenate(long, axis=1) if long else None

        healthy, others = summarised(stretches, stride), summarised(tolerated, 2)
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
        return cls(
            span, scales, healthy, None if others is None else others / scales, limit, margin
        )

    def distances(
        self, values: np.ndarray, new: int, missed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Per sensor, the worst among the new rows' spans: plainly, and less what is tolerated."""
        last = slice(-self.span - new + 1, None)
        points = summaries(values[last], self.span, self.span // 8, missed[last]) / self.scales
        found = beside = nearest(points, self.healthy)
        if self.tolerated is not None:
            beside = np.clip(nearest(points, self.tolerated) - TOLERANCE * found, 0, found)
        return found.max(axis=1), beside.max(axis=1)
