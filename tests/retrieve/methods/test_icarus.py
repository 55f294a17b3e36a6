from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr.retrieve.methods.clusters import Clusters

TABLE = "codes,diagnosis\nA B,X\nA B C,X\nB C,Y\nC D,Y\n"


@pytest.mark.parametrize(
    ("support", "threshold", "likeness"),
    [
        (1, 0.5, [8 / 11, 128 / 319, 8 / 121, 9 / 88]),
        (2, 0.5, [1, 16 / 23, 1 / 11, 0]),
        (1, 0.7, [2 / 3, 4 / 9, 0, 1 / 6]),
    ],
)
def test_the_worked_example(cli, support, threshold, likeness):
    Path("cases.csv").write_text(TABLE)
    cli("import", "b.db", "cases.csv")
    options = {"max_size": 2, "min_support": support, "threshold": threshold}
    cli("settings", "b.db", *(f"--option=icarus.{k}={v}" for k, v in options.items()))
    [answer] = cli("diagnose", "b.db", "--codes=A b D", "--method=icarus", "-k4", "--json").json
    expected = {number: value for number, value in enumerate(likeness, 1) if value}
    assert {c["id"]: c["similarity"] for c in answer["cases"]} == pytest.approx(expected, abs=1e-4)
    assert answer["diagnoses"][0]["diagnosis"] == "X"
    assert sum(why["share"] for why in answer["cases"][0]["why"]) == pytest.approx(1, abs=1e-3)


def test_clusters_are_listed_with_their_weights(cli):
    Path("cases.csv").write_text(TABLE)
    cli("import", "b.db", "cases.csv")
    listed = {"".join(c["codes"]): c["weight"] for c in cli("clusters", "b.db", "--json").json}
    assert listed == pytest.approx({"A": 1, "AB": 1, "B": 2 / 3, "C": 2 / 3, "BC": 0.5})
    assert cli("clusters", "b.db", "--leave-one-out", "--json").json[0]["cases"] == 4


def test_codes_that_single_out_nothing_get_no_suggestion(cli):
    Path("cases.csv").write_text(TABLE)
    cli("import", "b.db", "cases.csv")
    [answer] = cli("diagnose", "b.db", "--codes=D Z", "--method=icarus", "--json").json
    assert (answer["status"], answer["cases"]) == ("unknown", [])
    assert "'Z'" in answer["warnings"][0]
    assert "min_support=1" in answer["warnings"][1]


def slow_likeness(cases, labels, query, support):
    def clusters(codes):
        return {c for size in (1, 2, 3) for c in combinations(sorted(codes), size)}

    def total(some):
        counts = [
            Counter(label for c, label in zip(cases, labels, strict=True) if set(cluster) <= c)
            for cluster in some
        ]
        purities = [max(n.values()) / n.total() for n in counts if n.total() >= support]
        return sum(purity for purity in purities if purity >= 0.5)

    own = total(clusters(query))
    return [total(clusters(c & query)) ** 2 / (own * total(clusters(c)) or 1) for c in cases]


@given(
    st.lists(
        st.tuples(st.sets(st.sampled_from("ABCDEF"), min_size=1), st.integers(0, 2)),
        min_size=2,
        max_size=9,
    ),
    st.integers(1, 3),
)
def test_leaving_a_case_out_equals_mining_without_it(rows, support):
    cases, labels = zip(*rows, strict=True)
    clusters = Clusters(cases, np.array(labels), min_support=support)
    assert clusters.likeness(cases[0]) == pytest.approx(
        slow_likeness(cases, labels, cases[0], support)
    )
    without = slow_likeness(cases[1:], labels[1:], cases[0], support)
    assert clusters.likeness_without(0, cases[0]) == pytest.approx([0, *without])


def test_long_logs_stay_within_the_budget():
    rng = np.random.default_rng(0)
    cases = [set(map(str, rng.choice(800, 300, replace=False))) for _ in range(100)]
    clusters = Clusters(cases, rng.integers(0, 5, 100), min_support=1, budget=50_000)
    sizes = (clusters.members >= 0).sum(axis=1)
    singles, pairs, triples = np.bincount(sizes, clusters.support)[1:]
    assert singles == 30_000
    assert 40_000 < pairs <= 50_000
    assert 40_000 < triples <= 50_000
