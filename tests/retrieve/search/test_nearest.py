from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr.retrieve.search import indexes, threads
from cbr.retrieve.search.art import ArtNetwork
from cbr.retrieve.search.nearest import NearestCases, nearest_others
from cbr.retrieve.search.som import SelfOrganisingMap

KINDS = {
    "noise": lambda rng, shape: rng.normal(size=shape),
    "clusters": lambda rng, shape: (
        rng.normal(size=(9, shape[1]))[rng.integers(9, size=shape[0])] * 20 + rng.normal(size=shape)
    ),
    "ties": lambda rng, shape: rng.integers(3, size=shape).astype(float),
    "near ties": lambda rng, shape: rng.integers(2, size=shape) + rng.normal(size=shape) * 1e-9,
    "offset": lambda rng, shape: rng.normal(size=shape) + 1e12,
    "far apart": lambda rng, shape: (
        rng.normal(size=shape) + rng.integers(2, size=(shape[0], 1)) * 1e9
    ),
    "any size": lambda rng, shape: (
        rng.normal(size=shape) * 10.0 ** rng.integers(-60, 60, (shape[0], 1))
    ),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-60,
    "constant": lambda rng, shape: np.full(shape, 0.1),
}


def exhaustive(table, queries, k, weights=1.0):
    # cumsum adds from left to right, so that even the last bits can be compared.
    costs = (weights * (table - queries[:, None]) ** 2).cumsum(axis=2)[..., -1]
    rows = costs.argsort(axis=1, kind="stable")[:, :k]
    return np.sqrt(np.take_along_axis(costs, rows, axis=1)), rows


@pytest.mark.parametrize("index", ["scan", "art"])
@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 10**6))
def test_equals_exhaustive_search(index, kind, seed):
    rng = np.random.default_rng(seed)
    rows, features, k = rng.integers(1, [400, 40, 30]) // rng.choice([1, 8], 3) + 1
    table, queries = np.split(KINDS[kind](rng, (rows + 15, features)), [rows])
    weights = rng.choice([0, 0.3, 1, 7], features)
    found = NearestCases(weights=weights, index=index).fit(table).kneighbors(queries, k)
    np.testing.assert_equal(found, exhaustive(table, queries, k, weights))


@pytest.mark.parametrize("kind", ["clusters", "ties", "constant"])
def test_any_cells_give_the_same_result(kind):
    table, queries = np.split(KINDS[kind](np.random.default_rng(0), (1100, 5)), [500])
    network = ArtNetwork(0.5)
    network.learn_all(table[:50])
    for index in ("som", network, SelfOrganisingMap.train(table[:50])):
        found = NearestCases(index=index).fit(table).kneighbors(queries, 7)
        np.testing.assert_equal(found, exhaustive(table, queries, 7))


@pytest.mark.parametrize(("kind", "most_read"), [("clusters", 0.2), ("noise", 1)])
def test_auto_indexes_only_where_it_pays(kind, most_read):
    table, queries = np.split(KINDS[kind](np.random.default_rng(0), (60_010, 24)), [60_000])
    search = indexes.build_search(table, np.ones(24), "auto", 1)
    assert (len(search.cells.centres) == 1) == (kind == "noise")
    assert search.share_read(queries, 10) <= most_read


@pytest.mark.parametrize("index", ["scan", "art"])
@pytest.mark.parametrize("count", [1, 2, 20])
def test_threads_do_not_change_the_result(monkeypatch, index, count):
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 1)
    table, queries = np.split(KINDS["ties"](np.random.default_rng(0), (200 + count, 4)), [200])
    found = NearestCases(index=index, threads=3).fit(table).kneighbors(queries, 90)
    np.testing.assert_equal(found, exhaustive(table, queries, 90))


def test_added_rows_count_at_once():
    table, queries = np.split(KINDS["ties"](np.random.default_rng(0), (110, 4)), [100])
    search = NearestCases(index="art").fit(table[:30])
    for end in [*range(31, 60), 60, 60, 100]:
        search.add(table[len(search) : end])
        np.testing.assert_equal(
            search.kneighbors(queries, 40), exhaustive(table[:end], queries, 40)
        )


def test_concurrent_callers_lose_nothing():
    search = NearestCases().fit([[-1.0]])

    def add_and_find(value):
        return search.add([[value]]).kneighbors([[value]], 1)[0].item()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(add_and_find, range(200))) == {0}
    assert len(search) == 201


def test_the_callers_array_may_change():
    table = np.eye(3)
    search = NearestCases().fit(table)
    table[:] = 9
    np.testing.assert_equal(search.kneighbors([[0, 1, 0]], 1), ([[0]], [[1]]))


@pytest.mark.parametrize(("rows", "k"), [(1, 3), (5, 9), (150, 4)])
def test_nearest_others_leaves_out_the_case_itself(rows, k):
    table = KINDS["ties"](np.random.default_rng(0), (rows, 2))
    distances, found = nearest_others(table, k)
    for row, (all_distances, order) in enumerate(zip(*exhaustive(table, table, rows), strict=True)):
        np.testing.assert_equal(found[row], order[order != row][:k])
        np.testing.assert_equal(distances[row], all_distances[order != row][:k])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NearestCases().fit([[1, 2], [3, np.nan]]), r"X\[1, 1\] is nan"),
        (lambda: NearestCases().fit([[1]]).kneighbors([[np.inf]], 1), r"Q\[0, 0\] is inf"),
        (lambda: NearestCases().fit([1, 2]), "shape"),
        (lambda: NearestCases().fit([[1, 2], [3]]), "regular array"),
        (lambda: NearestCases().fit([["pump"]]), "real numbers"),
        (lambda: NearestCases().fit([[1j]]), "real numbers"),
        (lambda: NearestCases().fit(np.empty((0, 2))), "no rows"),
        (lambda: NearestCases().fit([[1]]).add([[1, 2]]), "2 features"),
        (lambda: NearestCases().fit([[1]]).kneighbors([[1]], 0), "k must"),
        (lambda: NearestCases().kneighbors([[1]], 1), "fit first"),
        (lambda: NearestCases(weights=[1, -1]).fit([[1, 2]]), r"weights\[1\] is negative"),
        (lambda: NearestCases(weights=[1]).fit([[1, 2]]), "one per feature"),
        (lambda: NearestCases(metric="cosine"), "metric"),
        (lambda: NearestCases(radius=3), "radius"),
        (lambda: NearestCases("dtw", radius=0.1), "radius"),
        (lambda: NearestCases("dtw", index="som"), "index"),
        (lambda: NearestCases("dtw").fit(np.ones((2, 0))), r"X\[0\] must have the shape"),
        (lambda: NearestCases("dtw").fit([[1, 2], []]), r"X\[1\] must have the shape"),
        (lambda: NearestCases("dtw").fit([[1, 2], [np.nan]]), r"X\[1\]\[0\] is nan"),
        (lambda: NearestCases("dtw").fit(np.ones((1, 4, 2))).kneighbors([[1]], 1), "1 channels"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
