from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def base(cli):
    Path("cycle.csv").write_text("heat\n1\n3\n2\n")
    cli("add", "b.db", "--series=cycle.csv", "--set=load=3", "--diagnosis=wear")


def test_options_are_kept_and_taken_back(cli):
    given = "dtw.radius=10", "dtw.scale=no", "motor-art.importance.load=2"
    assert cli("settings", "b.db", *(f"--option={each}" for each in given), "--json").json == [
        {
            "options of dtw": {"radius": 10, "scale": False},
            "options of motor-art": {"importance": {"load": 2}},
        }
    ]
    taken = "--reset=dtw.radius", "--reset=motor-art.importance"
    assert cli("settings", "b.db", *taken, "--json").json == [{"options of dtw": {"scale": False}}]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("radius=3", "METHOD.OPTION"),
        ("dwt.radius=3", "no method called dwt"),
        ("dtw.band=3", "It has k, radius"),
        ("knn.k=3", "It has none"),
        ("dtw.radius=wide", "whole number"),
        ("dtw.radius=-1", "0 or more"),
        ("dtw.radius.x=1", "Write dtw.radius=VALUE"),
        ("dtw.scale=perhaps", "yes or no"),
        ("icarus.threshold=nan", "from 0 to 1"),
        ("telemetry.known_from=1.5", "from 0 to 1"),
        ("robot-sound.wavelet=db99", "no wavelet"),
        ("motor-som.importance=2", "importance.NAME=VALUE"),
        ("motor-som.importance.lod=2", "No feature is called lod"),
    ],
)
def test_a_bad_option_changes_nothing(cli, option, message):
    assert (
        message in cli("settings", "b.db", "--option=dtw.k=1", "--option", option, fails=True).err
    )
    assert cli("settings", "b.db", "--json").json == [{}]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("heat,1h,25min,0,1", "row 2: look_back must be a whole number of intervals"),
        ("heat,1h,0,0,1", "row 2: look_back must hold"),
        ("heat,long,1h,0,1", "row 2: look_back: 'long' is not a length of time"),
        ("heat,1h,1h,5,5", "row 2: lower and upper"),
        ("haet,1h,1h,0,1", "No stored series has 'haet'"),
    ],
)
def test_a_bad_schema_is_refused(cli, row, message):
    Path("schema.csv").write_text(f"parameter,look_back,interval,lower,upper\n{row}\n")
    assert message in cli("settings", "b.db", "--schema=schema.csv", fails=True).err
