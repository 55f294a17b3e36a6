"""The repairs in an answer: their order, their counts and what they take."""

import pytest

import cbr
from casebase.model import Case, Evidence, Repair
from cbr import wording

WORDS = "gland dripping water"
TIGHTEN, REPLACE = "Tighten gland", "Replace seal"


def order(*attempts, text=WORDS, machine=None, date=None, simulated=False, **meta):
    evidence = Evidence(text=text, machine=machine, date=date)
    repairs = tuple(Repair(*each) for each in attempts)
    return Case(evidence, "seal leak", repairs, meta=meta, simulated=simulated)


def elsewhere(count=5, **more):
    return [
        order((TIGHTEN, "fixed"), text=f"gland wet at bay {at}", machine=f"P-{at}", **more)
        for at in range(count)
    ]


@pytest.fixture
def repairs(tmp_path):
    def ask(orders, **query):
        with cbr.open(tmp_path / "plant.db", create=True) as base:
            base.import_cases(orders, "orders")
            return base.diagnose(**{"text": WORDS} | query).diagnoses[0].repairs

    return ask


def test_simulated_successes_neither_pad_nor_outrank_real_ones(repairs):
    mixed, simulated = repairs(
        [
            *elsewhere(simulated=True),
            *[order((REPLACE, "fixed"), simulated=True)] * 9,
            order((TIGHTEN, "fixed")),
            order((TIGHTEN, "not-fixed")),
        ]
    )
    assert (mixed.repair, mixed.fixed, mixed.not_fixed) == (TIGHTEN, 1, 1)
    assert wording.repair_record(mixed) == "fixed it 1 of 2 times; 5 of 5 in simulation"
    assert (simulated.simulated, simulated.fixed, simulated.simulated_fixed) == (True, 9, 9)


def test_what_failed_on_this_machine_ranks_below_what_then_worked(repairs):
    history = [
        order((REPLACE, "fixed"), text="puddle", machine="P-77", date="2025-03-09"),
        order((TIGHTEN, "not-fixed"), text="puddle", machine="P-77", date="2025-03-01"),
    ]
    first, second = repairs(elsewhere(20) + history, text="gland wet at bay 3", machine="p-77")
    assert (first.repair, second.fixed, second.failed_on) == (REPLACE, 20, "this machine")
    assert wording.repair_notes(second) == [
        f"Failed on this machine, where “{REPLACE}” then worked"
    ]
    assert repairs([], text="gland wet at bay 3", machine="P-3")[0].repair == TIGHTEN


def test_what_failed_on_the_closest_case_ranks_below_what_then_worked(repairs):
    first, second = repairs([*elsewhere(), order((TIGHTEN, "not-fixed"), (REPLACE, "fixed"))])
    assert (first.repair, second.failed_on) == (REPLACE, "the closest cases")


def test_a_later_success_on_the_machine_clears_a_failure(repairs):
    history = [
        order((TIGHTEN, "not-fixed"), (REPLACE, "fixed"), machine="P-77", date="2024-01-01"),
        order((TIGHTEN, "fixed"), machine="P-77", date="2025-01-01"),
    ]
    assert not any(each.failed_on for each in repairs(elsewhere() + history, machine="P-77"))


def test_typical_figures_are_medians_in_one_currency(repairs):
    [record] = repairs(
        [
            order((REPLACE,), cost="100", currency="$", labour_hours="2", downtime_hours="8"),
            order((REPLACE,), cost="9000", currency="$", labour_hours="3"),
            order((REPLACE,), cost="120.5", currency="$"),
            order((REPLACE,), cost="50000", currency="JPY"),
            order((REPLACE,), cost="warranty"),
            order((REPLACE,), (REPLACE,), cost="7", currency="$"),
        ]
    )
    assert wording.repair_notes(record) == [
        "Typically $120.50 (3 orders), 2.5 h of labour (2 orders), 8 h of downtime (1 order)"
    ]


def test_the_command_shows_the_figures(repairs, cli):
    repairs([order((REPLACE,), cost="80", currency="EUR", labour_hours="2")])
    asking = ("diagnose", "plant.db", "--text", WORDS)
    assert "Typically 80 EUR, 2 h of labour (1 order)" in cli(*asking).out
    [record] = cli(*asking, "--json").json[0]["diagnoses"][0]["repairs"]
    assert record["cost"] == {"median": 80, "count": 1, "currency": "EUR"}
    assert record["labour_hours"] == {"median": 2, "count": 1}
    assert "downtime_hours" not in record
