"""What a planner asks of work orders: missing causes, repeats, duplicates and contradictions."""

import pytest

import cbr
from casebase.model import Case, Evidence, Repair
from cbr.engine.health import health_report
from cbr.engine.repeats import Total, repeat_offenders

FAULTS = {
    "Bearing failure": (("bearing rumbling", "noisy bearing", "bearing hot"), "replace bearing"),
    "Hose burst": (("hose spraying", "hose split", "oil spraying from hose"), "replace hose"),
}
PLACES = ("north", "south", "roof", "pit", "dock", "yard", "mill", "kiln")


def order(text, cause="", repair=None, machine=None, date=None, notes=None, **meta):
    repairs = (Repair(repair),) if repair else ()
    evidence = Evidence(text=text, machine=machine, date=date)
    return Case(evidence, cause, repairs, notes=notes, meta=meta)


@pytest.fixture
def base(tmp_path):
    known = [
        order(f"{words} {place}", cause, repair, place)
        for cause, (symptoms, repair) in FAULTS.items()
        for words in symptoms
        for place in PLACES
    ]
    with cbr.open(tmp_path / "plant.db", create=True) as base:
        base.import_cases(known, "known")  # cases 1 to 48
        yield base


def test_causes_are_suggested_and_accepted_only_when_asked(base, cli):
    lacking = [
        order("bearing noisy again", repair="replace bearing"),
        order("please attend", repair="replace hose"),
        order("see supervisor", notes="no bearing failure, found burst hose"),
        order("paint the fence"),
    ]
    base.import_cases(lacking, "lacking")
    found = {each["id"]: each for each in cli("label", base.path, "--json").json}
    causes = [found[at]["suggested"] for at in (49, 50, 51, 52)]
    assert causes == ["Bearing failure", "Hose burst", "Hose burst", None]
    assert found[51]["named"]
    assert "Say which" in cli("label", base.path, "--accept", fails=True).err
    assert "no suggestion" in cli("label", base.path, 49, 52, "--accept", fails=True).err
    assert "has the cause" in cli("label", base.path, 1, fails=True).err
    assert not base.case(49).diagnosis
    [done] = cli("label", base.path, "--sure", "--accept", "--json").json
    assert 49 in done["accepted"]
    assert set(done["accepted"]) == {at for at, each in found.items() if each["sure"]}
    assert base.case(49).meta["suggested"].startswith("Bearing failure (9")
    base.undo()
    assert [(base.case(at).diagnosis, base.case(at).meta) for at in found] == [("", {})] * 4


def test_repeat_offenders_come_worst_first(base, cli):
    def leak(machine, date, cause="Hose burst", **meta):
        return order("leak", cause, "replace hose", machine, date, **meta)

    base.import_cases(
        [
            leak("P-1", "2025-01-25", cost="70", currency="€"),
            leak("P-1", "2025-01-01", cost="999", currency="$"),
            leak("p-1", "2025-01-11T08:00:00", cost="50.5", currency="$"),
            leak("P-1", "2025-06-01"),
            *(leak("P-2", date, cost="10", currency="$") for date in ("2025-01-01", "2025-01-03")),
            *(leak("P-3", date, cost="20", currency="$") for date in ("2025-01-01", "2025-01-31")),
            *(leak("P-4", "2025-01-01"), leak("P-4", "2025-01-02", "Bearing failure")),
            *(leak("P-5", "2025-01-01", ""), leak("P-5", "2025-01-02", "")),
            *(leak("P-6", "2025-01-01", "normal"), leak("P-6", "2025-01-02", "normal")),
            *(leak("P-7", "2025-01-01"), leak("P-7", "2025-01-01")),
        ],
        "orders",
    )
    found = repeat_offenders(base)
    assert [(each.machine, each.repeats) for each in found] == [("P-1", 2), ("P-3", 1), ("P-2", 1)]
    assert [each.days_after for each in found[0].orders] == [None, 10, 14]
    assert found[0].cost == [Total(50.5, "$"), Total(70, "€")]
    assert [e["machine"] for e in cli("repeats", base.path, "--within", 5, "--json").json] == [
        "P-2"
    ]
    assert "came back 2 times within 30 days, for $50.50 and €70" in cli("repeats", base.path).out
    assert "1 or more" in cli("repeats", base.path, "--within", 0, fails=True).err


def test_the_same_fault_elsewhere_or_later_is_no_duplicate(base):
    occasions = [("A", "2025-01-01"), ("B", "2025-01-01"), ("A", "2025-02-01"), ("a", "2025-01-01")]
    base.import_cases([order("hose wet", "Hose burst", None, *each) for each in occasions], "more")
    assert [each.ids for each in health_report(base).duplicates] == [[49, 52]]


@pytest.mark.parametrize("wrong", ["Hose burst", "Loose guard"])
@pytest.mark.parametrize("times", [1, 2])
def test_a_contradiction_is_laid_on_the_odd_case(base, cli, wrong, times):
    base.import_cases([order("bearing rumbling north", wrong)] * times, "slip")
    report, odd = health_report(base), [49, 50][:times]
    assert [(each.ids, each.odd) for each in report.conflicts] == [([1, *odd], odd)]
    assert {each.id for each in report.mislabelled} <= set(odd)
    assert not report.pivotal
    assert report.may_vouch == (not report.mislabelled)
