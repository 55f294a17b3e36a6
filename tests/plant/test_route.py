from pathlib import Path

import numpy as np

from cbr.engine.base import Base
from cbr.engine.queries import open_queries
from cbr.engine.route import diagnose_route

UNIT = "--set", "unit=m/s2"


def kept(path):
    with Base.open(path) as base:
        return {each.id: len(each.evidence.observations) for each in open_queries(base)}


def test_worst_machines_first_and_each_reading_kept_once(cli, history, record):
    record("round/P-10_2025-01-01.wav", "unbalance", 20)  # mended since
    record("round/P-10_2025-02-01.wav", "healthy", 21)
    record("round/P-101 DE.wav", "outer race", 22)
    record("round/F-201.wav", "unbalance", 23)
    Path("round/photo.jpg").write_text("not a reading")
    command = "route", history, "round", "--set", "unit=m/s2"
    found = cli(*command, "--json").json
    assert [each["machine"] for each in found] == ["F-201", "P-101", "P-10", "P-10"]
    assert (found[0]["priority"], found[3]["priority"]) == ("alarm", "ok")
    assert found[1]["diagnoses"][0]["diagnosis"] == "outer race"
    assert cli(*command, "--json").json == found
    assert "Mend outer race" in cli(*command, "--report", "report.csv").out
    assert Path("report.csv").read_text("utf-8").splitlines()[1].startswith('"alarm","F-201"')
    relabelled = cli(*command, "--healthy", "unbalance", "--json").json
    assert "ok" not in [each["priority"] for each in relabelled if each["date"] == "2025-02-01"]


def test_a_machines_files_of_one_day_are_one_inspection(cli, history, record):
    for seed, name in enumerate(["DE_H", "DE_V", "NDE_H"]):
        record(f"2025-02-01/P-101_{name}.wav", "healthy", seed)
        record(f"2025-02-01/K-7/{name}.wav", "healthy", seed + 3)
    record("2025-02-01/one.wav", "healthy", 7)
    record("2025-02-01/two.wav", "healthy", 8)
    found = cli("route", history, "2025-02-01", *UNIT, "--json").json
    sizes = sorted((each["machine"] or "", len(each["readings"])) for each in found)
    assert sizes == [("", 1), ("", 1), ("K-7", 3), ("P-101", 3)]
    [pump] = [each for each in found if each["machine"] == "P-101"]
    places = {(each["point"], each["direction"]) for each in pump["condition"]["places"]}
    assert places == {("DE", "horizontal"), ("DE", "vertical"), ("NDE", "horizontal")}
    assert sorted(kept(history).values()) == [1, 1, 3, 3]
    assert cli("route", history, "2025-02-01", *UNIT).out.count("\nP-101") <= 1
    assert len(kept(history)) == 4


def test_an_inspection_that_is_completed_keeps_its_number(cli, history, record):
    record("2025-02-01/P-101_DE_H.wav", "healthy", 1)
    cli("route", history, "2025-02-01")
    record("2025-02-01/P-101_DE_V.wav", "healthy", 2)
    cli("route", history, "2025-02-01", *UNIT)
    assert kept(history) == {"q1": 2}
    cli("confirm", history, "q1", "--diagnosis", "healthy")
    record("2025-02-01/P-101_DE_A.wav", "healthy", 3)
    cli("route", history, "2025-02-01", *UNIT)
    assert kept(history) == {"q2": 3}


def test_rows_go_by_inspection_or_by_machine_and_time(history, record):
    rows = [
        "P-101,DE,2025-02-01 08:00,",
        "P-101,NDE,2025-02-01 08:05,",
        "P-101,DE,2025-02-01 15:00,",
        "P-10,DE,2025-02-01,night",
        "P-10,DE,2025-02-02,night",
    ]
    rows = [f"{row},{record(f'{at}.wav', seed=at)}" for at, row in enumerate(rows)]
    Path("r.csv").write_text("\n".join(["machine,point,date,inspection,recording", *rows]))
    with Base.open(history) as base:
        route = diagnose_route(base, "r.csv", keep=False)
    lines = sorted([int(name[-1]) for name in each.readings] for each in route.visits)
    assert lines == [[2, 3], [4], [5, 6]]
    assert len(route.machines) == 2


def test_a_later_visit_to_another_point_hides_no_alarm(history, record):
    record("r/F-201_DE_H_2025-01-01.wav", "unbalance", 23)
    record(
        "r/F-201_NDE_H_2025-02-01.wav", samples=0.01 * np.random.default_rng(0).normal(size=9999)
    )
    with Base.open(history) as base:
        [fan] = diagnose_route(base, "r", {"unit": "m/s2"}).machines
    assert (fan.priority, fan.day) == ("alarm", "2025-01-01")


def test_a_bad_file_spoils_neither_its_inspection_nor_the_route(cli, history, record):
    record("r/P-10_DE_H.wav", "healthy", 21)
    assert cli("route", history, "r", *UNIT, "--no-keep", "--json").json[0]["priority"] == "ok"
    for name in ("P-10_DE_V.wav", "F-201_DE_H.wav", "F-201_DE_V.wav", "P-10 and P-101.wav"):
        Path("r", name).write_text("not a recording")
    run = cli("route", history, "r", *UNIT, "--json", fails=True)
    found = [(each["machine"], each["priority"], len(each["unread"])) for each in run.json]
    assert found == [("F-201", "retake", 2), ("P-10", "partial", 1)]
    assert "4 of 5 readings" in run.err and "P-10_DE_V.wav" in run.err
    assert "nothing could be read" in cli("route", history, "r", *UNIT, fails=True).out
    cli("confirm", history, run.json[1]["query_id"], "--diagnosis", "healthy")


def test_a_dead_sensor_or_a_lost_file_does_not_hold_up_a_table(cli, history, record):
    record("dead.wav", samples=np.zeros(5000))
    record("good.wav", "outer race", 22)
    rows = ["dead.wav,F-201", "good.wav,P-10", "lost.wav,P-10", "lost.wav,P-101"]
    Path("r.csv").write_text(
        "\n".join(["recording,machine,date", *(f"{r},1 May 2025" for r in rows)])
    )
    run = cli("route", history, "r.csv", "--no-keep", "--json", fails=True)
    found = {
        each["machine"]: (each["status"] != "unknown", len(each["unread"])) for each in run.json
    }
    assert found == {"P-10": (True, 1), "F-201": (False, 1), "P-101": (False, 1)}
    assert "r.csv, row 2: dead.wav is silent" in run.err
    assert "r.csv, row 4: lost.wav does not exist" in run.err


def test_overall_levels_as_the_table_or_in_the_folder(cli, history):
    Path("r").mkdir()
    rows = ["P-104,MDE,2025-05-05,11.2,6.1", "P-105,MDE,2025-05-05,1.1,0.3"]
    Path("r/overall.csv").write_text("\n".join(["machine,point,date,velocity (mm/s),gE", *rows]))
    for source in ("r/overall.csv", "r"):
        found = cli("route", history, source, "--json").json
        assert [(each["machine"], each["priority"]) for each in found] == [
            ("P-104", "trip"),
            ("P-105", "partial"),
        ]
    assert len(kept(history)) == 2


def test_a_folder_of_spectra(cli, history, write_spectrum):
    write_spectrum("r/P-101_DE_H.csv", {1: 9.0})
    write_spectrum("r/P-101_DE_V.xlsx", {1: 3.0})
    write_spectrum("r/P-101_DE_H_env.csv", {3.6: 1.0}, "g rms")
    Path("r/~$P-101_DE_V.xlsx").write_text("a lock")
    with Base.open(history) as base:
        route = diagnose_route(base, "r", {"unit": "g", "sample_rate": 12800})
    [visit] = route.visits
    kinds = sorted(each.kind for each in visit.evidence.observations)
    assert kinds == ["envelope_spectrum", "spectrum", "spectrum"]
    assert (visit.priority, route.problems) == ("trip", [])


def test_strays_in_a_folder_are_named(cli, history, record):
    Path(record("r/P-10.wav")).rename("r/\udcff.wav")
    Path("r/list.csv").write_text("machine,recording\nP-10,P-10.wav")
    Path("r/F-201 2025-02-01.csv").write_text("point;velocity (in/s)\nDE;0,1")
    run = cli("route", history, "r", "--json", fails=True)
    assert "?.wav is not text" in run.err and "list.csv lists files" in run.err
    assert [(e["machine"], e["date"], e["priority"]) for e in run.json] == [
        ("F-201", "2025-02-01", "alarm")
    ]


def test_bad_routes(cli, plant):
    Path("empty").mkdir()
    assert "holds no recordings" in cli("route", plant, "empty", fails=True).err
    assert "does not exist" in cli("route", plant, "missing", fails=True).err
    before = Path("machines.csv").read_text()
    cli("route", plant, "machines.csv", "--report", "machines.csv", fails=True)
    assert Path("machines.csv").read_text() == before


def test_one_inspection_value_may_serve_a_whole_route(cli, plant, tmp_path):
    rows = ["april,P-101,DE,1.1", "april,P-101,NDE,9", "april,F-201,DE,1"]
    table = "\n".join(["inspection,machine,point,velocity (mm/s)", *rows])
    (tmp_path / "levels.csv").write_text(table)
    found = cli("route", plant, "levels.csv", "--json").json
    assert [(each["machine"], each["condition"]["velocity_rms"]) for each in found] == [
        ("P-101", 9),
        ("F-201", 1),
    ]


def test_a_machine_is_not_ok_for_skipping_a_point(cli, history, record):
    for day, points in (("2025-01-06", ("DE", "NDE")), ("2025-02-03", ("DE",))):
        for point in points:
            record(f"{day}/P-101_{point}.wav", seed=30)
        [found] = cli("route", history, day, "--set", "unit=m/s2", "--json").json
    assert (found["priority"], found["skipped"]) == ("partial", ["NDE"])


def test_a_forgotten_unit_is_no_comfort(cli, history, record):
    record("2025-01-06/P-101_DE.wav", seed=30)
    [found] = cli("route", history, "2025-01-06", "--json").json
    assert found["priority"] == "partial"
    assert "no unit" in [each["rule"] for each in found["doubts"]]
