"""Similarity by plain distance, which needs no diagnoses and so works from the first case."""

import numpy as np

from cbr.similarity.kernel import NEIGHBOURS, likeness, neighbour_weights

# The squared gap between unrelated standardised values. A case is charged it for each value that
# it lacks, so that none wins by having little to differ on.
UNRELATED = 2.0


class PlainView:
    """Squared distance is the mean squared gap over the values that the query has."""

    def __init__(self, values: np.ndarray, usual_gap: float, neighbours: int = NEIGHBOURS) -> None:
        self.values, self._usual_gap, self._neighbours = values, usual_gap, neighbours
        missing = np.isnan(values)
        self.missing = missing.astype(np.float32) if missing.any() else None
        self._filled = values if self.missing is None else np.nan_to_num(values)
        self._lengths = np.einsum("ij,ij->i", self._filled, self._filled)

    def squared(self, queries: np.ndarray) -> np.ndarray:
        known, asked = ~np.isnan(queries), np.nan_to_num(queries)
        lengths = self._lengths if known.all() else known @ (self._filled**2).T
        total = lengths - 2 * asked @ self._filled.T + (asked**2).sum(axis=1, keepdims=True)
        if self.missing is not None:
            total += (np.float32(UNRELATED) * known - asked**2) @ self.missing.T
        counts = np.maximum(known.sum(axis=1, keepdims=True), 1).astype(np.float32)
        squared: np.ndarray = np.maximum(total, 0) / counts
        return squared

    def weights(self, queries: np.ndarray, prior: np.ndarray) -> np.ndarray:
        return neighbour_weights(self.squared(queries), prior, self._usual_gap, self._neighbours)

    def explain(
        self, query: np.ndarray, cases: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A feature's part is how much nearer the case is on it than an average case."""
        gaps = (self.values[cases] - query) ** 2
        charged = np.where(np.isnan(gaps), UNRELATED, gaps)[:, ~np.isnan(query)]
        similarity = likeness(charged.sum(axis=1) / max(charged.shape[1], 1), UNRELATED)
        return similarity, np.nan_to_num(np.maximum(1 + query**2 - gaps, 0))
