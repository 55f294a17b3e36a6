import numpy as np
import pytest
from sklearn.metrics import fbeta_score, precision_recall_fscore_support

from cbr.models.criteria import beats_guessing, scores


@pytest.mark.parametrize(
    ("counts", "accuracy", "f2"),
    [((14, 1, 1, 17), 0.939, 0.933), ((15, 2, 0, 16), 0.939, 0.974), ((12, 3, 3, 15), 0.818, 0.8)],
)
def test_scores_of_one_diagnosis_match_lired(counts, accuracy, f2):
    truth, predicted = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
    found = scores(truth, predicted, positive=1)
    assert (found["accuracy"], found["f2"]) == pytest.approx((accuracy, f2), abs=0.002)


def test_mean_scores_match_scikit_learn():
    truth, predicted = np.random.default_rng(0).integers([[4], [5]], size=(2, 60))
    options = {"average": "macro", "zero_division": 0}
    expected = precision_recall_fscore_support(truth, predicted, **options)[:3]
    expected += (fbeta_score(truth, predicted, beta=2, **options),)
    assert list(scores(truth, predicted).values())[1:] == pytest.approx(expected)


def test_guessing_is_told_from_skill():
    truth = np.repeat([0, 1], [97, 3])
    assert beats_guessing(truth, truth)
    assert not beats_guessing(truth, np.zeros(100, int))
    guesses = np.random.default_rng(0).integers(3, size=(300, 2, 60))
    assert np.mean([beats_guessing(*each) for each in guesses]) < 0.03
