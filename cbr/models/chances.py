"""From scores to probabilities."""

import numpy as np

FLOOR = 1e-6


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * scores)


def fit_temperature(scores: np.ndarray, labels: np.ndarray, lowest: float) -> float:
    """The T of least log-loss for softmax(scores / T).

    One imagined mistake keeps a flawless validation from claiming certainty.
    """
    doubt = 1 / (len(labels) + 2)
    targets = (1 - doubt) * np.eye(scores.shape[1])[labels] + doubt / scores.shape[1]
    choices = np.geomspace(lowest, 100, 80)
    losses = [-(targets * np.log(softmax(scores / t) + 1e-300)).sum() for t in choices]
    return float(choices[np.argmin(losses)])
