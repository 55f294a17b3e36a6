import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import cbr
from cbr.evaluate import baselines, evaluate
from cbr.retrieve.knn import WeightedNeighbours
from cbr.reuse.vote import Retrieval

NASTY = "=<script>x</script> $a$ 故障"
QUICK = ("evaluate", "b.db", "--no-baselines")


@pytest.fixture(autouse=True)
def plant(cli, monkeypatch):
    """Heat tells the diagnosis on every machine; NASTY is on one machine only."""
    monkeypatch.setattr(baselines, "TREES", 10)
    rows = [
        [f"k{n}", "ab"[n % 2], f"m{n % 3}", f"2024-01-{n + 1:02}", n % 4 // 2, n // 6, heat]
        for n, heat in enumerate(10 * (n % 2) + n / 100 for n in range(24))
    ]
    rows.append(["rare", NASTY, "m0", "2024-02-01", 0, 0, 99])
    header = ["id", "diagnosis", "machine", "date", "load", "meta_site", "heat"]
    with Path("cases.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    with cbr.open("b.db", create=True) as base:
        base.import_table("cases.csv")
    cli("settings", "b.db", "--method", "knn")


def read(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def test_by_default_it_splits_by_machine_beside_the_baselines(cli):
    results = cli("evaluate", "b.db", "--json").json
    assert [each["method"] for each in results] == ["knn", "plain-knn", "forest"]
    for each in results:
        assert each["split"] == "by machine, 3 groups in 3 folds"
        assert (each["n"], each["accuracy"], each["unseen"]) == (24, 1.0, 1)
        assert each["untested"] == {NASTY: 1}
    assert results[0]["unseen_unknown_rate"] == 1.0
    assert results[2]["precision_at_k"] is results[2]["unknown_rate"] is None


@pytest.mark.parametrize(
    ("options", "description"),
    [
        (["--group", "LOAD"], "by LOAD, 2 groups in 2 folds"),
        (["--group", "meta_site", "--folds", 2], "by meta_site, 4 groups in 2 folds"),
        (["--split", "k-fold", "--folds", 4], "4-fold"),
        (["--split", "leave-one-out", "--sample", 5], "leave-one-out"),
        (["--split", "time", "--folds", 2], "by time, 3 periods"),
        (["--where", "machine=m1"], "5-fold"),
    ],
)
def test_other_splits(cli, options, description):
    assert f"Split: {description}." in cli(*QUICK, *options).out


@pytest.mark.parametrize("split", ["group", "time"])
def test_saved_folds_give_the_same_scores(cli, split):
    [first] = cli(*QUICK, "--split", split, "--save-folds", "f.csv", "--json").json
    [again] = cli(*QUICK, "--folds", "f.csv", "--json").json
    assert again.pop("split").endswith("from f.csv")
    first.pop("split")
    assert again == first


def test_folds_may_be_given_by_the_users_own_ids(cli):
    Path("f.csv").write_text("id,fold\nk0,left\nk1,left\nk2,right\nk3,right\n")
    run = cli(*QUICK, "--folds", "f.csv", "--json")
    assert run.json[0]["n"] == 4
    assert "21 cases have no fold" in run.err


def test_exports_and_report(cli):
    cli(*QUICK, "--save-neighbours", "n.csv", "--save-features", "x.csv", "--report", "r.html")
    features = {row["case"]: row for row in read("x.csv")}
    assert float(features["2"]["heat"]) == 10.01
    assert features["25"]["diagnosis"].startswith("'=")
    neighbours = read("n.csv")
    assert {row["case"] for row in neighbours} == set(features)
    for row in neighbours:
        assert features[row["case"]]["machine"] != features[row["neighbour"]]["machine"]
    page = Path("r.html").read_text("utf-8")
    assert "&lt;script&gt;x" in page
    assert "<script" not in page
    assert page.count(" src=") == page.count(' src="data:image/svg+xml') == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--group", "lod"], "Did you mean"),
        (["--group", "diagnosis"], "Nothing can be tested"),
        (["--group", "load", "--split", "time"], "Leave out"),
        (["--split", "random"], "Choose from"),
        (["--method", "magic"], "no method called magic"),
        (["--folds", "1"], "2 or more"),
        (["--folds", "cases.csv"], "a column `fold`"),
        (["--folds", "twice.csv"], "twice.csv, row 3"),
        (["--folds", "other.csv"], "other.csv, row 2"),
        (["--top", "0"], "1 or more"),
        (["--where", "machine=none"], "Loosen"),
        (["--report", "b.db"], "ends in .html"),
        (["--save-folds", "nowhere/f.csv"], "no folder"),
    ],
)
def test_bad_input_is_named(cli, options, message):
    Path("twice.csv").write_text("case,fold\n1,1\n1,2\n")
    Path("other.csv").write_text("case,fold,diagnosis\n1,1,b\n2,2,b\n")
    assert message in cli(*QUICK, *options, fails=True).err


def test_a_query_that_gets_no_answer_counts_as_wrong_and_is_explained(cli):
    with cbr.open("b.db") as base:
        base.add(diagnosis="a", machine="m1", text="squeals")
    run = cli(*QUICK, "--json")
    assert run.json[0]["accuracy"] == 24 / 25
    assert "knn gave no answer to 1 of the queries" in run.err


def test_simulated_cases_teach_but_are_not_scored():
    with cbr.open("b.db") as base:
        base.add(diagnosis=NASTY, heat=98, load=0, case_simulated=True)
        base.add(diagnosis="textbook", heat=-50, case_simulated=True)
        evaluation = evaluate(base, baselines=False)
    assert (evaluation["knn"].n, evaluation["knn"].accuracy) == (25, 1.0)
    assert not evaluation.untested


@dataclass(frozen=True)
class AlwaysTheFirstCase:
    name = "first"

    def learn(self, library):
        return {}

    def bind(self, learned, library):
        return self

    def retrieve(self, query, allowed, k=None, explain=True):
        return Retrieval(np.flatnonzero(allowed)[:1], np.ones(1), np.ones(1))


def test_any_method_can_compete_and_the_base_is_left_alone():
    one = WeightedNeighbours(k=1)
    with cbr.open("b.db") as base:
        before = base.store.execute("SELECT total_changes()").fetchone()
        evaluation = evaluate(base, ["knn", one, AlwaysTheFirstCase()], baselines=False)
        assert base.store.execute("SELECT total_changes()").fetchone() == before
    usual, nearest, first = evaluation.results
    assert nearest.method == repr(one) != usual.method
    assert nearest.scores.precision_at_k == 1.0  # although only one case votes
    assert (first.method, first.scores.accuracy, first.difference) == ("first", 0.5, -0.5)
