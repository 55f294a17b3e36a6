import shlex
from pathlib import Path

import pytest
import uvicorn


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_demo_and_the_commands_that_it_prints(cli, monkeypatch):
    first = cli("demo", "my demo").out
    assert "Everything in this demo is simulated" in first
    assert "Likely fault: outer race" in first
    before = contents("my demo")
    [again] = cli("demo", "my demo", "--json").json
    assert (again["query_id"], again["diagnoses"][0]["diagnosis"]) == ("q1", "outer race")
    assert contents("my demo") == before

    *commands, serve = [
        shlex.split(line) for line in first.splitlines() if line.startswith("  cbr ")
    ]
    expected = [
        *("outer race", "outer race", "lost supply phase", "leaking shaft seal"),
        *("cylinder leak", "water in oil", "trip", "Date", "80% range"),
    ]
    for command, word in zip(commands, expected, strict=True):
        lines = cli(*command[1:]).out.splitlines()
        assert word in " ".join(lines[:2]), command
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)  # it would never return
    assert "Serving my demo" in cli(*serve[1:], "--port", "0").err
    assert {"match.png", "trend.png", "month.html"} <= {path.name for path in contents("my demo")}

    Path("my demo/machines.csv").write_text("my own list")
    cli("demo", "my demo")
    assert Path("my demo/machines.csv").read_text() == "my own list"


@pytest.mark.parametrize("name", ["plant.db", "machines.csv", "a base"])
def test_a_users_own_files_are_left_alone(cli, name):
    Path("mine").mkdir()
    if name == "a base":
        cli("add", "mine/plant.db", "--codes", "E1", "--diagnosis", "jam")
    else:
        Path("mine", name).write_text("my own")
    before = contents("mine")
    assert "left as it is" in cli("demo", "mine", fails=True).err
    assert contents("mine") == before
