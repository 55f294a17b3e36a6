"""Importing again undoes nobody's work."""

import shutil
from pathlib import Path

import pytest

import cbr
from tests.fixtures.make_used_base import TABLES

HEADER = "id,machine,text,diagnosis,repair,notes,heat\n"
MARCH = HEADER + "a,P-1,hums,wear,Grease,,50\nb,P-2,drips,leak,New seal,wet,20\n"
VISIT = """id,inspection,machine,point,velocity (mm/s),diagnosis,repair
v,1,P-1,MDE,6.4,misalignment,Align
,1,P-1,PDE,2.2,outer race,Replace bearing
"""


@pytest.fixture
def march(shell):
    shell.load(MARCH)
    return shell


def case(shell, number=1):
    return shell.json("show", number)[0]


def update(shell, table, *options):
    Path("table.csv").write_text(table, "utf-8")
    return shell.json("import", "table.csv", "--update", *options)[0]


def clashes(report):
    return [(each["field"], each["base"], each["table"]) for each in report["conflicts"]]


def test_only_the_cells_that_changed_in_the_table_change(march):
    Path("s.csv").write_text("time,level\n" + "".join(f"{t},{t * t}\n" for t in range(20)))
    march("edit", 1, "--diagnosis", "dry bearing", "--codes", "E1", "--series", "s.csv")
    march("edit", 1, "--outcome", "fixed", "--set", "notes=seen")
    march("pin", 1)
    before, april = case(march), MARCH.replace("hums", "hums loudly")
    assert "--update" in march.refused_table(april)
    assert (update(march, april)["updated"], march.load(april)) == (1, (0, 0, 2))
    assert case(march) == before | {"text": "hums loudly", "revision": before["revision"] + 1}
    assert march.ask("--codes", "E1")["cases"][0]["id"] == 1
    march("check")


def test_a_cell_that_both_changed_keeps_the_bases_value_and_is_reported_once(march):
    march("edit", 1, "--diagnosis", "dry bearing")
    april = MARCH.replace("wear", "rust").replace("50", "55")
    report = update(march, april)
    assert report["conflicts"] == [
        {"row": 2, "case": 1, "field": "diagnosis", "base": "dry bearing", "table": "rust"}
    ]
    assert "'dry bearing'; the table has 'rust'" in report["warnings"][0]
    assert (case(march)["diagnosis"], case(march)["measurements"]) == ("dry bearing", {"heat": 55})
    assert not update(march, april.replace("55", "56"))["conflicts"]


def test_a_lacking_column_changes_nothing_and_an_emptied_cell_clears(march):
    assert march.load("id,diagnosis\nb,leak\n") == (0, 0, 1)
    update(march, "id,repair,notes\nb,New gland,\n")
    now = case(march, 2)
    assert (now["diagnosis"], now["repair"], now["notes"]) == ("leak", "New gland", None)
    assert (now["text"], now["measurements"]) == ("drips", {"heat": 20})
    update(march, "id,diagnosis,outcome\nb,leak,fixed\n")
    assert case(march, 2)["repairs"] == [{"repair": "New gland", "outcome": "fixed"}]


def test_features_are_those_of_the_merged_evidence(march):
    march("edit", 1, "--set", "heat=90")
    update(march, MARCH.replace("hums", "whines"))
    best = march.ask("--set", "heat=90")["cases"][0]
    assert (best["id"], best["similarity"]) == (1, 1)


def test_a_table_that_caught_up_can_change_the_cell_again(march):
    march("edit", 1, "--diagnosis", "rust", "--set", "notes=seen")
    assert march.load(MARCH.replace("wear", "rust")) == (0, 0, 2)
    assert not update(march, MARCH.replace("wear", "crack"))["conflicts"]
    assert (case(march)["diagnosis"], case(march)["notes"]) == ("crack", "seen")


def test_an_update_that_was_undone_can_be_made_again(march):
    march("edit", 1, "--diagnosis", "rust")
    for _ in range(2):
        assert update(march, MARCH.replace("50", "55"))["updated"] == 1
        assert (case(march)["diagnosis"], case(march)["measurements"]) == ("rust", {"heat": 55})
        march("undo")
        assert march.load(MARCH) == (0, 0, 2)


def test_later_repair_attempts_stay(march):
    tried = ("earlier_repair_1=Grease", "earlier_outcome_1=not-fixed", "repair=New bearing")
    march("edit", 1, *(word for each in tried for word in ("--set", each)))
    before = case(march)["repairs"]
    assert len(before) == 2
    assert not update(march, MARCH.replace("Grease", "New bearing"))["conflicts"]
    assert clashes(update(march, MARCH.replace("Grease", "Oil"))) == [
        ("repair", "New bearing", "Oil")
    ]
    assert case(march)["repairs"] == before


def test_an_inspection_is_merged_by_point_and_by_finding(shell):
    shell.load(VISIT)
    shell("edit", 1, "--set", "point=MDE", "--set", "velocity (mm/s)=7")
    shell("edit", 1, "--set", "diagnosis=soft foot")
    report = update(shell, VISIT.replace("2.2", "3").replace("Align", "Shim").replace("6.4", "6"))
    assert clashes(report) == [("velocity (mm/s) at MDE", "7", "6")]
    now = case(shell)
    assert [row["velocity (mm/s)"] for row in now["rows"]] == [7, 3]
    assert [(each["diagnosis"], each["repair"]) for each in now["findings"]] == [
        ("soft foot", "Shim"),
        ("outer race", "Replace bearing"),
    ]


def test_a_case_added_by_hand_is_only_filled_in(shell):
    shell("add", "--diagnosis", "rust", "--set", "id=a", "--codes", "E1")
    assert clashes(update(shell, MARCH)) == [("diagnosis", "rust", "wear")]
    assert (case(shell)["codes"], case(shell)["text"]) == (["E1"], "hums")


def test_a_removed_case_stays_removed_unless_its_import_was_undone(march):
    march("remove", 2)
    assert march.load(MARCH) == (0, 0, 2)
    assert update(march, MARCH.replace("drips", "pours"))["removed"] == [{"row": 3, "case": 2}]
    march("undo")
    assert march.listed() == [1, 2]
    march("undo")
    assert march.load(MARCH) == (2, 0, 0)


@pytest.mark.parametrize("key", [(), ("--map", "ref=id")])
def test_a_corrected_mapping_reads_the_same_rows_anew(shell, key):
    table = "ref,diagnosis,blurb,heat\nk1,wear,hums,50\nk2,leak,drips,20\nk3,leak,drips,20\n"
    shell.load(table, "--ignore", "ref", "--ignore", "blurb")
    shell("edit", 1, "--diagnosis", "rust")
    shell("remove", 3)
    for counts in ((0, 2, 1), (0, 0, 3)):
        assert shell.load(table, "--map", "blurb=text", "--ignore", "heat", *key) == counts
    now = case(shell)
    assert (now["diagnosis"], now["text"], now["meta"]["heat"]) == ("rust", "hums", "50")
    assert not now["measurements"] and "blurb" not in now["meta"]


def test_the_same_row_with_another_file_is_another_case(shell):
    for slope in (1, 2):
        Path("s.csv").write_text("time,x\n" + "".join(f"{t},{slope * t}\n" for t in range(20)))
        assert shell.load("diagnosis,series\nwear,s.csv\n") == (1, 0, 0)


@pytest.fixture
def released(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "used-format-1.db"
    with cbr.open(shutil.copy(fixture, tmp_path)) as base:
        yield base


def test_a_released_base_merges_from_its_history(released, tmp_path):
    released.edit(32, {"diagnosis": "very hot"})
    (table := tmp_path / "t.csv").write_text(TABLES["updated.csv"].replace("52", "60"))
    assert released.import_table(table, update=True).updated == 1
    now = released.case(32)
    assert (now.diagnosis, now.evidence.measurements, now.pinned) == (
        "very hot",
        {"heat": 60},
        True,
    )


def test_a_released_base_knows_rows_without_id_under_another_mapping(released, tmp_path):
    (table := tmp_path / "t.csv").write_text(TABLES["plain.csv"])
    report = released.import_table(released.table(table, ignore=["heat"]))
    assert (report.added, report.reread) == (0, 31)
    assert released.case(1).evidence.text == "cool"
    assert not released.case(2).evidence.measurements


def test_a_fault_is_not_added_beside_a_case_found_healthy(shell):
    shell.load("id,diagnosis,diagnosis_2,x\na,wear,,1\n")
    shell("edit", 1, "--diagnosis", "healthy")
    report = update(shell, "id,diagnosis,diagnosis_2,x\na,wear,leak,2\n")
    assert clashes(report) == [("diagnosis", "healthy", "wear + leak")]
    assert (len(case(shell)["findings"]), case(shell)["measurements"]) == (1, {"x": 2})


def test_a_row_that_the_table_drops_keeps_what_the_base_changed_there(shell):
    shell.load(VISIT)
    shell("edit", 1, "--set", "point=PDE", "--set", "velocity (mm/s)=3")
    report = update(shell, VISIT[: VISIT.index(",1,P-1,PDE")])
    assert clashes(report) == [("velocity (mm/s) at PDE", "3", "")]
    assert [row["point"] for row in case(shell)["rows"]] == ["MDE", "PDE"]
