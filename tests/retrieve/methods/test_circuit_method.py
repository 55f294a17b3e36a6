import csv
from pathlib import Path

import numpy as np
import pytest

from casebase.fields import parse_severity
from cbr.answer import Severity
from cbr.reuse.severity import estimate_severity


@pytest.fixture
def ask(cli):
    Path("cases.csv").write_text(
        "x,diagnosis,severity\n0.1,C1,20 %\n0.2,R1,50 %\n0.3,C1,40 %\n1.1,R4,-30 %\n"
    )
    cli("import", "b.db", "cases.csv")
    return lambda x: cli("diagnose", "b.db", f"--set=x={x}", "--method=circuit", "--json").json[0]


def test_the_worked_example(ask):
    answer = ask(0)
    assert [c["similarity"] for c in answer["cases"]] == [0.9091, 0.8333, 0.7692]
    assert answer["diagnoses"][0]["diagnosis"] == "C1"
    assert answer["diagnoses"][0]["severity"] == {"value": 25, "low": 20, "high": 40, "unit": "%"}


def test_the_majority_beats_the_nearest_and_an_equal_case_gives_its_own_severity(ask):
    assert ask(0.199)["diagnoses"][0]["diagnosis"] == "C1"
    assert ask(0.3)["diagnoses"][0]["severity"]["value"] == 40


def test_a_heavy_case_outvotes_two_others(cli, ask):
    cli("settings", "b.db", "--option", "circuit.case_weight.2=3")
    assert ask(0)["diagnoses"][0]["diagnosis"] == "R1"
    cli("settings", "b.db", "--option", "circuit.case_weight.2=0")
    assert [case["id"] for case in ask(0)["cases"]] == [1, 3, 4]
    assert (
        "no case 9" in cli("settings", "b.db", "--option=circuit.case_weight.9=2", fails=True).err
    )


def test_severity_mixes_neither_units_nor_signs_nor_words():
    severities = ["severe", "-20 %", "7 mil", "30 %", None, "-40 %"]
    assert estimate_severity(severities, np.array([9, 3, 9, 9, 9, 1])) == Severity(
        -25, -40, -20, "%"
    )
    assert estimate_severity(["severe", None], np.ones(2)) is None


def simulated_answers(cli, queries, *options):
    cli("simulate-circuit", "stored", *options)
    cli("simulate-circuit", "new", "--count", queries, "--seed", 1, *options)
    cli("import", "b.db", "stored/cases.csv")
    answers = cli("diagnose", "b.db", "--table=new/cases.csv", "--method=circuit", "--json").json
    with Path("new/cases.csv").open(encoding="utf-8-sig") as file:
        return list(zip(csv.DictReader(file), answers, strict=True))


def test_simulated_faults_are_found_and_adaptation_beats_copying(cli):
    errors = []
    for row, answer in simulated_answers(cli, 800):
        if (best := answer["diagnoses"][0])["diagnosis"] == row["diagnosis"]:
            nearest = next(c for c in answer["cases"] if c["diagnosis"] == row["diagnosis"])
            true, copied = (parse_severity(c["severity"].lstrip("'"))[0] for c in (row, nearest))
            errors.append([best["severity"]["value"] - true, copied - true])
    assert len(errors) >= 0.93 * 800
    adapted, copied = np.abs(errors).mean(axis=0)
    assert adapted < copied


def test_parts_that_cannot_be_separated_are_found_from_the_cases(cli):
    for _, answer in simulated_answers(cli, 60, "--by-part"):
        if answer["diagnoses"][0]["diagnosis"] in ("R2", "R3", "C2", "R5"):
            assert answer["verdict"].startswith("one of C2, R2, R3, R5, which")
            assert answer["status"] == "uncertain"
        else:
            assert "verdict" not in answer
