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
    assert "Would add 1 case " in march("import", "april.csv", "--preview").out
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


SECOND_LINE = "3,P-2,03/16/2025,hums,again,OTHER,Align,,1,$9,Bo\n"


def test_an_order_of_several_rows_leaves_the_others_their_numbers(march):
    march("purge", 2, "--yes")
    april = (MARCH + SECOND_LINE).replace("$60", "$65").replace("$5,", "$6,")
    assert march.load(april, "--update")[0] == 1
    assert march.listed(field="key") == ["1", "3", "3 (2)"]
    assert march.load(april.replace("$9", "$19"), "--update")[:2] == (0, 1)


@pytest.mark.parametrize(("first", "then"), [("00", ""), ("", "00")])
def test_a_spreadsheet_that_drops_an_orders_zeros_doubles_nothing(shell, first, then):
    def padded(zeros):
        return HEADER + "".join(zeros + row for row in MARCH.splitlines(True)[1:])

    shell.load(padded(first))
    shell("purge", 2, "--yes")
    assert shell.load(padded(then)) == (0, 0, 3)
    assert shell.listed(field="key") == [f"{first}1", f"{first}3"]


def test_an_outcome_stays_with_the_repair_that_it_was_given_for(march):
    march("edit", 1, "--outcome", "fixed")
    march("edit", 2, "--outcome", "not-fixed")
    Path("t.csv").write_text(MARCH.replace("Grease", "New bearing").replace("New seal", "Repack"))
    [report] = march.json("import", "t.csv", "--update")
    assert [(each["case"], each["field"]) for each in report["conflicts"]] == [(1, "repair")]
    with cbr.open(march.path) as base:
        tried = [[(r.action, r.outcome) for r in base.case(at).repairs] for at in (1, 2)]
    assert tried == [[("New seal", "fixed")], [("Grease", "not-fixed"), ("New bearing", None)]]


def test_a_cause_that_was_found_replaces_one_that_was_suggested(march):
    march("label", 3, "--accept")
    assert show(march, 3)["diagnosis"] == "bearing"
    assert march.load(MARCH.replace("OTHER", "bent shaft"), "--update") == (0, 1, 2)
    with cbr.open(march.path) as base:
        assert (base.case(3).diagnosis, "suggested" in base.case(3).meta) == ("bent shaft", False)


def test_a_wrong_cause_can_be_withdrawn_and_the_repair_stays(march):
    march("edit", 1, "--diagnosis", "")
    assert march.listed("--where", "diagnosis=") == [1, 3]
    assert show(march, 1)["repair"] == "New seal"


def test_a_sign_is_no_cause(shell):
    shell.load(MARCH.replace("OTHER", "#"))
    assert shell.listed("--where", "diagnosis=") == [3]


def test_money_is_no_evidence_under_any_name(shell):
    shell.load("diagnosis,heat,Montant\nwear,50,120 €\nleak,20,60 €\n")
    with cbr.open(shell.path) as base:
        assert list(base.measurement_types()) == ["heat"]


def test_a_german_export_and_its_one_currency(shell):
    shell.load(
        "Auftrag;Equipment;Kurztext;Ursache;Maßnahme;Istkosten;Currency;Techniker\n"
        "1;P1;Pumpe undicht;Dichtung;Getauscht;1.200,50;EUR;Hans\n"
    )
    with cbr.open(shell.path) as base:
        case = base.case(1)
    assert (case.key, case.diagnosis, case.evidence.measurements) == ("1", "Dichtung", {})
    assert case.meta == {"cost": "1200.5", "currency": "EUR", "technician": "Hans"}
