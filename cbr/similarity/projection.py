"""Similarity in a linear projection that keeps what tells diagnoses apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cbr.similarity.kernel import (
    NEIGHBOURS,
    likeness,
    median_gap,
    neighbour_weights,
    squared_distances,
)

MOST_AXES = 48
RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Projection:
    axes: np.ndarray  # features × axes
    centre: np.ndarray
    usual_gap: float
    unrelated: float
    neighbours: int

    @classmethod
    def along(cls, axes: np.ndarray, values: np.ndarray, neighbours: int = NEIGHBOURS) -> Self:
        axes = axes.astype(np.float32)
        points = values @ axes
        centre = points.mean(axis=0)
        gap, unrelated = (
            median_gap(points - centre, neighbours),
            2 * float(points.var(axis=0).sum()),
        )
        return cls(axes, centre, gap, unrelated, neighbours)

    def place(self, values: np.ndarray) -> np.ndarray:
        """A missing value counts as the mean."""
        return np.asarray(np.nan_to_num(values) @ self.axes - self.centre, np.float32)

    def coverage(self, queries: np.ndarray) -> np.ndarray:
        """How much of the projection rests on values that each query has."""
        loads = (self.axes**2).sum(axis=1) + 1e-12
        shares: np.ndarray = ~np.isnan(queries) @ loads / loads.sum()
        return shares

    def over(self, placed: np.ndarray, usual_prior: np.ndarray) -> "ProjectionView":
        return ProjectionView(self, placed)


class ProjectionView:
    def __init__(self, projection: Projection, placed: np.ndarray) -> None:
        self._projection, self._placed = projection, placed
        self._lengths = np.einsum("ij,ij->i", placed, placed)

    def extended(self, placed: np.ndarray, usual_prior: np.ndarray) -> "ProjectionView":
        return ProjectionView(self._projection, placed)

    def weights(self, queries: np.ndarray, prior: np.ndarray) -> np.ndarray:
        projection = self._projection
        squared = squared_distances(projection.place(queries), self._placed, self._lengths)
        return neighbour_weights(squared, prior, projection.usual_gap, projection.neighbours)

    def explain(
        self, query: np.ndarray, cases: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A feature's part is how far it pushes both the query and the case towards each other."""
        projection = self._projection
        [point], points = projection.place(query[None]), self._placed[cases]
        ours = np.nan_to_num(query) * (points @ projection.axes.T)
        theirs = np.nan_to_num(values) * (projection.axes @ point)
        similarity = likeness(((points - point) ** 2).sum(axis=1), projection.unrelated)
        return similarity, np.maximum(np.minimum(ours, theirs), 0)


def discriminant_axes(
    values: np.ndarray, labels: np.ndarray, shrinkages: Sequence[float]
) -> list[np.ndarray]:
    """Linear discriminant analysis, with the within-diagnosis correlations shrunk towards none."""
    means = diagnosis_means(values, labels)
    residuals = values - means[labels]
    scale = np.sqrt(residuals.var(axis=0) + 1e-3)
    residuals = residuals / scale / np.sqrt(len(values))
    # One decomposition serves every shrinkage; take it on the matrix's shorter side.
    if len(values) < values.shape[1]:
        variances, mixes = np.linalg.eigh(residuals @ residuals.T)
        real = variances > 1e-8
        variances = variances[real]
        directions = residuals.T @ mixes[:, real] / np.sqrt(variances)
    else:
        variances, directions = np.linalg.eigh(residuals.T @ residuals)
    between = ((means - means.mean(axis=0)) / scale).T

    def whitened(vectors: np.ndarray, shrinkage: float) -> np.ndarray:
        extra = ((1 - shrinkage) * np.maximum(variances, 0) + shrinkage) ** -0.5 - shrinkage**-0.5
        result: np.ndarray = directions @ (extra[:, None] * (directions.T @ vectors))
        return result + vectors * shrinkage**-0.5

    count = min(max(len(means) - 1, 1), MOST_AXES)
    spans = (np.linalg.svd(whitened(between, each), full_matrices=False)[0] for each in shrinkages)
    return [
        whitened(span[:, :count], shrinkage) / scale[:, None]
        for span, shrinkage in zip(spans, shrinkages, strict=True)
    ]


def ridge_axes(values: np.ndarray, labels: np.ndarray, most: int = MOST_AXES) -> np.ndarray:
    """Ridge regression on to the diagnoses, which suits many sparse terms."""
    count = labels.max() + 1
    codes = np.eye(count)
    if count > most:
        codes = np.random.default_rng(0).normal(size=(count, most))
    targets = codes[labels] - codes[labels].mean(axis=0)
    gram = values @ values.T + RIDGE * np.eye(len(values), dtype=np.float32)
    axes: np.ndarray = values.T @ np.linalg.solve(gram, targets.astype(np.float32))
    return axes


def diagnosis_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`labels` must use every number from 0 up."""
    order = np.argsort(labels, kind="stable")
    counts = np.bincount(labels)
    sums = np.add.reduceat(values[order].astype(float), np.cumsum(counts) - counts)
    means: np.ndarray = sums / counts[:, None]
    return means
