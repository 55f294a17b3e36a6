"""Work orders that were closed without a cause are shown, and count for nothing."""

import pytest

import cbr
from casebase.model import Case, Evidence, Repair
from cbr.engine.health import health_report
from cbr.engine.maintenance import preview_pruning
from cbr.engine.suggestions import solutions_offered

PLACES = ("north", "south", "east", "west", "roof", "pit")
SOLVED = [
    (f"{words} {place}", cause, repair)
    for place in PLACES
    for words, cause, repair in (
        ("bearing rumbling", "worn bearing", "replace bearing"),
        ("hose spraying oil", "burst hose", "replace hose"),
    )
]
UNSOLVED = [("bearing rumbling loudly", "", "replace bearing")] * 20


def fill(base, orders):
    with base.changing("add") as change:
        for text, cause, repair in orders:
            change.add(Case(Evidence(text=text), cause, (Repair(repair),)))


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "plant.db", create=True) as base:
        yield base


def test_they_are_shown_with_their_repair_and_never_vote(base):
    fill(base, SOLVED + UNSOLVED)
    answer = base.diagnose(text="bearing rumbling loudly")
    first = answer.to_dict()["cases"][0]
    assert (first["diagnosis"], first["vote"], first["repair"]) == (None, 0, "replace bearing")
    assert answer.diagnoses[0].diagnosis == "worn bearing"
    assert all(each.diagnosis for each in answer.diagnoses)
    assert sum(case.vote for case in answer.voters) == pytest.approx(1, abs=1e-4)


def test_unlike_ones_are_not_shown(base):
    fill(base, SOLVED + UNSOLVED)
    assert all(case.diagnosis for case in base.diagnose(text="hose spraying oil, bearing").cases)


def test_they_are_no_diagnosis_to_count_judge_or_prune(base):
    fill(base, SOLVED + UNSOLVED)
    causes = {"worn bearing", "burst hose"}
    assert set(base.diagnoses()) == set(solutions_offered(base)["diagnosis"]) == causes
    assert not health_report(base).duplicates
    assert preview_pruning(base, "drop4").active == len(SOLVED)


def test_a_base_of_nothing_else_answers_until_causes_come(base, cli):
    fill(base, [(text, "", repair) for text, _, repair in SOLVED])
    answer = base.diagnose(text="hose spraying")
    assert (answer.status, answer.diagnoses) == ("unknown", [])
    assert answer.cases[0].repair == "replace hose"
    shown = cli("diagnose", base.path, "--text", "hose spraying").out
    assert "no cause on record" in shown
    fill(base, SOLVED)
    assert base.diagnose(text="hose spraying").diagnoses[0].diagnosis == "burst hose"


def test_they_do_not_make_strange_words_familiar(base):
    words = "canteen urn kettle mugs oil"
    fill(base, [*SOLVED, (words, "", "descale")])
    answer = base.diagnose(text=words)
    assert (answer.status, answer.cases[0].repair) == ("unknown", "descale")
