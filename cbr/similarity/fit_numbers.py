"""Fitting the views of a NumberSimilarity."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from casebase.features import Learned
from cbr.library import Library
from cbr.similarity.encoding import Encoding
from cbr.similarity.forest import Forest
from cbr.similarity.kernel import median_gap, neighbours_for
from cbr.similarity.projection import Projection, diagnosis_means, discriminant_axes

# The columns that each forest splits on: raw values favour large amounts, scaled ones detail.
FORESTS = ("raw", "main_with_ratios")
SHRINKAGES = (0.01, 0.3)
# Blends to start from: plain distance, the forests, the projections. Trees are seldom far behind.
MOSTLY_TREES, EVEN, WITHOUT_PROJECTIONS = (2, 7, 7, 1, 1), (1, 1, 1, 1, 1), (2, 7, 7)
LEAST_VARIANCE = 1e-4  # as a share of a feature's variance over all cases


def fit_numbers(
    library: Library,
    rows: np.ndarray,
    kind: str,
    names: Sequence[str],
    trees: int,
    wanted: Collection[int],
    with_ratios: bool,
) -> Learned:
    """`wanted` are the views to fit; view 0, plain distance, is always there."""
    table = library.tables[kind]
    values = table.matrix(rows, names)
    seen = ~np.isnan(values).all(axis=0)
    names, values = [name for name, ok in zip(names, seen, strict=True) if ok], values[:, seen]
    categorical = np.array([name in table.categories for name in names], bool)
    encoding = Encoding.fit(values, categorical, with_ratios)
    present, labels = np.unique(library.labels[rows], return_inverse=True)
    inputs = _filled(encoding.encode(values), labels)
    typical = diagnosis_means(inputs, labels)
    main = inputs[:, encoding.main].astype(float)
    neighbours = neighbours_for(len(table.rows) / len(present))
    views = [
        _view(
            "forest", columns, Forest.grow(inputs[:, getattr(encoding, columns)], labels, trees, at)
        )
        for at, columns in enumerate(FORESTS, 1)
        if at in wanted
    ]
    shrinkages = [each for at, each in enumerate(SHRINKAGES, 1 + len(FORESTS)) if at in wanted]
    for axes in discriminant_axes(main, labels, shrinkages) if shrinkages else ():
        views.append(_view("projection", "main", Projection.along(axes, main, neighbours)))
    return {
        "names": names,
        "encoding": plain_data(encoding),
        "views": views,
        "neighbours": neighbours,
        "usual_gap": median_gap(main, neighbours) / main.shape[1],
        "usual_count": float(np.quantile((~np.isnan(values)).sum(axis=1), 0.25)),
        "diagnoses": [library.diagnoses[label] for label in present],
        "typical": typical.astype(np.float32),
        "usual_variance": _usual_variance(inputs[:, encoding.raw_numbers], labels),
    }


def plain_data(model: Any) -> Learned:
    return {field.name: getattr(model, field.name) for field in fields(model)}


def _usual_variance(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Within the median diagnosis. With few repeats, it leans on the variance over all cases."""
    counts = np.bincount(labels)
    squares = (values - diagnosis_means(values, labels)[labels]) ** 2
    repeated = counts > 1
    unbiased = (counts / np.maximum(counts - 1, 1))[repeated, None]
    variances = diagnosis_means(squares, labels)[repeated] * unbiased
    usual = np.median(variances, axis=0) if repeated.any() else np.zeros(values.shape[1])
    floored: np.ndarray = usual + LEAST_VARIANCE + (len(labels) - len(counts) + 1.0) ** -2
    return floored


def _view(kind: str, columns: str, model: Forest | Projection) -> Learned:
    return {"type": kind, "columns": columns, "model": plain_data(model)}


def _filled(inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each gap takes the value of a random case of its diagnosis, or else of any case.

    A mean would make a feature that is often missing look sharper than it is.
    """
    random = np.random.default_rng(0)
    for at in np.flatnonzero(np.isnan(inputs).any(axis=0)):
        column = inputs[:, at]
        gaps = np.isnan(column)
        donors = np.flatnonzero(~gaps)
        if not len(donors):
            column[:] = 0
            continue
        donors = donors[np.argsort(labels[donors], kind="stable")]
        counts = np.bincount(labels[donors], minlength=labels.max() + 1)
        own = counts[labels[gaps]]
        first = np.where(own, (np.cumsum(counts) - counts)[labels[gaps]], 0)
        column[gaps] = column[donors[first + random.integers(np.where(own, own, len(donors)))]]
    return inputs
