"""Dense networks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.models.chances import softmax

BATCH, MOST_UPDATES = 64, 3000


@dataclass(frozen=True, eq=False)
class DenseNetwork:
    weights: list[np.ndarray]
    biases: list[np.ndarray]
    activation: str = "relu"

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = x @ weights + biases
            x = np.tanh(x) if self.activation == "tanh" else np.maximum(x, 0)
        return softmax(x @ self.weights[-1] + self.biases[-1])


def train_dense(
    x: np.ndarray,
    labels: np.ndarray,
    seed: int,
    layers: Sequence[int] = (100,),
    activation: str = "relu",
    l2: float = 1e-3,
    rate: float = 2e-3,
) -> DenseNetwork:
    from sklearn.neural_network import MLPClassifier

    batches = -(-len(x) // BATCH)
    network = MLPClassifier(
        tuple(layers),
        activation,
        alpha=l2,
        batch_size=min(BATCH, len(x)),
        learning_rate_init=rate,
        max_iter=max(10, MOST_UPDATES // batches),
        tol=1e-3,
        n_iter_no_change=max(5, 50 // batches),
        random_state=seed,
    ).fit(x, labels)
    weights, biases = list(network.coefs_), list(network.intercepts_)
    if labels.max() == 1:  # one logistic output is a softmax against a score of zero
        weights[-1] = np.pad(weights[-1], [(0, 0), (1, 0)])
        biases[-1] = np.pad(biases[-1], (1, 0))
    return DenseNetwork(weights, biases, activation)
