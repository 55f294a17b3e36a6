"""What candidates are ranked by."""

from functools import partial

import numpy as np

from cbr.models.parts import Criterion, Outcome

# Times differ a hundredfold where scores differ by a few points. At this weight, the slowest
# candidate loses about a point.
TIME_WEIGHT = 0.01
SURE_GAIN, LEAST_KAPPA = 2.5, 0.1  # standard errors; and a share of what guessing leaves to gain


def scores(truth: np.ndarray, predicted: np.ndarray, positive: object = None) -> dict[str, float]:
    """Means over the diagnoses that were true or answered, or the scores of the `positive` one.

    A ratio with nothing to count is 0.
    """
    hits, true, answered = _counts(truth, predicted, positive)

    def mean(top: np.ndarray, bottom: np.ndarray) -> float:
        return float(np.mean(top / np.maximum(bottom, 1)))

    return {
        "accuracy": float(np.mean(truth == predicted)),
        "precision": mean(hits, answered),
        "recall": mean(hits, true),
        "f1": mean(2 * hits, true + answered),
        "f2": mean(5 * hits, 4 * true + answered),
    }


def beats_guessing(truth: np.ndarray, predicted: np.ndarray) -> bool:
    """Whether these answers are right clearly more often than the same answers shuffled."""
    hits, true, answered = (each / len(truth) for each in _counts(truth, predicted, None))
    luck = true @ answered
    # The variance of Cohen's kappa under independence, less its denominator.
    variance = max(luck + luck**2 - (true * answered) @ (true + answered), 0) / len(truth)
    return bool(hits.sum() - luck > max(SURE_GAIN * variance**0.5, LEAST_KAPPA * (1 - luck), 1e-9))


def usual_criteria(positive: str | None = None) -> list[Criterion]:
    def score(name: str, outcome: Outcome) -> float:
        return scores(outcome.truth, outcome.predicted, positive)[name]

    weights = {"accuracy": 1, "precision": 1, "recall": 1, "f1": 1, "f2": 0}
    return [
        *(Criterion(name, partial(score, name), weight=weight) for name, weight in weights.items()),
        Criterion("train_time", lambda outcome: outcome.train_time, True, TIME_WEIGHT),
        Criterion("predict_time", lambda outcome: outcome.predict_time, True, TIME_WEIGHT),
        Criterion("size", lambda outcome: outcome.size, True, 0),
    ]


def _counts(truth: np.ndarray, predicted: np.ndarray, positive: object) -> tuple[np.ndarray, ...]:
    """Per diagnosis: how often it was rightly answered, true, and answered."""
    names = sorted({*truth, *predicted} - {None}) if positive is None else [positive]
    true, answered = (each[:, None] == np.array(names, object) for each in (truth, predicted))
    return (true & answered).sum(axis=0), true.sum(axis=0), answered.sum(axis=0)
