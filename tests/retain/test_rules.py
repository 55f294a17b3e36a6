from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebase.errors import InputError
from cbr import retain
from cbr.retain import Distance
from cbr.retrieve.reduction import distances, drop
from cbr.retrieve.reduction.confidence import bounds, influence, is_acceptable, is_poor

X = np.array([2, 4, 8, 26, 34, 37, 47, 56, 58])[:, None]
Y = list("BAAAABBBB")


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        (retain.enn, [4, 8, 26, 47, 56, 58]),
        (retain.all_knn, [8, 26, 47, 56, 58]),
        (retain.drop2, [4, 8, 34, 37, 47, 56]),
        (retain.drop3, [4, 8, 26, 47, 56, 58]),
        (retain.drop4, [4, 8, 26, 37, 47, 56]),
    ],
)
def test_worked_example(rule, kept):
    assert X[rule(X, Y), 0].tolist() == kept
    assert 0 in rule(X, Y, protected=[0])
    assert rule(X[:0], []).tolist() == []
    assert rule(X[:2], Y[:2]).tolist() == [0, 1]


def slow_drop(matrix, y, k, filter_noise):
    """The definition: remove a case unless fewer cases are then classified rightly."""
    everyone = range(len(y))
    order = np.argsort(matrix, axis=1, kind="stable").tolist()

    def is_right(row, kept):
        votes = Counter([y[each] for each in order[row] if each in kept and each != row][:k])
        return bool(votes) and votes.most_common(1)[0][0] == y[row]

    def score(kept):
        return sum(is_right(row, kept) for row in everyone)

    def tried(row, kept):
        rest = kept - {row}
        return rest if y[row] in y[list(rest)] and score(rest) >= score(kept) else kept

    kept = set(everyone)
    for row in everyone if filter_noise else ():
        kept = kept if is_right(row, kept) else tried(row, kept)
    margins = {a: min((matrix[a, b] for b in kept if y[a] != y[b]), default=np.inf) for a in kept}
    for row in sorted(kept, key=lambda row: (-margins[row], row)):
        kept = tried(row, kept)
    return sorted(kept)


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 5), st.booleans())
@pytest.mark.parametrize("metric", distances.METRICS)
def test_drop_equals_its_definition(metric, seed, size, k, filter_noise):
    random = np.random.default_rng(seed)
    table = random.integers(0, 5, (size, 3)).astype(float)  # many ties and duplicates
    y = np.where(random.random(size) < 0.2, random.integers(0, 3, size), table[:, 0] // 2)
    plain = metric == "euclidean"
    nominal = [] if plain else [2]
    table[random.random(table.shape) < (0 if plain else 0.1)] = np.nan
    matrix = Distance.fit(table, y, metric, nominal).between(table, table)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drop, "SPARE", 4)  # so that lists run out
        patch.setattr(distances, "INDEX_PAYS_FROM", 20)
        kept = (retain.drop4 if filter_noise else retain.drop2)(table, y, k, metric, nominal)
    assert kept.tolist() == slow_drop(matrix, y, k, filter_noise)


def test_hvdm_and_heom():
    table, y = [[0, 0], [2, 0], [0, 1], [2, 1]], list("aaab")
    hvdm, heom = (Distance.fit(table, y, metric, nominal=[1]) for metric in ("hvdm", "heom"))
    others = [[2, 1], [np.nan, 0], [0, np.nan], [0, 7]]
    assert hvdm.between([[0, 0]], others)[0] == pytest.approx([0.866025, 1, 1, 1])
    assert heom.between([[1, 0]], others)[0] ** 2 == pytest.approx([1.25, 1, 1.25, 1.25])


def test_confidence_bounds():
    assert bounds(8, 10, 0.9)[0] == pytest.approx(0.6657, abs=1e-4)
    assert bounds(50, 100, 0.9)[1] == pytest.approx(0.5448, abs=1e-4)
    assert bounds(1, 10, 0.7)[1] == pytest.approx(0.1862, abs=1e-4)
    assert bounds(0, 0, 0.9) == pytest.approx((0, 1))
    assert is_acceptable(8, 10, 50, 100)
    assert not is_acceptable(8, 10, 50, 100, z=1.645)
    assert is_poor(1, 10, 50, 100)
    assert not is_poor(5, 10, 50, 100)


def test_influence_falls_with_each_miss():
    weights = influence(np.array([0, 5, 4, 1, 0]), np.array([0, 5, 5, 5, 5]), np.full(5, 0.2))
    assert weights[:2].tolist() == [1, 1]
    assert (np.diff(weights[1:]) < 0).all()


def test_ib3_sheds_noise():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 400)
    table, wrong = random.normal(6 * truth[:, None], 1, (400, 2)), random.random(400) < 0.1
    kept = retain.ib3(table, truth ^ wrong)
    assert len(kept) < 60
    assert not wrong[kept].any()
    with pytest.warns(UserWarning, match="all are kept"):
        assert retain.ib3([[0], [1]], ["a", "b"]).tolist() == [0, 1]


def test_competence():
    reach = [np.array(solvers) for solvers in ([0, 1], [0, 1], [1, 2])]
    assert retain.relative_coverage(reach).tolist() == [1, 1.5, 0.5]
    assert retain.compact_base(reach).tolist() == [1]
    assert X[retain.pivotal(retain.reachability(X, Y)), 0].tolist() == [2, 4, 34, 37]


@pytest.mark.parametrize(
    "arguments",
    [
        ([["a"]], [0]),
        (X, Y[1:]),
        ([[np.inf]], [0]),
        (X, Y, 0),
        (X, Y, 3, "x"),
        (X, Y, 3, "heom", [1]),
    ],
)
def test_bad_input(arguments):
    with pytest.raises(InputError):
        retain.drop4(*arguments)
