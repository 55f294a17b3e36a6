"""Trees on which terms a case has. They see what a sum cannot: a code that counts only alone."""

import numpy as np

from casebase.features import Learned
from cbr.similarity.fit_numbers import plain_data
from cbr.similarity.forest import Forest
from cbr.similarity.projection import diagnosis_means

MOST_TELLING = 400  # features; the cost of a tree grows with them


def fit_forest(vectors: np.ndarray, labels: np.ndarray, trees: int) -> Learned:
    """On the features whose means differ most between the diagnoses."""
    spread = np.bincount(labels) @ (diagnosis_means(vectors, labels) - vectors.mean(axis=0)) ** 2
    telling = np.sort(np.argsort(-spread, kind="stable")[:MOST_TELLING])
    forest = Forest.grow(presence(vectors, telling), labels, trees, 0)
    return {"telling": telling, "forest": plain_data(forest)}


def presence(vectors: np.ndarray, telling: np.ndarray) -> np.ndarray:
    return (vectors[:, telling] > 0).astype(np.float32)
