import csv
from pathlib import Path

import pytest

EVENTS = """Timestamp,Asset,Alarm
2024-03-05 12:00:01,P1,AFTER
2024-03-04 11:59:59,P1,EARLY
2024-03-05 09:00:00,P1,0042
2024-03-05 09:08:00,P1,0042
2024-03-05 09:09:00,p1,low oil
2024-03-05 09:16:00,P1,0042
2024-03-05 11:00:00,P1,0042
2024-03-05 11:30:00,P2,OTHER
2024-03-05 12:00:00,P1,SAME
2024-03-04 12:00:00,P1,FIRST
"""
REPAIRS = """Date,Asset,Cause,Action,Hours
2024-03-05 12:00,P1,seal,Replace seal,3
2024-05-01 08:00,P2,belt,New belt,1
"""
JOIN = "join-logs", "events.csv", "repairs.csv", "--out=out"


def write(**files):
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text)


def rows():
    with Path("out/cases.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_case_has_its_machines_earlier_codes_without_chatter(cli):
    write(events=EVENTS, repairs=REPAIRS)
    assert "left out: 3." in cli(*JOIN, "--look-back=24h").err
    cli("import", "b.db", "out/cases.csv")
    [case] = cli("list", "b.db", "--json").json
    assert case["codes"] == ["FIRST", "0042", "low oil", "0042"]
    assert (case["diagnosis"], case["repair"], case["measurements"]) == ("seal", "Replace seal", {})


@pytest.mark.parametrize(
    ("events", "codes"),
    [
        ("date,code\n2024-03-04,A\n2024-03-05,B\n", "A"),
        ("date,time,code\n2024-03-05,11:00,A\n2024-03-05,13:00,B\n", "A"),
        ("date,code\n45356.25,A\n45356.75,B\n", "A"),
        ("time,code\n2024-03-05T13:00+02:00,A\n2024-03-05T11:00-02:00,B\n", "A"),
    ],
)
def test_no_way_of_writing_times_lets_a_later_event_in(cli, events, codes):
    write(events=events, repairs="date,diagnosis\n2024-03-05 12:00,seal\n")
    cli(*JOIN)
    assert [row["codes"] for row in rows()] == [codes]


@pytest.mark.parametrize(
    ("events", "repairs", "options", "message"),
    [
        (EVENTS.replace("Asset", "Loco"), REPAIRS, [], "--map COLUMN=machine"),
        (
            EVENTS,
            "failed,mended,asset,cause\n2024-03-05,2024-03-06,P1,seal",
            [],
            "could each be the time",
        ),
        (EVENTS, REPAIRS.replace("P1", "P9"), [], "Check the machines' names"),
        (EVENTS + "soon,P1,X\n", REPAIRS, [], "events.csv, row 12"),
        (EVENTS, REPAIRS + ",P1,a,b,1\n", [], "repairs.csv, row 4 has no time"),
        (EVENTS, REPAIRS, ["--look-back=24"], "not a length of time"),
        (EVENTS, REPAIRS, ["--map=Absent=date"], "no column 'Absent'"),
    ],
    ids=range(7),
)
def test_doubtful_logs_are_refused(cli, events, repairs, options, message):
    write(events=events, repairs=repairs)
    assert message in cli(*JOIN, *options, fails=True).err
    assert not Path("out").exists()


def test_the_planted_errors_of_a_public_log_are_found(cli, data):
    folder = data / "azure-pdm"
    cli("join-logs", folder / "PdM_errors.csv", folder / "PdM_failures.csv", "--out=out")
    cli("import", "b.db", "out/cases.csv")
    cli("settings", "b.db", "--method=icarus")
    [answer] = cli("diagnose", "b.db", "--codes=error2 error3", "--json").json
    assert answer["diagnoses"][0]["diagnosis"] == "comp2"
    assert cli("clusters", "b.db", "--leave-one-out", "--json").json[0]["nearest_case"] > 0.85


def test_an_alarm_log_alone_is_cut_into_episodes(cli, data):
    log = data / "wind-turbine-alarms" / "event_data.csv"
    [done] = cli("join-logs", log, "--map=time_on=date", "--out=out", "--json").json
    assert done["collapsed"] > 181  # its exact duplicates
    assert done["collapsed"] + sum(len(row["codes"].split()) for row in rows()) == 5604
    cli("add", "b.db", "--codes=9 84", "--diagnosis=calm")
    answers = cli("diagnose", "b.db", "--table=out/cases.csv", "--method=knn", "--json").json
    assert len(answers) == done["cases"]


def test_trends_are_cut_per_machine_and_parameter_and_match_the_raw_log(cli):
    minutes = [m for m in range(120) if m % 7 and not 20 < m < 33]
    log = [
        f"2024-03-05 {m // 60:02}:{m % 60:02}:{m % 50:02},{machine},{heat},{m % 3 or ''}"
        for machine, slope in (("A", 0), ("B", 0.5))
        for m in minutes
        for heat in [20 + slope * m]
    ]
    write(
        log="\n".join(["time,machine,heat,volts", *log]),
        schema="parameter,look_back,interval,lower,upper\nheat,1h,10min,0,100\nvolts,20min,5min,0,5",
        points="time,machine,diagnosis\n2024-03-05 01:30,A,healthy\n2024-03-05 01:30,B,blocked\n"
        "2024-03-09 01:30,B,blocked\n",
        now="\n".join(
            ["time,machine,heat,volts", *(r for r in log if ",B," in r and r < "2024-03-05 01:30")]
        ),
    )
    done = cli("cut-trends", "log.csv", "points.csv", "--schema=schema.csv", "--out=out")
    assert "row 4 was left out" in done.err
    with (Path("out") / rows()[1]["series"]).open() as file:
        cut = list(csv.DictReader(file))
    assert max(float(row["heat"] or 0) for row in cut) == 20 + 0.5 * 89
    assert all(float(row["time [s]"]) > (-1200 if row["volts"] else -3600) for row in cut)
    cli("import", "b.db", "out/cases.csv")
    cli("settings", "b.db", "--schema=schema.csv", "--method=telemetry")
    [answer] = cli("diagnose", "b.db", "--series=now.csv", "--json").json
    assert (answer["verdict"], answer["cases"][0]["diagnosis"]) == ("known anomaly", "blocked")
    assert answer["cases"][0]["similarity"] > 0.98
