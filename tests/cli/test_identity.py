"""Which row of a table is which case."""

from pathlib import Path

TWINS = "diagnosis,x\nwear,1\nwear,1\nleak,2\n"


def test_importing_a_table_again_changes_nothing(pumps):
    before = pumps.path.read_bytes()
    assert pumps.load(Path("table.csv").read_text()) == (0, 0, 6)
    assert pumps.path.read_bytes() == before


def test_identical_rows_are_all_kept_and_known_by_their_occurrence(shell):
    assert shell.load(TWINS) == (3, 0, 0)
    assert shell.load("X,Diagnosis\n2.0,LEAK\n1,wear\n1,wear\n") == (0, 0, 3)
    assert shell.load(TWINS + "wear,1\n") == (1, 0, 3)


def test_a_known_id_with_other_content_needs_update(shell):
    shell.load("id,diagnosis,x\n1,wear,1\n2,leak,2\n")
    [uuid, _] = shell.listed(field="uuid")
    changed = "id,diagnosis,x\n3,wear,5\n1,crack,9\n2,leak,2\n"
    message = shell.refused_table(changed)
    assert "table.csv, row 3" in message
    assert "--update" in message
    assert shell.load(changed, "--update") == (1, 1, 1)
    best = shell.ask("--set", "x=9")["cases"][0]
    assert (best["id"], best["diagnosis"], best["similarity"]) == (1, "crack", 1)
    assert shell.listed(field="uuid")[0] == uuid
    assert shell.load(changed) == (0, 0, 3)


def test_a_table_that_counts_from_one_again_can_be_added(shell):
    shell.load("id,diagnosis,x\n1,wear,1\n")
    assert shell.load("id,diagnosis,x\n1,leak,2\n", "--ignore", "id") == (1, 0, 0)


def test_ids_are_text_and_unique(shell):
    assert shell.load("id,diagnosis,x\n007,wear,1\n7,wear,1\n") == (2, 0, 0)
    assert "rows 2 and 3" in shell.refused_table("id,diagnosis,x\n8,wear,1\n8,leak,2\n")
    assert "id 007" in shell.refused("add", "--diagnosis", "wear", "--set", "id=007")
    assert "id 007" in shell.refused("edit", 2, "--set", "id=007")


def test_importing_again_does_not_take_corrections_back(shell):
    for table in (TWINS, "id,diagnosis,x\nk,crack,3\n"):
        shell.load(table)
        last = shell.listed()[-1]
        shell("edit", last, "--diagnosis", "corrected")
        assert shell.load(table, "--update")[:2] == (0, 0)
        assert shell.listed(field="diagnosis")[-1] == "corrected"


def test_an_update_keeps_pins_and_states(shell):
    shell.load("id,diagnosis,x\na,wear,1\nb,wear,2\nc,wear,3\n")
    shell("pin", 1)
    shell("review", 2, 3, "--reject")
    newer = "id,diagnosis,x,notes\na,wear,1.5,\nb,wear,2,invoiced\nc,leak,3,\n"
    assert shell.load(newer, "--update") == (0, 3, 0)
    assert shell.listed("--all", field="pinned") == [True, False, False]
    assert shell.listed("--all", field="state") == ["active", "retired", "retired"]
    assert shell.load(newer) == (0, 0, 3)


def test_two_rows_cannot_stand_for_one_case(shell):
    shell.load("id,diagnosis,x\na,wear,1\n")
    [uuid] = shell.listed(field="uuid")
    table = f"id,diagnosis,x,case_uuid\nb,wear,1,{uuid}\na,leak,2,\n"
    assert "rows 2 and 3: both stand for case 1" in shell.refused_table(table, "--update")


def test_spellings_are_one_diagnosis_however_they_arrive(shell):
    shell.load("diagnosis,x\nOuter race,1\n outer  RACE,2\nleak,3\n")
    shell.load("diagnosis,x\nouterrace,4\n")
    shell("add", "--diagnosis", "OUTER RACE", "--set", "x=5")
    shell("edit", 3, "--diagnosis", "outer race")
    shell("confirm", shell.ask("--set", "x=6")["query_id"], "--diagnosis", "outer Race")
    assert shell.listed(field="diagnosis") == ["Outer race"] * 6


def test_numbers_are_never_reused(shell):
    shell.load(TWINS)
    shell("undo")
    shell.load(TWINS)
    shell("remove", 6)
    shell("add", "--diagnosis", "crack", "--set", "x=3")
    shell("remove", 7)
    assert shell.load(TWINS + "rust,4\n") == (1, 0, 3)
    assert shell.listed() == [4, 5, 8]
