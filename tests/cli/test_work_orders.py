"""From a maintenance system's export to a base, month after month."""

from pathlib import Path

import pytest

import cbr
from casebase.model import Case, Evidence

HEADER = "WO #,Asset,Reported,Problem,Heard,Cause,Action,Comments,Priority,Total Cost,Technician\n"
MARCH = HEADER + (
    "1,P-1,03/14/2025,drips,at night,seal,New seal,was cut,2,$60,Al\n"
    "2,P-2,03/15/2025,hums,loudly,bearing,Grease,,1,$5,Bo\n"
    "3,P-2,03/16/2025,hums,again,OTHER,New bearing,,1,warranty,Bo\n"
)
APRIL = HEADER + "4,P-1,04/02/2025,drips,by day,seal,New seal,,2,$70,Al\n"


@pytest.fixture
def march(shell):
    shell.load(MARCH, "--map", "Heard=text")
    return shell


def show(shell, number):
    return shell.json("show", number)[0]


def test_next_months_file_is_read_as_the_last(march):
    Path("april.csv").write_text(APRIL)
    run = march("import", "april.csv")
    assert "--map Heard=text" in run.err and "order mdy" in run.err
    assert (show(march, 4)["text"], show(march, 4)["date"]) == ("drips; by day", "2025-04-02")


def test_a_remembered_mapping_is_overridden_forgotten_and_undone(march):
    assert march.load(MARCH, "--map", "Comments=text") == (0, 3, 0)
    assert show(march, 1)["text"] == "drips; was cut"
    march("undo")
    assert march.load(MARCH) == (0, 0, 3)
    assert march.load(MARCH, "--fresh") == (0, 3, 0)
    assert (march.load(MARCH), show(march, 1)["text"]) == ((0, 0, 3), "drips")
    march("undo")
    march("undo")
    assert "ambiguous" in march.refused_table(APRIL)


def test_a_files_own_date_order_goes_before_the_remembered_one(march):
    march.load(APRIL.replace("04/02", "30/04"))
    assert show(march, 4)["date"] == "2025-04-30"


def test_orders_without_a_number_are_known_under_a_corrected_mapping(shell):
    table = "\n".join(line.partition(",")[2] for line in MARCH.splitlines())
    shell.load(table)
    assert shell.load(table, "--map", "Heard=text") == (0, 3, 0)


def test_a_query_table_is_read_the_same_way(march):
    Path("open.csv").write_text("Heard,Total Cost\nat night,$5\n")
    [answer] = march.json("diagnose", "--table", "open.csv")
    assert answer["cases"][0]["id"] == 1


@pytest.mark.parametrize(
    "typed",
    ["Cost=60", "Total Cost=$60", "technician=Al", "Hours=2", "Priority=2", "Comments=was cut"],
)
def test_bookkeeping_typed_by_hand_is_no_evidence(march, typed):
    assert "never compared" in march.refused("diagnose", "--set", typed)
    [added] = march.json("add", "--diagnosis", "seal", "--text", "drips", "--set", typed)
    assert not show(march, added["id"])["measurements"]
    assert "never compared" in march.refused("diagnose", "--set", typed)


def test_an_order_without_a_cause_can_be_edited_and_labelled(march):
    march("edit", 3, "--set", "cost=1.801,08 €")
    assert show(march, 3)["meta"]["cost"] == "1801.08"
    march("edit", 3, "--diagnosis", "bearing")
    assert (show(march, 3)["diagnosis"], show(march, 3)["repair"]) == ("bearing", "New bearing")


def test_costs_stored_as_measurements_are_compared_only_on_purpose(shell):
    old = [("seal", 60.0, 20.0), ("bearing", 900.0, 80.0)]
    with cbr.open(shell.path) as base:
        measured = [(name, {"Cost": cost, "Hours": 2.0, "heat": heat}) for name, cost, heat in old]
        base.import_cases([Case(Evidence(measurements=m), name) for name, m in measured], "old")
    for typed in ("Cost=60", "Hours=2", "number:Cost=60"):
        shell.refused("diagnose", "--set", typed)
    shell("edit", 1, "--set", "notes=seen")
    assert show(shell, 1)["measurements"] == {"Cost": 60, "Hours": 2, "heat": 20}
    why = shell.ask("--set", "heat=80", "--set", "Cost=60")["cases"][0]["why"]
    assert [each["feature"] for each in why] == ["heat"]
    shell.load("diagnosis,Cost\nbelt,5\n", "--map", "Cost=measurement")
    assert shell.ask("--set", "Cost=900")["cases"][0]["id"] == 2
    shell("undo")
    shell.refused("diagnose", "--set", "Cost=900")


def test_a_preview_changes_nothing_and_shows_what_would_fail(cli, march):
    Path("april.csv").write_text(MARCH + APRIL.removeprefix(HEADER))
    before = march.path.read_bytes()
    assert "Would add 1 cases" in march("import", "april.csv", "--preview").out
    assert "Would add 4 cases" in cli("import", "new.db", "april.csv", "--preview").out
    Path("april.csv").write_text(MARCH.replace("drips", "pours"))
    assert "--update" in cli("import", march.path, "april.csv", "--preview", fails=True).err
    assert march.json("import", "april.csv", "--preview", "--update")[0]["updated"] == 1
    assert march.path.read_bytes() == before and not Path("new.db").exists()


def test_an_export_brings_orders_back(cli, march):
    march("export", "out")
    cli("import", "copy.db", "out/cases.csv")
    with cbr.open("copy.db") as copy, cbr.open(march.path) as base:
        assert list(copy.cases()) == list(base.cases())


def test_joined_logs_keep_an_empty_cause_empty(cli, shell):
    Path("faults.csv").write_text("time,code\n2025-03-01 08:00,E1\n2025-03-09 08:00,E2\n")
    Path("repairs.csv").write_text(
        "time,Cause Code,Action,Cost\n2025-03-01 09:00,,Reset,$5\n2025-03-09 09:00,wear,Grease,\n"
    )
    assert "no diagnosis" in cli("join-logs", "faults.csv", "repairs.csv", "--out", "out").err
    shell("import", "out/cases.csv")
    first = show(shell, 1)
    assert not first["diagnosis"] and (first["repair"], first["meta"]["cost"]) == ("Reset", "5")
