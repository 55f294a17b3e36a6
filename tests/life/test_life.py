"""`cbr import --readings` and `cbr life`."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import cbr
from cbr.engine.machine_renaming import move
from cbr.engine.plant import status_of
from cbr.engine.remaining_life import remaining_lives

LEVELS = "machine,date,velocity (mm/s)\n"
RISING = LEVELS + "".join(
    f"P-1,2025-0{month}-10,{level}\n" for month, level in enumerate([1.05, 1.3, 1.8, 2.5, 3.8], 1)
)
AGES = "machine,age (h),heat,end\n"


def life(machine, length, end="failed", until=None):
    ages = range(0, (until or length) + 1, 10)
    rows = [f"{machine},{age},{50 + 30 * (age / length) ** 3:.2f}," for age in ages]
    return "\n".join(rows) + f"{end}\n"


FLEET = AGES + "".join(life(f"M{n}", 180 + 10 * n) for n in range(5))


@pytest.fixture
def run(cli):
    def run(command, *options, table=None, fails=False):
        if table:
            Path("t.csv").write_text(table)
        source = ["t.csv", "--readings"] if table else []
        done = cli(command, "plant.db", *source, *options, "--json", fails=fails)
        return done.err if fails else done.json

    return run


@pytest.fixture
def pump(run, cli):
    run("import", table=RISING)
    Path("m.csv").write_text("machine,alarm,trip\nP-1,4.5,7.1\n")
    cli("machines", "import", "plant.db", "m.csv")
    return run


def test_a_rising_level_is_carried_on_to_the_alarm_and_called_only_that(pump):
    [said] = pump("life", "--until", "2025-08-01")
    assert (said["basis"], said["limit"], said["histories"]) == ("trend", "alarm", [])
    assert 2 < said["low"] < said["remaining"] < 20 < said["high"] + 10 < 50
    assert "only its own trend" in said["note"] and said["due"].startswith("2025-05")
    assert (said["chance"], pump("life", "--until", "1")[0]["chance"]) == (0.05, 0.95)


def test_it_shows_in_the_answer_the_route_the_trend_and_the_plant(pump, cli):
    level = ("--set", "velocity (mm/s)=5.4", "--set", "date=2025-06-10", "--no-keep")
    [answer] = pump("diagnose", "--machine", "P-1", *level)
    assert (answer["life"]["limit"], answer["life"]["readings"]) == ("trip", 6)
    Path("june.csv").write_text(LEVELS + "P-1,2025-06-10,5.4\n")
    assert pump("route", "june.csv", "--no-keep")[0]["life"] == answer["life"]
    assert (
        "Time to the alarm limit"
        in cli("trend", "plant.db", "--machine", "P-1", "--plot", "t.svg").out
    )
    assert "alarm due" in Path("t.svg").read_text()
    assert pump("plant")[0]["life"]["limit"] == "alarm"


@pytest.mark.parametrize("levels", [[1.0, 3.0], [1.2, 1.1, 1.3, 1.15, 1.25], [3, 2.4, 2, 1.5]])
def test_two_readings_or_no_wear_give_no_date(run, levels):
    rows = "".join(f"P-1,2025-0{month}-10,{level}\n" for month, level in enumerate(levels, 1))
    run("import", table=LEVELS + rows)
    [said] = run("life")
    assert (said["remaining"], said["low"], said["high"], said["due"]) == (None,) * 4


def test_the_estimate_names_its_histories_and_the_soonest_come_first(run, cli):
    running = life("young", 200, "", 60) + life("old", 200, "", 170)
    run("import", table=FLEET + life("spare", 200, "replaced", 100) + running)
    old, young = run("life", "--plot", "l.svg")
    assert (old["machine"], old["unit"], young["machine"]) == ("old", "h", "young")
    assert old["low"] <= 30 <= old["high"] < young["low"] <= 140 <= young["high"]
    ends = {each["machine"]: each["end"] for each in young["histories"]}
    assert (ends["M2"], ends["spare"], ends["old"]) == ("failed", "replaced", None)
    assert "young" not in ends and "similar past lives" in Path("l.svg").read_text()
    assert run("life") == [old, young]  # now from the snapshot
    assert "at least" in cli("life", "plant.db", "--machine", "YOUNG").out
    assert "go by age" in run("life", "--until", "2030-01-01", fails=True)
    [*_, overall] = run("evaluate")
    assert overall["lives"] == 5 and overall["error"] < 25


def test_lives_that_were_only_replaced_are_no_failures(run):
    run("import", table=FLEET.replace("failed", "replaced") + life("now", 200, "", 170))
    [said] = run("life")
    assert (said["basis"], said["rising"]) == (None, ["heat"])


def test_confirmed_repairs_end_lives_and_are_shown_with_them(run):
    days = np.datetime64("2020-01-01") + 30 * np.arange(46)
    levels = 1 + 5 * ((np.arange(46) % 12) / 11) ** 3
    run(
        "import",
        table=LEVELS + "".join(f"P-1,{d},{v:.2f}\n" for d, v in zip(days, levels, strict=True)),
    )
    with cbr.open("plant.db") as base:
        for day, outcome in ((11, "fixed"), (23, None), (30, "not-fixed"), (35, "fixed")):
            said = {"diagnosis": "outer race", "repair": "New bearing", "outcome": outcome}
            base.add(machine="P-1", date=str(days[day]), text="noisy", **said)
        [said] = remaining_lives(base)
        assert (said.readings, said.basis) == (10, "histories") and said.low <= 60 <= said.high
        ended = {(each.case_id, each.repair, each.end) for each in said.histories}
        assert ended == {(number, "New bearing", "failed") for number in (1, 2, 4)}
        assert status_of(base, "P-1").life == said
        move(base, "P-1", None, "P-9")
        assert {each.machine for each in remaining_lives(base)[0].histories} == {"P-9"}
        base.remove(4)
        assert remaining_lives(base)[0].basis != "histories"


def test_importing_again_adds_only_what_is_new_and_can_be_undone(run, cli):
    first = AGES + life("M", 200, "", 100)
    run("import", table=first)
    assert run("import", table=first)[0]["added"] == 0
    assert run("import", "--preview", table=first.rstrip() + "failed\n")[0]["ended"] == 1
    [report] = run("import", table=first.rstrip() + "failed\n" + life("M", 200, "", 20))
    assert (report["added"], report["already_there"], report["ended"]) == (3, 11, 1)
    assert run("life")[0]["age"] == 20
    cli("undo", "plant.db")
    assert run("life")[0]["age"] == 100


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (AGES + "M,10,50,\nN,5,50,\nM,9,51,\n", "row 4: M's age runs backwards, from 10 in row 2"),
        (AGES + "M,10,50,failed\nM,11,51,\n", "row 3: M is read at age 11, after its life ended"),
        ("machine,age,date,heat\nM,1,,50\nM,,2025-01-02,51\n", "row 3: it has only a date"),
        (AGES + "M,10,50,broke\n", "row 2: the end is 'broke'"),
        (AGES + "M,-1,50,\n", "row 2: the age is -1"),
        (AGES + "M,ten,50,\n", "row 2"),
        (AGES + "M,1,50,\n,2,50,\n", "row 3: the machine is empty"),
        ("machine,cycle,heat\nM,1,50\n", "--map COLUMN=age"),
    ],
)
def test_a_bad_table_is_refused_by_its_row_and_leaves_no_base(run, table, words):
    assert words in run("import", table=table, fails=True)
    assert not Path("plant.db").exists()


def test_a_later_table_must_go_on_from_the_earlier(run):
    run("import", "--map", "hours=age", table="machine,hours,heat\nM,10,50\n")
    assert "from 10 in the base" in run("import", table="machine,age,heat\nM,5,51\n", fails=True)
    assert "Keep to one" in run("import", table="machine,date,heat\nM,2025-01-01,5\n", fails=True)


def test_recordings_are_readings(run):
    noise = np.random.default_rng(0).normal(size=8000) + np.sin(np.arange(8000) / 10)
    for age, size in enumerate([0.02, 0.021, 0.03, 0.05, 0.09]):
        soundfile.write(f"{age}.wav", size * noise, 8000)
    run("import", table="machine,age,recording\n" + "".join(f"B,{a},{a}.wav\n" for a in range(5)))
    assert "overall level (as recorded)" in run("life")[0]["rising"]


def test_a_jump_or_a_level_over_the_trip_limit_is_never_reassuring(run):
    def rows(machine, levels):
        return "".join(f"{machine},2025-0{m}-10,{level}\n" for m, level in enumerate(levels, 1))

    machines = rows("flat", [1, 1, 1]) + rows("jump", [1.5] * 4 + [4.3]) + rows("two", [9, 12])
    run("import", table=LEVELS + machines + rows("over", [2, 4, 9]))
    over, two, jump, flat = run("life", "--until", "2025-03-10")
    assert (over["remaining"], over["chance"], flat["machine"]) == (0, 0.05, "flat")
    assert (two["remaining"], two["over_trip"]) == (None, True) and "assumed trip" in two["note"]
    assert "has risen to 4.3" in jump["note"]
    assert "before the last reading" in run("life", "--until", "2024-01-01", fails=True)


def test_a_repair_on_the_day_of_the_import_ends_the_present_life(run):
    run("import", table=AGES + life("M", 100) + life("M", 200, "", 150))
    query = run("diagnose", "--machine", "M", "--text", "grinding")[0]["query_id"]
    run("confirm", query, "--diagnosis", "worn", "--repair", "Renew", "--outcome", "fixed")
    assert "since its last life ended" in run("life", "--machine", "M", fails=True)
    run("import", table=AGES + "M,0,50.00,\nM,10,53,\nM,20,54,\n")
    assert run("life")[0]["readings"] == 3
    assert run("import", table="Machine,Age (H),End\nM,25,failed\n")[0]["ended"] == 1
    assert run("life") == []


def test_a_corrected_value_is_not_added_beside_the_wrong_one(run):
    run("import", table=RISING)
    assert "row 6: the base has" in run("import", table=RISING.replace("3.8", "38"), fails=True)
    run("import", table=AGES + life("M", 100))
    other = AGES + life("M", 100).replace("M,50,53.75", "M,50,54")
    assert "row 7: the base has" in run("import", table=other, fails=True)
