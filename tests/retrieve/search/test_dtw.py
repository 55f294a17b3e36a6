import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tslearn import metrics

from cbr.retrieve.search import threads
from cbr.retrieve.search.dtw import dtw_distance, dtw_path
from cbr.retrieve.search.nearest import NearestCases

KINDS = {
    "noise": lambda rng, shape: rng.normal(size=shape),
    "walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "ties": lambda rng, shape: rng.integers(2, size=shape).astype(float),
    "near ties": lambda rng, shape: rng.integers(2, size=shape) + rng.normal(size=shape) * 1e-9,
    "offset": lambda rng, shape: rng.normal(size=shape) + 1e12,
    "far apart": lambda rng, shape: rng.normal(size=shape) + rng.integers(2) * 1e7,
    "any size": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-40, 40),
    "constant": lambda rng, shape: np.full(shape, 3.0),
}
radii = st.sampled_from([None, 0, 1, 3, 10, 500])
seeds = st.integers(0, 10**6)


def test_worked_value():
    assert dtw_distance([0, 0, 0], [1, 1, 1, 1]) == 2


def test_a_path_too_large_to_hold_is_refused():
    with pytest.raises(ValueError, match="smaller radius"):
        dtw_path(np.zeros(50_000), np.zeros(50_000))


@given(seed=seeds, radius=radii)
def test_distance_and_path_agree_with_tslearn(seed, radius):
    rng = np.random.default_rng(seed)
    channels = rng.integers(1, 4)
    a, b = (rng.normal(size=(rng.integers(1, 40), channels)) for _ in range(2))
    band = (
        {} if radius is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": radius}
    )
    expected_path, expected = metrics.dtw_path(a, b, **band)
    path, distance = dtw_path(a, b, radius)
    assert distance == dtw_distance(a, b, radius) == pytest.approx(expected, rel=1e-12)
    np.testing.assert_equal(path, expected_path)


@pytest.mark.parametrize("kind", KINDS)
@given(seed=seeds, radius=radii)
def test_search_equals_exhaustive_search(kind, seed, radius):
    rng = np.random.default_rng(seed)
    count, channels, k, shortest = rng.integers(1, [130, 4, 20, 30])
    lengths = shortest + rng.integers(rng.choice([1, 4, 30]), size=count + 1)
    query, *cases = (KINDS[kind](rng, (length, channels)) for length in lengths)
    roots = rng.choice([0, 1, 1, 2], channels)
    search = NearestCases("dtw", weights=roots**2, radius=radius).fit(cases)
    distances, rows = search.kneighbors([query], k)
    every = np.array([dtw_distance(query * roots, case * roots, radius) for case in cases])
    np.testing.assert_allclose(distances[0], np.sort(every)[:k], rtol=1e-13)
    np.testing.assert_allclose(distances[0], every[rows[0]], rtol=1e-13)
    if kind not in ("any size", "near ties"):  # There, only the last bit may tell two cases apart.
        np.testing.assert_equal(rows[0], every.argsort(kind="stable")[:k])


@pytest.mark.parametrize("count", [1, 5])
def test_adding_and_threads_do_not_change_the_result(monkeypatch, count):
    cases, queries = np.split(KINDS["ties"](np.random.default_rng(0), (90 + count, 12)), [90])
    expected = NearestCases("dtw", radius=2, threads=1).fit(cases).kneighbors(queries, 50)
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 1)
    search = NearestCases("dtw", radius=2, threads=3).fit(cases[:70])
    for case in cases[70:]:
        search.add([case])
    np.testing.assert_equal(search.kneighbors(queries, 50), expected)


def test_trace_is_classified_without_error(data):
    trace = np.load(data / "ucr-trace" / "Trace.npz")
    _, rows = NearestCases("dtw").fit(trace["X_train"]).kneighbors(trace["X_test"], 1)
    np.testing.assert_equal(trace["y_train"][rows[:, 0]], trace["y_test"])
