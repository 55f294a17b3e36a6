"""Support vector machines, one against one."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from casebase.errors import InputError
from cbr.models.chances import FLOOR, sigmoid, softmax

MOST_CLASSES = 150  # the pairs grow as the square
STEEPNESS = 3  # a row on the margin wins its pair with 95%


@dataclass(frozen=True, eq=False)
class SupportVectors:
    kernel: str
    gamma: float
    vectors: np.ndarray  # input, vector
    weights: np.ndarray  # vector, pair of classes
    biases: np.ndarray
    pairs: np.ndarray  # the class that a positive margin favours, and the other

    def margins(self, x: np.ndarray) -> np.ndarray:
        x = x.astype(float)
        products = x @ self.vectors
        if self.kernel == "sigmoid":
            return np.tanh(self.gamma * products) @ self.weights + self.biases
        lengths = np.square(x).sum(axis=1, keepdims=True) + np.square(self.vectors).sum(axis=0)
        return np.exp(-self.gamma * (lengths - 2 * products)) @ self.weights + self.biases

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """In proportion to the chance of winning every pair."""
        wins = sigmoid(STEEPNESS * self.margins(x))
        first, second = np.eye(self.pairs.max() + 1)[self.pairs.T]
        return softmax(np.log(wins + FLOOR) @ first + np.log(1 - wins + FLOOR) @ second)


def train_svm(
    x: np.ndarray,
    labels: np.ndarray,
    seed: int,
    kernel: str = "rbf",
    c: float = 10,
    gamma: float | None = None,
    narrowing: float = 1,
) -> SupportVectors:
    """Without `gamma`, the kernel is as wide as a typical row is long, over `narrowing`."""
    from sklearn.svm import SVC

    if labels.max() >= MOST_CLASSES:
        raise InputError(f"an SVM takes at most {MOST_CLASSES} diagnoses")
    x = x.astype(float)
    gamma = gamma or narrowing / max(float(np.median(np.square(x).sum(axis=1))), 1)
    model = SVC(C=c, kernel=kernel, gamma=gamma, random_state=seed).fit(x, labels)
    pairs = np.array(list(combinations(range(labels.max() + 1), 2)))
    owners = labels[model.support_]
    weights = np.column_stack(
        [
            (owners == first) * model.dual_coef_[second - 1]
            + (owners == second) * model.dual_coef_[first]
            for first, second in pairs
        ]
    )
    # With two classes, scikit-learn's positive margin favours the second.
    favoured = pairs[:, ::-1].copy() if len(pairs) == 1 else pairs
    vectors = model.support_vectors_.T.copy()
    return SupportVectors(kernel, gamma, vectors, weights, model.intercept_, favoured)
