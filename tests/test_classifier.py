import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import cbr

X, Y = load_iris(return_X_y=True)


# The checks fit some hundred times, which takes the default method most of a minute.
@pytest.mark.parametrize("options", [{"method": "knn"}, pytest.param({}, marks=pytest.mark.full)])
def test_passes_the_estimator_checks(options):
    results = check_estimator(cbr.CaseBasedClassifier(**options), on_skip=None)
    assert sum(each["status"] == "passed" for each in results) > 40


def test_learns_iris_with_values_missing():
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    assert cross_val_score(cbr.CaseBasedClassifier(), holed, Y, cv=2).mean() > 0.85


def test_the_cases_behind_a_prediction_are_training_rows():
    model = cbr.CaseBasedClassifier().fit(X, Y, groups=np.arange(150) % 5)
    for answer, predicted in zip(model.explain(X[::25]), model.predict(X[::25]), strict=True):
        assert answer.diagnoses[0].diagnosis == str(predicted)
        assert answer.validated_on == "other machines"
        assert all(case.diagnosis == str(Y[case.id]) for case in answer.cases)
        assert answer.cases[0].why


def test_an_empty_row_gets_the_class_shares():
    model = cbr.CaseBasedClassifier("knn").fit(X[30:100], Y[30:100])
    empty = np.full((1, 4), np.nan)
    assert model.predict_proba(empty)[0] == pytest.approx([2 / 7, 5 / 7])
    assert model.explain(empty)[0].status == "unknown"
