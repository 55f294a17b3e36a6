from pathlib import Path

import pytest

from casebase.errors import InputError
from cbr.engine.base import Base
from cbr.engine.machine_editing import save_machine
from cbr.engine.machines import known_machine
from cbr.plant.facts import NUMBERS


@pytest.fixture
def imported(cli, plant):
    def run(what, text, *options, fails=False):
        Path("list.csv").write_text(text, "utf-8")
        return cli(what, "import", plant, "list.csv", *options, fails=fails)

    return run


def shown(cli, part):
    return cli("bearings", "show", "plant.db", part, "--json").json[0]


def test_own_catalogue_then_published_then_estimate(cli, imported):
    assert [shown(cli, part)["origin"] for part in ("6205", "6310", "XK-77")] == [
        "published",
        "estimate",
        "unknown",
    ]
    assert "formula" in cli("bearings", "show", "plant.db", "SKF", "6310").out
    imported(
        "bearings",
        "Bearing;Brand;Balls;Ball diameter (mm);Pitch diameter (mm);BPFO;BPFI\n"
        "6205.0;;10;8;40;;\n6310;SKF;8;;;3,05;4,95\n6310;Acme Ltd;;;;3,5;5,5\nXK-77;Zeta;;;;6;8\n",
    )
    names = ("NSK 6205 ZZ", "SKF 6310/C3", "xk 77", "Zeta XK-77", "Acme 6310")
    assert [shown(cli, part)["bpfo"] for part in names] == [4, 3.05, 6, 6, 3.5]
    assert shown(cli, "NSK 6205")["caution"] is None
    assert "another maker's" in shown(cli, "FAG 6310")["caution"]
    assert len(cli("bearings", "list", "plant.db", "--json").json) == 4
    cli("bearings", "remove", "plant.db", "6205")
    assert shown(cli, "6205")["origin"] == "published"


def test_the_makers_published_row_wins_over_another_makers_in_the_catalogue(cli, imported):
    imported("bearings", "part,maker,bpfo,bpfi\n6205,NTN,4,6\n")
    assert [shown(cli, f"{maker} 6205")["bpfo"] for maker in ("SKF", "NTN", "FAG")] == [
        3.5848,
        4,
        4,
    ]


def test_twice_the_spin_is_halved(cli, imported):
    run = imported("bearings", "part,bpfo,bpfi,bsf\nA1,3.585,5.415,4.714\nB1,3.585,5.415,2.357\n")
    assert "halved: 'A1'." in run.err
    assert shown(cli, "A1")["bsf"] == shown(cli, "B1")["bsf"] == 2.357


def test_stored_cases_follow_the_catalogue_and_its_undoing(cli, plant, record, imported):
    assert (
        "'XK-77' is in no catalogue"
        in imported("machines", "machine,rpm,bearing\nN,1480,XK-77\n").err
    )
    file = record("a.wav", "outer race")
    cli("add", plant, "--recording", file, "--machine", "N", "--diagnosis", "spall")
    with Base.open(plant) as base:

        def features():
            return dict(base.library().query(0).features["recording"].values)

        before = features()
        imported("bearings", "part,bpfo,bpfi\nXK-77,2.3,3.6\n")
        assert features() != before
        base.undo()
        assert features() == before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("item,bpfo,bpfi\nA,3,5\n", "--map COLUMN=part"),
        ("part,bpfo,bpfi\nA,3,5\n,3,5\n", "row 3: It has no part number"),
        ("part,bpfo\nA,3\n", "row 2: 'A' needs bpfo and a higher bpfi"),
        ("part,bpfo,bpfi\nA,88,133\n", "not in Hz"),
        ("part,bpfo (Hz),bpfi (Hz)\nA,3,5\n", "multiples of shaft speed"),
        ("part,bpfo,bpfi\nA,3,5\na,4,6\n", "row 3: 'a' is on row 2 too"),
        ("part,balls,ball_diameter (in),pitch_diameter (mm)\nA,9,0.3,39\n", "same unit"),
    ],
)
def test_a_bad_catalogue_changes_nothing(cli, imported, table, message):
    assert message in imported("bearings", table, fails=True).err
    assert cli("bearings", "list", "plant.db", "--json").json == []


def test_the_register_takes_bearings_power_foundation_and_side(cli, imported):
    run = imported(
        "machines",
        "machine,point,Power (hp),Foundation,Side,Bearing\n"
        "N,,500,On springs,,\nN,A,,,Motor,6205.0\nN,B,55 kW,,pump,6310\n",
    )
    assert "'6310' will be estimated" in run.err
    a, b = cli("machines", "show", "plant.db", "N", "--json").json[0]["points"].values()
    assert (a["power"], a["side"], a["bearing"], a["bpfo"]) == (372.85, "driver", "6205", 3.5848)
    assert (a["limits"]["alarm"], b["limits"]["alarm"], b["side"]) == (7.1, 4.5, "driven")
    text = cli("machines", "show", "plant.db", "N").out
    assert "Orders of 6310: estimated" in text
    assert "55 kW machine on a flexible foundation" in text


def test_a_column_that_only_bears_the_name_stays_a_note(imported):
    run = imported("machines", "machine,side,power\nN,north,diesel\n")
    assert run.err.count("kept as a note") == 2
    error = imported("machines", "machine,foundation\nN,rigid\nO,wobbly\n", fails=True).err
    assert "row 3, column 'foundation': 'wobbly' is no foundation" in error


def test_another_bearing_replaces_the_stated_orders(cli, imported):
    imported("machines", "machine,bearing,bpfo,bpfi\nN,6205,3.6,5.4\n")
    imported("machines", "machine,bearing\nN,6205-2RS\n")
    assert cli("machines", "show", "plant.db", "N", "--json").json[0]["bpfo"] == 3.6
    imported("machines", "machine,bearing\nN,6204\n")
    assert cli("machines", "show", "plant.db", "N", "--json").json[0]["bpfo"] == 3.0813


def test_a_form_keeps_the_facts_that_it_does_not_show(plant, imported):
    imported("machines", "machine,kW,foundation,bearing\nN,55,flexible,6205\n")
    with Base.open(plant) as base:
        before = known_machine(base, "N")
        form = dict.fromkeys(NUMBERS, "") | {"machine": "N", "power": "55", "rpm": "990"}
        with pytest.raises(InputError, match="rigid or flexible"):
            save_machine(base, form | {"foundation": "wobbly"}, before.revision)
        save_machine(base, form, before.revision)
        assert known_machine(base, "N").machine.facts == before.machine.facts | {"rpm": 990}
