"""A user's own method runs when they name it, and never because a base or a request does."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import cbr
from casebase.store.documents import SETTINGS
from cbr.web.app import create_app

CODE = """
import numpy as np
from cbr.retrieve.knn import WeightedNeighbours

open("loaded", "w").close()
SCALE = 1

class Gap:
    def learn(self, cases, labels, features):
        return {"scale": SCALE, "not plain data": abs}
    def compare(self, learned, query, cases):
        return 1 / (1 + abs(cases - query).sum(axis=1) / learned["scale"])

class Distance(Gap):
    def compare(self, learned, query, cases):
        return abs(cases - query).sum(axis=1)

class Single(Gap):
    def compare(self, learned, query, cases):
        return 0.5

class Broken(Gap):
    def compare(self, learned, query, cases):
        return 1 / 0

nearest = WeightedNeighbours(k=1)
"""
ASK = "diagnose", "b.db", "--set", "heat=91", "--json"


@pytest.fixture(autouse=True)
def mine(cli, monkeypatch):
    Path("mine.py").write_text(CODE)
    Path("site/mine-1.dist-info").mkdir(parents=True)
    Path("site/installed.py").write_text(CODE)
    Path("site/mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("site/mine-1.dist-info/entry_points.txt").write_text("[cbr.methods]\ngap = installed:Gap")
    monkeypatch.syspath_prepend(Path("site").resolve())
    Path("cases.csv").write_text("diagnosis,heat\nhot,90\nhot,95\nfine,20\nfine,25\n")
    cli("import", "b.db", "cases.csv")
    yield
    for name in "mine", "installed":
        sys.modules.pop(name, None)


@pytest.mark.parametrize("name", ["mine:Gap", "mine.py:Gap", "mine:nearest", "gap"])
def test_it_answers_and_is_evaluated(cli, name):
    [answer] = cli(*ASK, "--method", name).json
    assert (answer["method"], answer["diagnoses"][0]["diagnosis"]) == (name, "hot")
    run = cli("evaluate", "b.db", "--method", name, "--method=knn", "--no-baselines", "--json")
    assert [each["method"] for each in run.json] == [name, "knn"]


def test_changed_code_counts_at_once(cli):
    assert cli(*ASK, "--method=mine:Gap").json[0]["cases"][0]["similarity"] == 0.5
    sys.modules["mine"].SCALE = 3
    assert cli(*ASK, "--method=mine:Gap").json[0]["cases"][0]["similarity"] == 0.75


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nowhere:Gap", "No module named 'nowhere'"),
        ("mine:Gaps", "no attribute 'Gaps'"),
        ("mine:SCALE", "is neither a similarity"),
        ("mine:Distance", "lies between 0 and 1"),
        ("mine:Single", "one number for each"),
        ("mine:Broken", "mine.py, line 24. ZeroDivisionError"),
    ],
)
def test_what_is_wrong_with_it_is_named(cli, name, message):
    assert message in cli(*ASK, "--method", name, fails=True).err


@pytest.mark.parametrize("name", ["installed:Gap", "gap"])
def test_a_base_cannot_name_it(cli, name):
    assert "never by a base" in cli("settings", "b.db", "--method", name, fails=True).err
    with cbr.open("b.db") as base, base.changing("settings") as change:
        change.put(SETTINGS, "method", name)
    for command in ASK, ("evaluate", "b.db"):
        assert "never by a base" in cli(*command, fails=True).err
    assert not Path("loaded").exists()


@pytest.mark.parametrize("name", ["installed:Gap", "gap"])
def test_a_request_cannot_name_it(name):
    with cbr.open("b.db") as base, TestClient(create_app(base), "http://127.0.0.1") as client:
        reply = client.post("/api/diagnose", params={"method": name}, json={"heat": 91})
    assert reply.is_client_error and "no method called" in reply.text
    assert not Path("loaded").exists()


def test_a_class_that_is_defined_anew_learns_anew():
    def written(sign):
        @dataclass(frozen=True)
        class Warmest:
            def learn(self, cases, labels, features):
                return {"sign": sign}

            def compare(self, learned, query, cases):
                return 0.5 + learned["sign"] * cases[:, 0] / 1000

        return Warmest()

    with cbr.open("signs.db", create=True) as base:
        base.add(diagnosis="cold", heat=10)
        base.add(diagnosis="hot", heat=90)
        answers = [base.diagnose(heat=50, method=written(sign), k=1) for sign in (1, -1)]
    assert [each.cases[0].diagnosis for each in answers] == ["hot", "cold"]
