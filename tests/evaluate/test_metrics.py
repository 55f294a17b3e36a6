import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, f1_score

from cbr.evaluate import metrics
from cbr.evaluate.replies import Neighbour, Reply
from cbr.evaluate.scores import score


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-1, 4)), min_size=1))
def test_f1_confusion_and_interval_agree_with_the_standard_ones(pairs):
    truth, predicted = np.transpose(pairs)
    present = sorted({*truth, *predicted} - {metrics.NO_ANSWER})
    expected = f1_score(truth, predicted, labels=present, average="macro", zero_division=0)
    assert metrics.macro_f1(truth, predicted) == pytest.approx(expected)
    counts = confusion_matrix(truth, predicted, labels=range(5))
    assert (metrics.confusion(truth, predicted, 5) == counts).all()
    right = truth == predicted
    wilson = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    assert metrics.share_interval(right, np.arange(len(right))) == pytest.approx(tuple(wilson))


def test_intervals_keep_their_promise_when_machines_differ():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(8), 40)
    covered = []
    for _ in range(400):
        first, second = (random.random(320) < random.beta(3, 1, 8)[groups] for _ in range(2))
        intervals = metrics.share_interval(first, groups), metrics.share_interval(first)
        low, high = metrics.difference_interval(first, second, groups)
        covered.append([*(a <= 0.75 <= b for a, b in intervals), low <= 0 <= high])
    grouped, naive, difference = np.mean(covered, axis=0)
    assert min(grouped, difference) > 0.92
    assert naive < 0.6


def test_scores_worked_by_hand():
    def near(diagnoses):
        return [Neighbour(1, name, 1.0, 0.0) for name in diagnoses]

    replies = [
        Reply(["a", "b"], 0.95, "match", near("aab")),
        Reply(["a", "b"], 0.95, "match", near("ab")),
        Reply(["b", "c", "a"], 0.4, "uncertain", near("bca")),
        Reply([], 0.0, "unknown", []),
        Reply(["a"], 0.5, "unknown", near("a")),
    ]
    seen = np.array([True, True, True, True, False])
    scores = score(replies, list("abaaz"), seen, np.arange(5), k=2)
    assert (scores.n, scores.accuracy, scores.top_k) == (4, 0.25, 0.5)
    assert scores.mrr == pytest.approx((1 + 1 / 2 + 1 / 3) / 4)
    assert scores.precision_at_k == (1 + 0.5) / 4
    assert (scores.match_rate, scores.match_accuracy, scores.unknown_rate) == (0.5, 0.5, 0.25)
    assert scores.calibration_error == pytest.approx((2 * 0.45 + 0.4) / 4)
    assert (scores.unseen, scores.unseen_unknown_rate) == (1, 1.0)
    assert (scores.diagnoses, scores.confusion) == (["a", "b"], [[1, 1], [1, 0]])
