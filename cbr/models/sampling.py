"""Drawing rows diagnosis by diagnosis."""

import numpy as np

FEWEST_KEPT = 10


def validation_split(labels: np.ndarray, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows to fit and rows to check. Every diagnosis is among the first."""
    checked = _turns(labels, seed) < (np.bincount(labels) * share).astype(int)[labels]
    return np.flatnonzero(~checked), np.flatnonzero(checked if checked.any() else ~checked)


def undersampled(labels: np.ndarray, seed: int) -> np.ndarray:
    """As many rows of each diagnosis as the rarest has, but one rare case does not strip all."""
    most = max(np.unique(labels, return_counts=True)[1].min(), FEWEST_KEPT)
    return np.flatnonzero(_turns(labels, seed) < most)


def _turns(labels: np.ndarray, seed: int) -> np.ndarray:
    """Each row's place in a shuffle of its diagnosis."""
    generator, turns = np.random.default_rng(seed), np.zeros(len(labels), int)
    for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
        turns[labels == label] = generator.permutation(count)
    return turns
