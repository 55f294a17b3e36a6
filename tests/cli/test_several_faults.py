"""Evaluation, upkeep and the companion on cases with several findings."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

import cbr
from casebase.store.queries import track_records
from cbr.engine.confirming import set_retention_policy

SIGNS = {"wear,": (9, 0, 0), "rub,": (0, 9, 0), "leak,": (0, 0, 9), "wear,rub": (9, 9, 0)}


@pytest.fixture
def plant(shell):
    """Eight inspections of each kind; every fourth has two faults."""
    random, lines = (
        np.random.default_rng(0),
        ["inspection,machine,point,diagnosis,diagnosis_2,a,b,c"],
    )
    for machine in range(8):
        for number, (faults, signs) in enumerate(SIGNS.items()):
            for point in "DE", "NDE":
                values = ",".join(f"{v:.2f}" for v in random.normal(signs, 0.5) + 3)
                lines.append(f"{number},P{machine},{point},{faults},{values}")
    assert shell.load("\n".join(lines)) == (32, 0, 0)
    return shell


def add(shell, signs, *faults):
    values = [f"--set={name}={value}" for name, value in zip("abc", signs, strict=True)]
    return shell.json("add", *values, *(f"--diagnosis={fault}" for fault in faults))[0]["id"]


def test_an_answer_is_right_only_with_exactly_the_faults_present(plant):
    add(plant, (12, 3, 3), "wear", "leak")  # the leak does not show
    run = plant("evaluate", "--json", "--report", "report.html")
    assert "not compared" not in run.err
    for scores in run.json:
        assert (scores["n"], scores["accuracy"]) == (33, pytest.approx(32 / 33))
        found = {each.pop("diagnosis"): list(each.values()) for each in scores["faults"]}
        assert found == {"leak": [9, 1, 8 / 9], "rub": [16, 1, 1], "wear": [17, 1, 1]}
    assert "By single fault" in Path("report.html").read_text("utf-8")
    assert "Recall" in plant("evaluate", "--no-baselines").out


def test_health_tells_combinations_from_their_faults(plant):
    add(plant, (12, 13, 3), "rub", "wear")
    add(plant, (12, 13, 3), "wear", "rub")
    hidden = add(plant, (12, 3, 3), "rub", "wear")
    lacking = add(plant, (12, 11, 3), "wear")
    add(plant, (3, 12, 12), "rub", "leak")
    add(plant, (12, 3, 12), "wear", "leak.")
    [report] = plant.json("health")
    assert report["duplicates"] == [{"diagnosis": "rub + wear", "ids": [33, 34]}]
    assert [each["counts"] for each in report["spellings"]] == [{"leak": 9, "leak.": 1}]
    assert [each["diagnosis"] for each in report["too_few"]] == ["leak."]
    suspects = {each["id"]: each["suggested"] for each in report["mislabelled"]}
    assert hidden not in suspects
    assert suspects == {lacking: "rub + wear"}
    assert "a --diagnosis of its own" in plant("health").out
    plant("edit", lacking, "--diagnosis", "rub", "--diagnosis", "wear")
    plant("merge", "leak.", "--into", "leak")
    [report] = plant.json("health")
    assert report["mislabelled"] == report["spellings"] == []


def test_inspections_are_duplicates_only_if_every_row_is(shell):
    rows = [f"{n},DE,9,rub\n{n},NDE,{level},\n" for n, level in enumerate((1, 2, 1))]
    shell.load("inspection,point,velocity (mm/s),diagnosis\n" + "".join(rows))
    assert [each["ids"] for each in shell.json("health")[0]["duplicates"]] == [[1, 3]]


def test_pruning_thins_out_a_combination_and_keeps_it(plant):
    plant("maintain", "--method", "drop4", "--apply")
    kept = [len(each) for each in plant.listed(field="findings")]
    assert 0 < kept.count(2) < 8
    answer = plant.ask("--set=a=12", "--set=b=12", "--set=c=3")
    assert {each["diagnosis"] for each in answer["findings"]} == {"wear", "rub"}


@pytest.mark.parametrize(("faults", "state"), [("wear rub", "retired"), ("wear", "active")])
def test_only_a_mistake_in_the_set_of_faults_is_retained(plant, faults, state):
    with cbr.open("plant.db") as base:
        set_retention_policy(base, "mistakes")
        answer = base.diagnose(a=12, b=12, c=3)
        assert base.confirm(answer.query_id, faults.split()).state == state
        # A voter that also said rub was right only if rub was found.
        assert set(track_records(base.store).values()) == {(int("rub" in faults), 1)}


def test_the_companion_names_the_whole_combination(plant):
    Path("query.csv").write_text("inspection,point,a,b,c\nv,DE,12,12,3\nv,NDE,12,12,3\n")
    options = ["--model", "engine", "--model", "knn", "--trials", "0", "--timeout", "200", "--json"]
    entries = plant.cli("models", "rank", "plant.db", *options).json
    assert {each["name"]: each["accuracy"] for each in entries} == {
        "features/engine": 1,
        "features/knn": 1,
    }
    plant.cli("models", "use", "plant.db", "best")
    [answer] = plant.json("diagnose", "--table", "query.csv")
    assert answer["second_opinion"]["diagnosis"] == "rub + wear"
    assert not [each for each in answer["warnings"] if "second opinion" in each]


def test_upkeep_and_the_companion_take_inspections_of_spectra(shell):
    hertz, random = np.arange(1, 801) * 1.25, np.random.default_rng(0)
    lines = ["inspection,machine,point,direction,rpm,spectrum,diagnosis,diagnosis_2"]
    tones = {"unbalance,": [25], "misalignment,": [50], "unbalance,misalignment": [25, 50]}
    for machine, (faults, at), direction in product(range(6), tones.items(), "HA"):
        floor = random.uniform(0.01, 0.02, len(hertz)) + 0.3 * np.isin(hertz, [25, 50, 75])
        table, name = np.c_[hertz, floor + 5 * np.isin(hertz, at)], f"{len(lines)}.csv"
        np.savetxt(name, table, "%.5g", ",", header="frequency (Hz),ch1 (mm/s rms)", comments="")
        lines.append(f"{sum(at)},P{machine},DE,{direction},1500,{name},{faults}")
    assert shell.load("\n".join(lines)) == (18, 0, 0)
    run = shell("evaluate", "--method", "learned", "--json")
    assert "not compared" not in run.err
    accuracy = {each["method"]: each["accuracy"] for each in run.json}
    assert min(accuracy["learned"], accuracy["forest"]) > 0.9
    [report] = shell.json("health")
    assert report["duplicates"] == report["mislabelled"] == []
    shell("maintain", "--method", "drop4", "--apply")
    assert 3 <= len(shell.listed()) < 18
    shell.cli("models", "rank", "plant.db", "--model=forest", "--trials=0", "--timeout=200")
    shell.cli("models", "use", "plant.db", "features/forest")  # too few cases for it to be chosen
    answer = shell.json("diagnose", "--table", "table.csv")[-1]
    assert answer["second_opinion"]["diagnosis"] == "misalignment + unbalance"
