"""A simulated press with an oil thermometer, at rest and stalled, however its cycles are cut."""

import numpy as np
import pytest

import cbr
from casebase.model import Attachment, Case, Evidence
from casebase.read import read_series
from cbr.engine.watched import overview_of
from cbr.monitor.cycles import stretched
from cbr.simulate.press import HEADER, press_cycle

SENSORS = HEADER.partition(",")[2] + ",oil"
REST, OFF, JAM, NOISE = (0, 5, 6, 55), (0, 0, 0, 55), (200, 400, 90, 55), (0.3, 1.2, 0.25, 0.1)
LENGTH = 90


class Press:
    def __init__(self, cutting, path):
        self.cutting, self.path, self.random = cutting, path, np.random.default_rng(1)
        self.options = ("--cycle", cutting) if cutting in ("counter", "flag") else ()

    def cycles(self, count, name="healthy"):
        found = [read_series(press_cycle("cycle", name, self.random)).values for _ in range(count)]
        found = [stretched(each, LENGTH) if self.cutting == "equal" else each for each in found]
        oil = [self.random.normal(55, 0.1, len(each)) for each in found]
        return [(np.c_[each, its], True) for each, its in zip(found, oil, strict=True)]

    def stands(self, level, count=500):
        return [(self.random.normal(level, NOISE, (count, 4)), False)]

    def csv(self, parts):
        """Each part is rows, and whether they are a stroke. A flag drops for a row after one."""
        lines, counter = [f"{SENSORS},counter,flag"], 0
        for rows, is_stroke in parts:
            counter += is_stroke
            for at, row in enumerate(rows.round(2), 1):
                flag = int(is_stroke and at < len(rows))
                lines.append(",".join(map(str, [*row, counter, flag])))
        return "\n".join([*lines, ""])


@pytest.fixture(scope="module", params=["unequal", "equal", "counter", "flag"])
def history(request, build, tmp_path_factory):
    press, cases = Press(request.param, None), []
    for name in ("healthy", "cylinder leak") * 10:
        [(rows, _)] = press.cycles(1, name)
        rows[:, 3] += press.random.normal()
        text = "\n".join([SENSORS, *(",".join(map(str, row)) for row in rows.round(2))])
        cases.append(Case(Evidence(series=Attachment.from_bytes("c.csv", text.encode())), name))
    path = build(tmp_path_factory.mktemp("press") / "press.db", cases, "learned")
    return request.param, path.read_bytes()


@pytest.fixture
def press(history, tmp_path):
    (path := tmp_path / "press.db").write_bytes(history[1])
    return Press(history[0], path)


@pytest.fixture
def watch(press, replay):
    return lambda parts: replay(press.path, press.csv(parts), *press.options).json


def size(parts):
    return sum(len(rows) for rows, _ in parts)


@pytest.mark.parametrize("level", [REST, OFF])
def test_rest_of_any_length_is_quiet(press, watch, level):
    pauses = (10, 35, 50, 70, 100, 140, 500)
    assert watch([p for n in pauses for p in press.cycles(2) + press.stands(level, n)]) == []


def test_a_night_switched_off_is_quiet_and_its_readings_are_kept(press, watch):
    night = np.tile(np.array(OFF, float), (3000, 1))
    night[:, 3] = 20 + 35 * np.exp(-np.arange(len(night)) / 600)
    parts = [*press.cycles(3), (night, False)]
    assert watch(parts) == []
    with cbr.open(press.path) as base:
        assert base.store.value("SELECT max(row) FROM judged_windows") > size(parts) - 2 * LENGTH


@pytest.mark.parametrize("where", ["jam", "brief jam", 18, 45, 75])
def test_a_stall_alerts_until_cycles_resume(press, watch, where):
    before = press.cycles(3)
    if isinstance(where, str):
        stall = press.stands(JAM, 500 if where == "jam" else LENGTH + 20)
    else:
        [(stroke, _)] = press.cycles(1)
        [(held, _)] = press.stands(stroke[where])
        stall = [(np.vstack([stroke[:where], held, stroke[where:]]), True)]
    lines = watch(before + stall + press.cycles(4))
    assert {(line["episode"], line["kind"]) for line in lines} == {(1, "novel anomaly")}
    assert 0 < lines[0]["row"] - size(before) <= 2 * LENGTH
    assert lines[-1]["event"] == "closed" and lines[-1]["row"] > size(before + stall)


@pytest.mark.parametrize(("sensor", "rise"), [(0, 200), (1, 150), (3, 40)])
def test_a_sensor_that_creeps_up_at_rest_alerts(press, watch, sensor, rise):
    [(rows, _)] = press.stands(REST, 600)
    rows[:, sensor] += np.linspace(0, rise, len(rows))
    lines = watch([*press.cycles(3), (rows, False)])
    assert SENSORS.split(",")[sensor] in lines[-1]["sensors"] and lines[-1]["event"] != "closed"


def test_rest_closes_no_alert(press, watch):
    lines = watch(press.cycles(2) + press.stands(JAM) + press.stands(OFF))
    assert lines and "closed" not in [line["event"] for line in lines]


def test_a_dismissed_standby_is_quiet_and_a_jam_is_not(cli, press, watch):
    standby = (0, 60, 12, 55)
    # A counter's first window is the last stroke together with the standby.
    for number in (1, 2) if press.cutting == "counter" else (1,):
        assert watch(press.cycles(2) + press.stands(standby) + press.cycles(3))
        cli("alerts", "dismiss", press.path, number)
    assert watch(press.cycles(2) + press.stands(standby) + press.cycles(3)) == []
    assert watch(press.cycles(2) + press.stands(JAM))


def test_a_jam_sounds_again_under_an_acknowledged_leak(cli, press, tmp_path):
    parts, log = press.cycles(2) + press.cycles(5, "cylinder leak"), tmp_path / "log.csv"
    for each in (parts, parts + press.stands(JAM)):
        text = press.csv(each)
        with log.open("a") as file:
            file.write(text[file.tell() :])
        cli("monitor", press.path, log, "--once", *press.options)
        with cbr.open(press.path) as base:
            assert overview_of(base).level == "alarm"
        cli("alerts", "acknowledge", press.path, 1)
