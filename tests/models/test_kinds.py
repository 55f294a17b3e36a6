"""The plain-array models against the libraries that trained them."""

import numpy as np
import pytest
import pywt
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from cbr.features.recording.statistics import cycle_statistics
from cbr.models import transforms
from cbr.models.kinds.neighbours import train_neighbours, train_warped
from cbr.models.kinds.recurrent import RecurrentNetwork, frames_for
from cbr.models.kinds.svm import train_svm
from cbr.models.kinds.trees import train_boosting, train_forest
from cbr.models.pipeline import Scaler
from cbr.models.sampling import undersampled, validation_split


@pytest.fixture(params=[2, 4])
def table(request):
    x, labels = make_classification(
        200, 8, n_informative=5, n_classes=request.param, random_state=0
    )
    return x[:120].astype(np.float32), labels[:120], x[120:].astype(np.float32)


def test_trees_equal_scikit_learn(table):
    x, labels, asked = table
    options = {"n_estimators": 10, "max_features": 3}
    forest = RandomForestClassifier(random_state=1, **options).fit(x, labels)
    ours = train_forest(x, labels, 1, **options)
    assert ours.probabilities(asked) == pytest.approx(forest.predict_proba(asked), abs=1e-6)
    boosted = GradientBoostingClassifier(init="zero", subsample=0.7, random_state=1, **options)
    expected = boosted.fit(x, labels).predict_proba(asked)
    ours = train_boosting(x, labels, 1, **options)
    assert ours.probabilities(asked) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "sigmoid"])
def test_svm_margins_equal_scikit_learn(table, kernel):
    x, labels, asked = table
    theirs = SVC(C=10, kernel=kernel, gamma=0.01, decision_function_shape="ovo").fit(x, labels)
    ours = train_svm(x, labels, 0, kernel, gamma=0.01)
    assert ours.margins(asked).squeeze() == pytest.approx(theirs.decision_function(asked), abs=1e-6)
    assert (ours.probabilities(asked).argmax(axis=1) == theirs.predict(asked)).mean() > 0.85


def test_neighbours_equal_scikit_learn(table):
    x, labels, asked = table
    expected = KNeighborsClassifier(5).fit(x, labels).predict_proba(asked)
    assert train_neighbours(x, labels, 0).probabilities(asked) == pytest.approx(expected, abs=1e-3)


def test_warping_finds_a_shifted_pulse():
    pulses = np.eye(20, dtype=np.float32)[:, None]
    stored, labels = np.array([pulses[5], 0.2 * pulses[7]]), np.array([0, 1])
    assert train_warped(stored, labels, 0, 1, 0.1).probabilities(pulses[7:8]).argmax() == 0
    assert train_warped(stored, labels, 0, 1, 0).probabilities(pulses[7:8]).argmax() == 1


@pytest.mark.full
@pytest.mark.parametrize("kind", ["LSTM", "RNN"])
def test_recurrent_networks_equal_pytorch(kind):
    import torch

    torch.manual_seed(0)
    cell, head = getattr(torch.nn, kind)(3, 5, batch_first=True), torch.nn.Linear(5, 2)
    x = torch.randn(4, 3, 9)
    expected = head(cell(x.transpose(1, 2))[0].mean(dim=1)).softmax(1).detach().numpy()
    w, u, b, c, out, bias = (p.detach().numpy() for p in (*cell.parameters(), *head.parameters()))
    ours = RecurrentNetwork(frames_for(9, 64), w.T, u.T, b + c, out.T, bias)
    assert ours.probabilities(x.numpy()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("length", [64, 61])
def test_transforms_equal_their_references(length):
    x = np.random.default_rng(0).normal(3, 2, (2, 3, length))
    approximation, *details = pywt.wavedec(x, "db4", "periodization", level=3)
    assert transforms.wavelet_approximation(x) == pytest.approx(approximation)
    for level, detail in zip((3, 2, 1), details, strict=True):
        assert transforms.wavelet_detail(x, level) == pytest.approx(detail)
    assert transforms.statistics(x)[1, 2] == pytest.approx(list(cycle_statistics(x[1, 2]).values()))
    tone = 5 + 2 * np.sin(2 * np.pi * 3 * np.arange(length) / length)
    assert transforms.spectrum(tone[None, None])[0, 0, :5] == pytest.approx([5, 0, 0, 2, 0])


def test_scaling_is_robust_and_fills_gaps():
    x = np.array([[1, 7, np.nan], [2, 7, np.nan], [3, 7, np.nan], [4, 7, np.nan], [1e9, 7, np.inf]])
    scaled = Scaler.fit(x, False).scaled(np.array([[5, 9, 0], [np.nan, np.inf, np.nan]]))
    assert scaled.tolist() == [[1, 2, 0], [0, 0, 0]]


def test_sampling_spares_a_diagnosis_with_one_case():
    labels = np.repeat([0, 1, 2], [100, 20, 1])
    assert np.bincount(labels[undersampled(labels[:-1], 0)]).tolist() == [20, 20]
    assert np.bincount(labels[undersampled(labels, 0)]).tolist() == [10, 10, 1]
    fit, check = validation_split(labels, 0.25, 0)
    assert np.bincount(labels[fit]).tolist() == [75, 15, 1]
    assert sorted([*fit, *check]) == list(range(121))
