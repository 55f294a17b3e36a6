"""Grouping spellings in one step, and what later cases make of that."""

import csv

import pytest

import cbr
from casebase.model import spelling_key
from cbr.engine.grouping import proposed_groups
from cbr.retain.spellings import alike_spellings

BEARING, HOSE = ("brg rumbling", "mtr brg noisy"), ("hose split spraying", "hyd line burst")
ORDERS = [
    (f"WO-{name}-{at}", f"M-{at}", words[at % 2], name, repair)
    for name, words, repair in (
        ("BRG FAIL", BEARING, "repl brg"),
        ("Bearing failure", BEARING, "Replaced bearing"),
        ("bearing worn", BEARING, "greased brg"),
        ("HOSE FAIL", HOSE, "repl hose"),
        ("Hose burst", HOSE, "repl hose"),
    )
    for at in range(4)
]


@pytest.fixture
def run(cli, tmp_path):
    def run(command, *arguments, rows=None, **how):
        if rows:
            with (tmp_path / "orders.csv").open("w", newline="") as file:
                csv.writer(file).writerows(
                    [("id", "machine", "text", "diagnosis", "repair"), *rows]
                )
            arguments = ("orders.csv", *arguments)
        return cli(command, "plant.db", *arguments, **how)

    run("import", rows=ORDERS)
    return run


def solutions(run):
    return [(case["diagnosis"], case["repair"]) for case in run("list", "--json").json]


def test_one_step_groups_causes_and_repairs_and_one_undo_takes_it_back(run):
    before = solutions(run)
    assert "5 spellings become 2" in run("merge").out
    assert solutions(run) == before
    run("merge", "--apply")
    assert set(solutions(run)) == {
        ("Bearing failure", "Replaced bearing"),
        ("Bearing failure", "greased brg"),
        ("Hose burst", "repl hose"),
    }
    assert run("merge", "--json").json == []
    run("undo")
    run("import", rows=[("new", "M-9", "brg hot", "BRG FAIL", "repl brg")])
    assert solutions(run) == [*before, ("BRG FAIL", "repl brg")]


def test_later_cases_follow_the_grouping_and_corrections_stay(run):
    run("merge", "--apply")
    run("edit", 1, "--diagnosis", "Bent shaft")
    changes = run("history", "--json").json
    run("import", rows=ORDERS)
    assert run("history", "--json").json == changes
    moved = [(key, "M-7", *rest) for key, _, *rest in ORDERS[:2]]
    month = [*moved, *ORDERS[2:], ("new", "M-9", "brg hot", "brg fail", "repl brg")]
    [report] = run("import", "--update", "--json", rows=month).json
    assert (report["added"], report["updated"], report["conflicts"]) == (1, 2, [])
    run("add", "--text", "brg hot", "--diagnosis", "BRG FAIL", "--repair", "repl brg")
    asked = run("diagnose", "--text", "brg hot", "--json").json[0]["query_id"]
    run("confirm", asked, "--diagnosis", "bearing worn", "--repair", "repl brg")
    found = solutions(run)
    assert found[0] == ("Bent shaft", "Replaced bearing")
    assert {found[1], *found[-3:]} == {("Bearing failure", "Replaced bearing")}
    assert "is sound" in run("check").out


def test_old_names_follow_a_renaming_until_they_are_forgotten(run):
    run("merge", "--apply")
    run("merge", "Bearing failure", "--into", "BRG FAIL")
    run("merge", "HOSE FAIL", "--forget")
    for name in ("bearing worn", "Bearing failure", "HOSE FAIL"):
        run("add", "--text", "noise", "--diagnosis", name)
    assert [name for name, _ in solutions(run)[-3:]] == ["BRG FAIL", "BRG FAIL", "HOSE FAIL"]
    assert "No merge gave up" in run("merge", "HOSE FAIL", "--forget", fails=True).err


def test_the_planner_corrects_the_table(run, tmp_path):
    run("merge", "--write", "groups.csv")
    assert "exists" in run("merge", "--write", "groups.csv", fails=True).err
    table = tmp_path / "groups.csv"
    rows = list(csv.reader(table.read_text("utf-8-sig").splitlines()))
    mine = {"bearing worn": "", "Hose burst": "Burst hose", "greased brg": "Greased"}
    lines = [";".join([*row[:3], mine.get(row[1], row[3])]) for row in rows]
    table.write_text("\n".join(lines), "cp1252")
    run("merge", "--table", table, "--apply")
    assert set(solutions(run)) == {
        ("Bearing failure", "Replaced bearing"),
        ("bearing worn", "Greased"),
        ("Burst hose", "repl hose"),
    }
    assert "Nothing to merge" in run("merge", "--table", table, "--apply").out


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("cause,BRG FAIL,x", "row 2: the field is 'cause'"),
        ("diagnosis,BRG FALE,x", "row 2: no case has the diagnosis 'BRG FALE'"),
        ("diagnosis,BRG FAIL,x\ndiagnosis,brg fail,y", "also in row 2"),
        ("diagnosis,BRG FAIL,HOSE FAIL\ndiagnosis,HOSE FAIL,BRG FAIL", "each become the other"),
    ],
)
def test_a_bad_table_changes_nothing(run, tmp_path, rows, message):
    before = solutions(run)
    (tmp_path / "groups.csv").write_text(f"field,name,into\n{rows}")
    assert message in run("merge", "--table", "groups.csv", "--apply", fails=True).err
    assert solutions(run) == before


def grouped(names, repairs=False, **symptoms):
    uses = {spelling_key(n): [(symptoms.get(n.split()[-1], "noisy"), "mended")] * 5 for n in names}
    return alike_spellings(names, uses=uses, repairs=repairs)


@pytest.mark.parametrize(
    "names",
    [
        ("inner race", "outer race"),
        ("HI PRESS", "low pressure"),
        ("phase A open", "phase B open"),
        ("DE brg", "NDE brg"),
        ("drive end bearing", "non-drive end bearing"),
        ("pump seal failure", "pump bearing failure"),
        ("oil leak", "air leak"),
        ("low flow", "low level"),
        ("overfilled", "underfilled"),
        ("valve stuck open", "valve stuck closed"),
        ("heater failed", "header failed"),
    ],
)
def test_opposites_and_other_parts_stay_apart_however_alike_their_cases(names):
    assert grouped(names) == []


@pytest.mark.parametrize(
    ("names", "one"),
    [
        (("R&R brgs", "new bearing"), True),
        (("resealed cyl", "repl cyl seal kit"), True),
        (("greased brg", "repl brg"), False),
        (("repl motor", "repl motor brg"), False),
        (("repl brg", "repl brg and seal"), False),
    ],
)
def test_repairs_are_one_if_they_do_the_same_to_the_same(names, one):
    assert bool(grouped(names, repairs=True)) == one


def test_a_vague_name_does_not_link_two_faults():
    names = ["valve failure", "valve stuck", "valve leak"]
    [group] = grouped(names, stuck="wont open", leak="dripping", failure="wont open, dripping")
    assert len(group) == 2
    assert "valve failure" in group


def test_normal_and_healthy_are_one_under_the_first_spelling(run):
    run("import", rows=[("a", "", "quiet", "Normal", ""), ("b", "", "smooth", "healthy", "")])
    run("add", "--text", "fine", "--diagnosis", "HEALTHY")
    asked = run("diagnose", "--text", "quiet", "--json").json[0]["query_id"]
    run("confirm", asked, "--diagnosis", "healthy")
    found = run("list", "--where", "diagnosis=healthy", "--json").json
    assert [case["diagnosis"] for case in found] == ["Normal"] * 4


def test_a_purge_erases_only_the_merges_that_were_its_own(run, tmp_path):
    run("add", "--text", "noise", "--diagnosis", "BRG FAIL", "--repair", "Zebedee fitted brg")
    run("merge", "Zebedee fitted brg", "--into", "repl brg", "--repairs")
    run("merge", "--apply")
    run("purge", len(ORDERS) + 1, "--yes")
    assert b"zebedee" not in (tmp_path / "plant.db").read_bytes().lower()
    run("add", "--text", "noise", "--diagnosis", "BRG FAIL")
    assert solutions(run)[-1][0] == "Bearing failure"


def test_the_plants_own_name_is_not_given_up_for_a_simulated_one(tmp_path):
    with cbr.open(tmp_path / "own.db", create=True) as base:
        for name, simulated in [("belt", True)] * 3 + [("Belt slip", False), ("belt slips", False)]:
            base.add(diagnosis=name, text="squeals", case_simulated=simulated)
        assert [set(each.counts) for each in proposed_groups(base)] == [{"Belt slip", "belt slips"}]
