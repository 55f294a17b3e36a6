"""Import, diagnose, confirm, browse and correct, as a user types them."""

from pathlib import Path

import pytest

HOT = ("--set", "oil temp=81", "--set", "vibration=7.1")


def test_a_confirmed_query_is_the_next_best_case(pumps):
    answer = pumps.ask(*HOT)
    assert answer["diagnoses"][0]["diagnosis"] == "bearing wear"
    assert answer["diagnoses"][0]["repairs"][0]["repair"] == "Replace bearing"
    assert {why["feature"] for why in answer["cases"][0]["why"]} == {"oil temp", "vibration"}
    pumps("confirm", answer["query_id"], "--diagnosis", "dry bearing", "--repair", "Add oil")
    best = pumps.ask(*HOT)["cases"][0]
    assert (best["id"], best["diagnosis"], best["repair"]) == (7, "dry bearing", "Add oil")


def test_the_terminal_names_the_fault_the_repair_and_the_next_command(pumps):
    shown = pumps("diagnose", *HOT).out
    for words in ("bearing wear", "Replace bearing", "oil temp", "cbr confirm plant.db q1"):
        assert words in shown


def test_a_table_of_queries_is_answered_in_order_and_kept_only_if_asked(pumps):
    Path("ask.csv").write_text("oil temp,vibration\n49,12\n80,7\n")
    before = pumps.path.read_bytes()
    answers = pumps.json("diagnose", "--table", "ask.csv")
    assert [a["diagnoses"][0]["diagnosis"] for a in answers] == ["imbalance", "bearing wear"]
    assert pumps.path.read_bytes() == before
    kept = pumps.json("diagnose", "--table", "ask.csv", "--keep")
    assert [answer["query_id"] for answer in kept] == ["q1", "q2"]


def test_edit_changes_and_clears_fields_and_counts_at_once(pumps):
    pumps("edit", 4, "--set", "Oil Temp=81", "--set", "vibration=7.1", "--set", "size=")
    [case] = pumps.json("show", 4)
    assert case["measurements"] == {"oil temp": 81, "vibration": 7.1}
    assert (case["revision"], case["repair"], case["key"]) == (2, "Balance rotor", "b1")
    assert pumps.ask(*HOT)["cases"][0]["id"] == 4


def test_an_edit_leaves_the_other_fields_exactly_as_they_were(shell):
    shell.load(
        "diagnosis,gap,huge,category:part,meta_order,notes,codes,date,rpm\n"
        'wear,1.234,1e300,0042,007,n/a,"[""Low oil"", ""0042""]",2025-03-04 10:30,1480.5\n',
        *("--decimal", "."),
    )
    [before] = shell.json("show", 1)
    shell("edit", 1, "--machine", "P-9")
    assert shell.json("show", 1) == [before | {"machine": "P-9", "revision": 2}]


def test_a_removed_case_is_gone_until_undo(pumps):
    pumps("remove", 1, 2)
    assert pumps.listed("--all") == [3, 4, 5, 6]
    assert not {1, 2} & {case["id"] for case in pumps.ask(*HOT)["cases"]}
    assert "Case 1 was removed" in pumps.refused("show", 1)
    pumps("undo")
    assert pumps.listed() == [1, 2, 3, 4, 5, 6]


def test_removing_is_all_or_nothing(pumps):
    assert "no case 99" in pumps.refused("remove", 1, 99)


def test_users_text_does_not_drive_the_terminal(shell):
    shell("add", "--diagnosis", "[red]worn[/red]", "--text", "hum \x1b[2J loud")
    for run in (shell("list"), shell("show", 1), shell("diagnose", "--text", "hum")):
        assert "[red]worn[/red]" in run.out
        assert "\x1b" not in run.out


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["machine=p-1"], [1, 4]),
        (["Diagnosis=Bearing  Wear"], [1, 2, 3]),
        (["machine=P-2", "size=SMALL"], [2, 5]),
        (["oil temp=80.0"], [1]),
        (["id=b2"], [5]),
        (["repair=grease"], [3]),
        (["outcome=not-fixed"], [3]),
        (["machine=P-%"], []),
        (["machine=' OR 1=1 --"], []),
    ],
)
def test_where(pumps, where, expected):
    assert pumps.listed(*(word for each in where for word in ("--where", each))) == expected


def test_where_knows_bookkeeping_columns_and_other_spellings_of_fields(shell):
    shell.load(
        "diagnosis,x,Site,meta_shift,machine_type,rpm,bpfo\n"
        "a,1,North,1,pump,1480,3.58\nb,2,South,2,,990,4.1\n",
        *("--ignore", "Site"),
    )
    for where in ("site=north", "meta_shift=1", "Machine Type=Pump", "rpm=1480", "bpfo=3.580"):
        assert shell.listed("--where", where) == [1]
    assert shell.listed("--where", "machine_type=") == [2]


def test_where_narrows_the_cases_that_vote(pumps):
    assert {case["id"] for case in pumps.ask(*HOT, "--where", "machine=P-2")["cases"]} == {2, 5}
    answer = pumps.ask(*HOT, "--where", "machine=P-9")
    assert answer["status"] == "unknown"
    assert "No case passes the filter." in answer["warnings"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("0042", [1]),
        ("42", [2]),
        ("e-101", [1, 3]),
        ('3" pipe', [2]),
        ("%", [3]),
        ("_", []),
        ("GETRIEBEÖL", [3]),
        ("seal leak", [2]),
        ("leak trip", []),
        ("NOT OR * (", []),
    ],
)
def test_search_takes_words_as_typed(shell, words, expected):
    shell.load(
        "diagnosis,codes,text,repair\n"
        "trip,0042 E-101,stopped,Reset\n"
        'leak,42,"drips at the 3"" pipe",New seal\n'
        "wear,,E-101 at 80% load,Getriebeöl\n"
    )
    assert shell.listed("--search", words) == expected
    assert shell.listed(field="codes")[0] == ["0042", "E-101"]


def test_weights_decide_between_measurements_for_one_query_or_for_all(pumps):
    def best(*options):
        answer = pumps.ask("--set", "oil temp=81", "--set", "vibration=12", *options)
        return answer["diagnoses"][0]["diagnosis"]

    assert best("--weight", "vibration=0") == "bearing wear"
    assert best("--weight", "vibration=50") == "imbalance"
    pumps("settings", "--weight", "oil temp=50")
    assert best() == "bearing wear"
    pumps("settings", "--weight", "oil temp=0")
    assert best() == "imbalance"


def test_export_then_import_keeps_every_case_state_and_attempt(pumps):
    Path("cycle.csv").write_text("time,pressure\n" + "".join(f"{t},{t % 7}\n" for t in range(40)))
    evidence = ("--series", "cycle.csv", "--codes", "0042 E7", "--text", "=1+1 noise")
    query = pumps.ask(*evidence)["query_id"]
    for repair, outcome in (("-Flush", "not-fixed"), ("@New valve", "fixed")):
        pumps("confirm", query, "--diagnosis=+stuck", f"--repair={repair}", "--outcome", outcome)
    pumps("review", 2, "--reject")
    pumps("pin", 4)
    pumps("retention", "review")
    pumps("confirm", pumps.ask(*HOT)["query_id"], "--diagnosis", "dry", "--severity", "7 mil")
    pumps("remove", 5)
    pumps("export", "out")

    def contents():
        return [case | {"id": 0, "revision": 0} for case in pumps.json("list", "--all")]

    exported = contents()
    assert {case["state"] for case in exported} == {"active", "retired", "review"}
    assert len(exported[-2]["repairs"]) == 2
    assert pumps.json("import", "out/cases.csv")[0]["skipped"] == 7
    pumps.path = Path("second.db")
    pumps("import", "out/cases.csv")
    assert contents() == exported
    assert pumps.ask(*evidence, "--method", "knn")["cases"][0]["similarity"] == 1
