import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import cbr

X, Y = load_iris(return_X_y=True)


# The checks fit some hundred times, which takes the default method most of a minute.
@pytest.mark.parametrize("options", [{"method": "knn"}, pytest.param({}, marks=pytest.mark.full)])
def test_passes_the_estimator_checks(options):
    results = check_estimator(cbr.CaseBasedClassifier(**options), on_skip=None)
    assert sum(each["status"] == "passed" for each in results) > 40
    check_dataframe_column_names_consistency("CaseBasedClassifier", cbr.CaseBasedClassifier("knn"))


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


SAID = {
    "seal": "oil leaks at the shaft",
    "belt": "squeals when it starts",
    "fan": "shakes at speed",
}
FAULTS = np.array(10 * list(SAID))
TELLING = {
    "category": [f"{name}-like" for name in FAULTS],
    "numbered": pd.Categorical(10 * [1, 2, 3]),
    "text": [f"{SAID[name]}, unit {at}" for at, name in enumerate(FAULTS)],
    "codes": [[f"E{at % 3}", f"W{at % 7}"] for at in range(30)],
}


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("name", TELLING)
def test_each_kind_of_column_tells_the_class(name, alone):
    frame = pd.DataFrame({"clue": TELLING[name]})
    if not alone:
        frame["noise"] = pd.array([None, *np.random.default_rng(0).random(29)], "Float64")
        frame["when"] = pd.Timestamp("2025-01-01", tz="UTC")
    frame.loc[3, "clue"] = None
    model = pickle.loads(pickle.dumps(cbr.CaseBasedClassifier().fit(frame[:24], FAULTS[:24])))
    assert model.kinds_[0] == name.replace("numbered", "category")
    assert model.predict(frame[24:]).tolist() == FAULTS[24:].tolist()
    assert model.explain(frame[24:25])[0].cases[0].why


@pytest.mark.parametrize("wrap", [list, np.array, lambda rows: np.array(rows, object)])
def test_mixed_rows_need_no_frame(wrap):
    rows = [[20.0, "day"], [22.0, "night"], [90.0, "day"], [95.0, "night"]]
    model = cbr.CaseBasedClassifier("knn", k=1).fit(wrap(rows), ["fine", "fine", "hot", "hot"])
    assert model.kinds_ == ["number", "category"]
    assert model.predict(wrap([[91.0, "never seen"]])).tolist() == ["hot"]
    with pytest.raises(ValueError, match="x0 holds numbers, but also"):
        model.predict(wrap([["warm", "day"]]))


def test_columns_can_be_declared():
    frame = pd.DataFrame({"gear": [1, 2, 1, 2], "note": ["leak", "hum", "leaks", "hums"]})
    model = cbr.CaseBasedClassifier("knn", categorical=["gear"], text=[1]).fit(frame, [0, 1, 0, 1])
    assert model.kinds_ == ["category", "text"]
    with pytest.raises(ValueError, match="no column 'gears'"):
        model.set_params(categorical=["gears"]).fit(frame, [0, 1, 0, 1])


HEAT = np.linspace(20, 90, 60)


@pytest.mark.parametrize(
    "column",
    [
        [*HEAT[:-2], "n/a", "?"],
        HEAT.astype(str),
        [f"{rpm:,.0f}" for rpm in 30 * HEAT],
        (pd.Timestamp("2025-01-01") + pd.to_timedelta(HEAT, "D")).date,
    ],
)
def test_numbers_are_numbers_however_they_are_written(column):
    frame = pd.DataFrame({"heat": column})
    model = cbr.CaseBasedClassifier("knn").fit(frame[1::2], HEAT[1::2] > 50)
    assert model.kinds_ == ["number"]
    assert model.score(frame[::2], HEAT[::2] > 50) > 0.9


def test_a_word_among_many_numbers_is_refused_but_not_among_few():
    with pytest.raises(ValueError, match="heat holds numbers, but also 'OVL'"):
        cbr.CaseBasedClassifier().fit(pd.DataFrame({"heat": [*HEAT[1:], "OVL"]}), HEAT > 50)
    doors = pd.DataFrame({"doors": 20 * ["2", "4", "more"]})
    assert cbr.CaseBasedClassifier("knn").fit(doors, HEAT > 50).kinds_ == ["category"]


def test_explained_rows_keep_their_index():
    frame = pd.DataFrame({"heat": HEAT})
    model = cbr.CaseBasedClassifier("knn").fit(frame, HEAT > 50)
    assert list(cbr.to_frame(model.explain(frame.loc[[5, 3, 1]])).index) == [5, 3, 1]
