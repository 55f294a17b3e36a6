import numpy as np
import pytest
from sklearn.datasets import load_iris

from cbr.models.fuzzy.classifier import train_fuzzy
from cbr.models.fuzzy.genetic import best_subset
from cbr.models.fuzzy.marquardt import RIDGE, improvements, stepper
from cbr.models.fuzzy.rules import Rules


def flat(rules):
    parts = rules.centres, np.log(rules.widths), rules.consequents
    return np.concatenate([part.ravel() for part in parts])


def unflat(theta):
    centres, widths, consequents = np.split(theta, [6, 12])
    return Rules(centres.reshape(3, 2), np.exp(widths).reshape(3, 2), consequents.reshape(3, 3, 4))


def test_worked_example():
    rules = Rules(np.array([[0.0], [2]]), np.ones((2, 1)), np.array([[[1.0], [0]], [[-1], [3]]]))
    assert rules.firing(np.array([[0.5]]))[0] == pytest.approx([0.731059, 0.268941], abs=1e-6)
    assert rules.outputs(np.array([[0.5]])).item() == pytest.approx(1.037883, abs=1e-6)
    assert rules.firing(np.array([[1e5]]))[0].tolist() == [0, 1]


def test_a_step_equals_the_one_from_a_finite_difference_jacobian():
    generator = np.random.default_rng(0)
    theta, anchor = generator.normal(0, 0.5, (2, 48))
    anchor[12:] = 0
    x, targets = generator.normal(size=(30, 2)), generator.normal(size=(30, 4))

    def outputs(at):
        return unflat(at).outputs(x).ravel()

    slopes = np.array([outputs(theta + h) - outputs(theta - h) for h in 1e-6 * np.eye(48)]) / 2e-6
    pull = slopes @ (targets.ravel() - outputs(theta)) - RIDGE * (theta - anchor)
    expected = theta + np.linalg.solve(slopes @ slopes.T + (RIDGE + 0.3) * np.eye(48), pull)
    stepped = stepper(unflat(theta), unflat(anchor), x, targets)(0.3)
    assert flat(stepped) == pytest.approx(expected, abs=1e-6)


def test_training_fits_what_other_rules_produced():
    generator = np.random.default_rng(1)
    theta, x = generator.normal(0, 0.5, 48), generator.normal(size=(300, 2))
    targets, start = unflat(theta).outputs(x), unflat(theta + generator.normal(0, 0.3, 48))
    first, *_, last = (
        np.square(r.outputs(x) - targets).mean() for r in improvements(start, x, targets)
    )
    assert last < first / 100


def test_the_genetic_search_finds_a_hidden_subset_and_never_an_empty_one():
    hidden = np.arange(16) % 3 == 0
    assert (best_subset(lambda mask: (mask != hidden).sum(), 16, 0) == hidden).all()
    assert best_subset(np.sum, 5, 0).sum() == 1


def test_few_rules_classify_iris_and_flag_what_is_far_away():
    x, labels = load_iris(return_X_y=True)
    fuzzy = train_fuzzy(x[::2], labels[::2], 0)
    chances = fuzzy.probabilities(x[1::2])
    assert (chances.argmax(axis=1) == labels[1::2]).mean() > 0.9
    assert chances.sum(axis=1) == pytest.approx(1)
    assert len(fuzzy.rules) < 7
    assert fuzzy.far_from_every_rule(np.array([x[1], 10 * x[1]])).tolist() == [False, True]
