"""How much a measurement tells about the diagnosis, without the optimism of small samples."""

import numpy as np

CASES_PER_BIN = 5
MOST_BINS_PER_DIAGNOSIS = 3


def information_gain(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, categorical: bool
) -> float:
    """In nats, scaled by how often the value is known (not NaN). Near or below 0 if it is useless.

    Each case's diagnosis is predicted from the other cases in its bin. Plain mutual information
    would reward any field that takes many values, since a case alone in a bin predicts itself.
    """
    known = ~np.isnan(values)
    if not known.any():
        return 0.0
    coverage = weights[known].sum() / weights.sum()
    values, weights = values[known], weights[known] / weights[known].sum()
    _, labels, sizes = np.unique(labels[known], return_inverse=True, return_counts=True)
    prior = np.bincount(labels, weights)
    one_case = (weights**2).sum()  # the weight of a typical case
    if not categorical:
        values = _binned(values, weights / prior[labels], len(prior), 1 / one_case)
    bins = np.unique(values, return_inverse=True)[1]
    cells = bins * len(prior) + labels
    own = weights * (sizes[labels] > 1)  # nothing else could speak for a diagnosis's only case
    alike = np.bincount(cells, weights)[cells] - own + one_case * prior[labels]
    everyone = np.bincount(bins, weights)[bins] - own + one_case
    return float(coverage * weights @ np.log(alike / everyone / prior[labels]))


def _binned(values: np.ndarray, weights: np.ndarray, diagnoses: int, cases: float) -> np.ndarray:
    """With every diagnosis weighing the same, edges fall between those that lie apart."""
    count = diagnoses * int(np.clip(cases / diagnoses / CASES_PER_BIN, 1, MOST_BINS_PER_DIAGNOSIS))
    distinct = np.unique(values, return_inverse=True)[1]
    mass = np.bincount(distinct, weights) / weights.sum()
    middles = np.cumsum(mass) - mass / 2
    bins: np.ndarray = (count * middles).astype(int)[distinct]
    return bins
