import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import ExtraTreeClassifier

from cbr.similarity.encoding import Encoding
from cbr.similarity.forest import Forest
from cbr.similarity.kernel import neighbour_weights
from cbr.similarity.plain import PlainView
from cbr.similarity.projection import discriminant_axes

seeds = st.integers(0, 10_000)


def sample(seed, size=40, width=4):
    random = np.random.default_rng(seed)
    labels = np.arange(size) % 3
    return (random.normal(size=(size, width)) + labels[:, None]).astype(np.float32), labels


def slow_weights(forest, values, query, prior):
    """Walk each tree by recursion, carrying the cases along."""
    weights = np.zeros(len(values))

    def walk(node, cases, reach):
        feature = forest.feature[node]
        if feature < 0:
            weights[cases] += reach * prior[cases] / prior[cases].sum()
            return
        left = values[cases, feature] <= forest.threshold[node]
        share = prior[cases[left]].sum() / prior[cases].sum()
        if not np.isnan(query[feature]) and left.any() and not left.all():
            share = float(query[feature] <= forest.threshold[node])
        if share > 0:
            walk(node + 1, cases[left], reach * share)
        if share < 1:
            walk(forest.right[node], cases[~left], reach * (1 - share))

    for root in forest.starts[:-1]:
        walk(root, np.flatnonzero(prior), 1.0)
    return weights


def test_leaves_are_those_of_scikit_learn():
    values, labels = sample(0)
    queries, _ = sample(1)
    tree = ExtraTreeClassifier(max_features=2, random_state=np.random.RandomState(5))
    expected = tree.fit(values, labels).apply(queries)
    assert Forest.grow(values, labels, 1, 5).place(queries)[:, 0].tolist() == expected.tolist()


@given(seeds)
def test_forest_weights_equal_a_recursive_walk(seed):
    random = np.random.default_rng(seed)
    values, labels = sample(seed)
    forest = Forest.grow(values[:30], labels[:30], 4, seed)
    prior = random.choice([0, 0.25, 1], len(values))
    view = forest.over(forest.place(values), np.ones(len(values)))
    queries = np.where(random.random((3, 4)) < 0.3, np.nan, sample(seed + 1, 3)[0])
    expected = [slow_weights(forest, values, query, prior) for query in queries]
    assert view.weights(queries, prior) == pytest.approx(np.array(expected))


def test_forest_credits_the_feature_that_decides():
    values, labels = sample(0, 90)
    values[:, 1:] = np.random.default_rng(1).normal(size=(90, 3))
    values[:, 0] += 4 * labels
    forest = Forest.grow(values, labels, 30, 0)
    view = forest.over(forest.place(values), np.ones(90))
    similarity, parts = view.explain(values[0], np.array([0, 3, 2]), values[[0, 3, 2]])
    assert similarity[0] == pytest.approx(1)
    assert similarity[1] > similarity[2]
    assert parts[1].argmax() == 0


@given(seeds)
def test_plain_distance_charges_a_case_for_what_it_lacks(seed):
    random = np.random.default_rng(seed)
    values, query = sample(seed, 10)[0], sample(seed + 1, 1)[0]
    values[random.random(values.shape) < 0.3] = np.nan
    query[0, seed % 4] = np.nan
    gaps = ((values - query) ** 2)[:, ~np.isnan(query[0])]
    expected = np.where(np.isnan(gaps), 2, gaps).mean(axis=1)
    assert PlainView(values, 1).squared(query)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("width", [5, 60])
def test_discriminant_distances_are_shrunk_mahalanobis(width):
    values, labels = sample(0, 30, width)
    means = np.array([values[labels == label].mean(axis=0) for label in range(3)])
    residuals = values - means[labels]
    scale = np.sqrt(residuals.var(axis=0) + 1e-3)
    covariance = 0.7 * np.cov((residuals / scale).T, bias=True) + 0.3 * np.eye(width)
    gap = (means[0] - means[2]) / scale
    [axes] = discriminant_axes(values.astype(float), labels, [0.3])
    found = (((means[0] - means[2]) @ axes) ** 2).sum()
    assert found == pytest.approx(gap @ np.linalg.solve(covariance, gap), rel=1e-4)


def test_a_distant_crowd_does_not_outvote_one_close_case():
    [weights] = neighbour_weights(np.array([[0.1] + [9.0] * 30]), np.ones(31), usual_gap=0.1)
    assert weights[0] > 10 * weights[1:].sum()


@pytest.mark.parametrize("factor", [1e-9, 1e12])
def test_encoding_ignores_the_unit(factor):
    values = np.random.default_rng(0).lognormal(size=(50, 3))
    values[3, 1] = np.nan

    def encoded(values):
        return Encoding.fit(values, np.zeros(3, bool), with_ratios=True).encode(values)

    assert encoded(values * factor) == pytest.approx(encoded(values), abs=1e-4, nan_ok=True)


def test_a_wide_table_keeps_the_ratios_of_measurements_that_move_together():
    values = np.random.default_rng(0).lognormal(size=(200, 30))
    values[:, 29] *= values[:, 17] ** 2
    ratios = Encoding.fit(values, np.zeros(30, bool), with_ratios=True).ratios.tolist()
    assert len(ratios) == 45
    assert [17, 29] in ratios
