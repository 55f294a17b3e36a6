import math
from pathlib import Path
from unittest.mock import ANY

import pytest

from casebase.model import Attachment, Evidence, RecordingFile
from cbr.engine.base import Base

RECORDING = RecordingFile(Attachment.from_bytes("a.wav", b""))


def completed(plant, **fields):
    with Base.open(plant) as base:
        return base.register().complete(Evidence(**{"recording": RECORDING, **fields}))


@pytest.fixture
def register(cli, plant):
    def run(text, *options, fails=False):
        Path("list.csv").write_text(text, "utf-8")
        return cli("machines", "import", plant, "list.csv", *options, fails=fails)

    return run


def shown(cli, name):
    return cli("machines", "show", "plant.db", name, "--json").json[0]


def test_a_point_is_filled_in_whatever_the_letter_case(plant):
    found = completed(plant, machine="p-101", point="nde")
    assert (found.machine, found.point, found.machine_type) == ("P-101", "NDE", "pump")
    assert (found.rpm, found.orders["order_vane_pass"]) == (1480, 6)
    assert found.orders["bpfo"] == pytest.approx(4 * (1 - 9 / 40))


def test_what_the_user_gives_wins(plant):
    found = completed(plant, machine="P-10", rpm=900, orders={"bpfo": 3.0}, machine_type="mixer")
    assert (found.rpm, found.orders["bpfo"], found.orders["bpfi"]) == (900, 3.0, 5.4)
    assert (found.machine_type, found.point) == ("mixer", "DE")


def test_no_bearing_is_guessed_between_points_that_differ(plant):
    assert completed(plant, machine="P-101").orders == {"order_vane_pass": 6}


def test_no_speed_is_made_up_for_evidence_without_a_recording(plant):
    found = completed(plant, machine="P-101", recording=None, codes=("E1",))
    assert (found.rpm, found.orders, found.machine_type) == (None, {}, "pump")


def test_a_tone_keeps_its_frequency_on_another_shaft(plant, register):
    register("machine,point,rpm,gear teeth,poles\nG-1,,1500,20,4\nG-1,out,500,,\nG-1,in,,,\n")
    fast, slow = (completed(plant, machine="G-1", point=point) for point in ("in", "out"))
    assert [each.rpm * each.orders["order_gear_mesh"] for each in (fast, slow)] == [30000] * 2
    assert (fast.poles, slow.poles) == (4, None)


def test_a_list_as_people_keep_it(cli, register):
    run = register(
        "Asset;Type;Speed (rpm);Blades;Pulley diameter (mm);Belt length (mm);Alert (in/s RMS);Row\n"
        "Lüfter 7;fan;1130,5;8;200;2000;0,2;Hall B\n",
        "--map",
        "Asset=machine",
    )
    assert "'Row' is kept as a note" in run.err
    fan = shown(cli, "LÜFTER 7")
    assert (fan["rpm"], fan["alarm"], fan["order_vane_pass"]) == (1130.5, 5.08, 8)
    assert fan["order_belt"] == pytest.approx(math.pi / 10, abs=1e-4)
    assert "Hall B" in cli("machines", "show", "plant.db", "lüfter 7").out


def test_importing_again_changes_only_what_the_table_has(cli, plant, register):
    before = shown(cli, "P-101")
    again = cli("machines", "import", plant, "machines.csv", "--json").json[0]
    assert (again["added"], again["updated"], again["unchanged"]) == (0, 0, 3)
    register("machine,alarm\np-101,3\n")
    after = shown(cli, "P-101")
    assert after["points"]["DE"] == before["points"]["DE"] | {"alarm": 3, "limits": ANY}
    with Base.open(plant) as base:
        base.undo()
    assert shown(cli, "P-101") == before


def test_new_geometry_replaces_stated_orders(cli, register):
    register("machine,bpfo\nM-1,3.1\n")
    register("machine,balls,ball_diameter,pitch_diameter\nM-1,10,10,50\n")
    assert shown(cli, "M-1")["bpfo"] == 4


def test_stored_cases_follow_the_register(cli, plant, record, register):
    cli("add", plant, "--recording", record("a.wav"), "--machine", "new 1", "--diagnosis", "normal")
    line = "level at vane pass frequency [dB]"
    with Base.open(plant) as base:
        assert line not in base.library().query(0).features["recording"].values
        register("machine,machine_type,rpm,vanes\nNEW 1,pump,1480,6\n")
        assert line in base.library().query(0).features["recording"].values
        assert base.library()["machine_type"][0] == "pump"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("asset,rpm\nA,1\n", "--map COLUMN=machine"),
        ("machine,rpm\nA,1480\n,990\n", "row 3 has no machine"),
        ("machine,rpm\nA,1480\nB,fast\n", "row 3, column 'rpm'"),
        ("machine,rpm\nA,1480\nB,-5\n", "row 3: rpm is -5"),
        ("machine,rpm\nA,1480\na,990\n", "row 3: 'a' is on row 2 too"),
        ("machine,point,type\nA,x,pump\nA,y,fan\n", "row 3: 'A' is a pump"),
        ("machine,balls\nA,9\n", "Add ball_diameter and pitch_diameter"),
        ("machine,vanes\nA,6.5\n", "whole number"),
        ("machine,poles\nA,3\n", "poles is 3"),
        ("machine,ftf\nA,9.8\n", "not in Hz"),
        ("machine,bpfo (Hz)\nA,88\n", "multiples of shaft speed"),
        ("machine,speed (Hz)\nA,25\n", "turns a minute"),
        ("machine,alarm (g)\nA,2\n", "velocity RMS"),
        ("machine,alarm\nP-101,9\n", "alarm (9) is above trip (7.1)"),
        ("machine,alert,alarm\nA,2,4\n", "both stand for alarm"),
        ("machine,pulley_diameter (in),belt_length (mm)\nA,8,2000\n", "same unit"),
    ],
)
def test_a_bad_list_changes_nothing(cli, plant, register, table, message):
    before = cli("machines", "list", plant, "--json").json
    error = register(table, fails=True).err
    assert message in error
    assert "list.csv" in error
    assert cli("machines", "list", plant, "--json").json == before


def test_removing_and_mistyping(cli, plant):
    assert "Did you mean 'F-201'" in cli("machines", "remove", plant, "F201", fails=True).err
    cli("machines", "remove", plant, "f-201")
    listing = cli("machines", "list", plant).out
    assert "P-101" in listing
    assert "F-201" not in listing


def test_the_register_makes_no_base(cli, plant):
    cli("machines", "import", "other.db", "machines.csv", fails=True)
    assert not Path("other.db").exists()
