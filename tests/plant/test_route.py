from pathlib import Path

import numpy as np
import pytest

from casebase.errors import InputError
from cbr.plant.register import Machine, Register
from cbr.plant.route_folder import fields_in_path

REGISTER = Register(
    {
        "P-10": Machine("P-10"),
        "P-101": Machine("P-101", points={"drive end": {}, "non drive end": {}}),
    }
)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("p101_non-drive-end.wav", {"machine": "P-101", "point": "non drive end"}),
        ("P-101/Drive End 20250407.wav", {"machine": "P-101", "point": "drive end"}),
        ("P-10_2025-04-07.wav", {"machine": "P-10"}),
        ("P-1011 20259999.wav", {}),
    ],
)
def test_a_path_names_its_machine_point_and_day(path, expected):
    folder = Path("route 2025-01-01")
    day = "2025-04-07" if "07" in path else "2025-01-01"
    assert fields_in_path(folder / path, folder, REGISTER) == expected | {"date": day}


def test_a_path_with_two_machines_is_refused():
    with pytest.raises(InputError, match="P-101 and P-10"):
        fields_in_path(Path("r/P-10/P-101.wav"), Path("r"), REGISTER)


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


def test_a_dead_sensor_does_not_hold_up_a_table(cli, history, record):
    record("dead.wav", samples=np.zeros(5000))
    record("good.wav", "outer race", 22)
    Path("r.csv").write_text("recording,machine\ndead.wav,F-201\ngood.wav,P-10\n")
    run = cli("route", history, "r.csv", "--no-keep", "--json", fails=True)
    assert [(each["machine"], each["query_id"]) for each in run.json] == [("P-10", None)]
    assert "r.csv, row 2: dead.wav is silent" in run.err


def test_bad_routes(cli, plant):
    Path("empty").mkdir()
    assert "holds no recordings" in cli("route", plant, "empty", fails=True).err
    assert "does not exist" in cli("route", plant, "missing", fails=True).err
    before = Path("machines.csv").read_text()
    cli("route", plant, "machines.csv", "--report", "machines.csv", fails=True)
    assert Path("machines.csv").read_text() == before
