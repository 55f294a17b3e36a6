"""A simulated press with as few cases as the demo's, whose cycles differ in length."""

import subprocess
import sys

import numpy as np
import pytest

from casebase.model import Case, Evidence
from casebase.read import read_series
from cbr.monitor.cycles import Shape
from cbr.monitor.rest import Rest
from cbr.monitor.rows import Rows
from cbr.monitor.templates import Templates
from cbr.monitor.unequal_cycles import UnequalCycles
from cbr.monitor.windows import Buffer
from cbr.simulate.press import HEADER, press_cycle

FAULTS = ("sticking valve", "cylinder leak", "flat accumulator")
SENSORS = HEADER.partition(",")[2]
REST, NOISE = (0, 5, 6), (0.3, 1.2, 0.25)


def cycles(names, seed=1):
    random = np.random.default_rng(seed)
    return [read_series(press_cycle("cycle", name, random)).values for name in names]


def cases(names):
    random = np.random.default_rng(0)
    return [
        Case(Evidence(series=press_cycle("cycle", name, random), machine=f"H-{at % 3}"), name)
        for at, name in enumerate(names)
    ]


@pytest.fixture(scope="module")
def history(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("press") / "press.db"
    return build(path, cases(("healthy", *FAULTS) * 5), "learned").read_bytes()


@pytest.fixture
def press(history, tmp_path):
    (path := tmp_path / "press.db").write_bytes(history)
    return path


def cut(rows, known=FAULTS, chunk=10**6):
    groups = [cycles([name] * 5, 9) for name in ("healthy", *known)]
    templates = Templates(Shape.of(groups[0], 90), groups)
    cutter, buffer = UnequalCycles(templates, Rest.of(groups[0]), print), Buffer()
    parts = [Rows.of(rows[at : at + chunk], at) for at in range(0, len(rows), chunk)]
    found = [window for part in parts for window in cutter.cut(buffer, part)]
    found += cutter.cut(buffer, parts[0][:0], ended=True)
    return [(window.row - window.length, window.row) for window in found if not window.idle]


def joined(each, pause, level=REST):
    rest = np.random.default_rng(2).normal(level, NOISE, (pause, 3))
    ends = np.cumsum([len(cycle) + pause for cycle in each]) - pause
    spans = np.c_[ends - list(map(len, each)), ends]
    return np.vstack([part for cycle in each for part in (cycle, rest)]), spans


@pytest.mark.parametrize("known", [FAULTS, ()])
@pytest.mark.parametrize(("pause", "level"), [(0, REST), (40, REST), (400, REST), (60, (0, 0, 0))])
def test_each_cycle_is_cut_at_its_ends(known, pause, level):
    rows, spans = joined(cycles(("healthy", *FAULTS) * 2), pause, level)
    np.testing.assert_allclose(cut(rows, known), spans, atol=6 if known else 9)


def test_cuts_depend_neither_on_levels_nor_on_how_rows_arrive():
    rows, spans = joined(cycles(("healthy", *FAULTS)), 30)
    assert cut(rows, chunk=1) == cut(rows)
    np.testing.assert_allclose(cut(rows + np.array([150, 80, 9])), spans, atol=6)


@pytest.mark.parametrize("lost", [7, 15, 30, 50, 70])
def test_cycles_that_the_streams_ends_cut_off_are_left_out(lost):
    rows, spans = joined(cycles(["healthy"] * 4), 0)
    np.testing.assert_allclose(cut(rows[lost:-lost]), spans[1:3] - lost, atol=3)


def test_movement_like_no_cycle_is_judged_too():
    first, second, third = cycles(["healthy"] * 3)
    shaking = REST + np.abs(np.sin(np.arange(len(second)) / 2))[:, None] * [150, 0, 20]
    rows, spans = joined([first, shaking, third], 30)
    np.testing.assert_allclose(cut(rows), spans, atol=6)


@pytest.mark.parametrize("options", [(), ("--machine", "H-0")])
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_and_healthy_cycles_are_quiet(replay, press, pump, fault, options):
    rows, spans = joined(cycles(["healthy"] * 4 + [fault] * 3), 0)
    run = replay(press, pump.csv(rows, SENSORS), *options)
    assert "Preparing to find them" in run.err and "whole cycles" in run.err
    assert {(line["episode"], line["diagnosis"]) for line in run.json} == {(1, fault)}
    assert abs(run.json[0]["row"] - spans[4, 1]) <= 3


def test_one_cycle_alone_is_named(replay, press):
    file = press_cycle("cycle", "cylinder leak", np.random.default_rng(3))
    assert [line["diagnosis"] for line in replay(press, file.read()).json] == ["cylinder leak"]


def test_a_confirmed_fault_is_recognised_next_time(cli, build, replay, pump, tmp_path):
    base = build(tmp_path / "new.db", cases(["healthy"] * 6), "learned")
    first, again = (
        pump.csv(np.vstack(cycles(["healthy", "cylinder leak"], seed)), SENSORS) for seed in (4, 5)
    )
    assert replay(base, first).json[-1]["kind"] == "novel anomaly"
    cli("alerts", "confirm", base, 1, "--diagnosis", "leak")
    assert replay(base, again).json[-1]["diagnosis"] == "leak"


def test_two_healthy_cycles_do_beside_those_of_faults(build, replay, pump, tmp_path):
    base = build(tmp_path / "few.db", cases(["healthy"] * 2 + ["cylinder leak"] * 5))
    rows, spans = joined(cycles(["healthy"] * 4 + ["sticking valve"]), 0)
    run = replay(base, pump.csv(rows, SENSORS))
    assert "whole cycles" in run.err and abs(run.json[0]["row"] - spans[4, 1]) <= 3


def test_too_few_cycles_to_find_any_are_reported(build, replay, pump, tmp_path):
    base = build(tmp_path / "few.db", cases(["healthy"] * 3))
    run = replay(base, pump.csv(np.vstack(cycles(["healthy"] * 2)), SENSORS))
    assert "look like machine cycles" in run.err


def test_sensors_that_fall_silent_are_no_standstill(replay, press, pump):
    rows = np.vstack([*cycles(["healthy"] * 2), np.full((300, 3), np.nan)])
    assert "silent sensor" in [line["kind"] for line in replay(press, pump.csv(rows, SENSORS)).json]


@pytest.mark.full
def test_other_streams_do_not_load_tslearn(day_one, pump):
    program = """if True:
        import sys
        sys.modules["tslearn"] = None
        from cbr.cli.app import main
        main(sys.argv[1:])
    """
    command = [sys.executable, "-c", program, "monitor", day_one, "-"]
    run = subprocess.run(
        command, input=pump.csv(pump.event("leak")), capture_output=True, text=True
    )
    assert run.returncode == 0 and "Novel anomaly" in run.stdout
