"""Which cases a machine is watched by, and what is learned from them."""

import numpy as np
import pytest

import cbr
from casebase.model import Case, Evidence
from cbr.monitor.detect.departure import DISMISSED
from cbr.monitor.detect.features import FeatureNovelty
from cbr.monitor.detect.rows import RowNovelty
from cbr.monitor.detect.screen import FaultScreen
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.views import series

HIGH_LOAD = (15, 0, 0)


def as_series(pump, rows, machine):
    return [Case(Evidence(series=pump.file(rows), machine=machine), "normal")]


def as_measurements(pump, rows, machine):
    named = (dict(zip(pump.header.split(","), row, strict=True)) for row in rows.tolist())
    return [Case(Evidence(measurements=each, machine=machine), "normal") for each in named]


@pytest.mark.parametrize("kind", [as_series, as_measurements])
@pytest.mark.parametrize(("own_rows", "alerts"), [(30, 0), (500, 1)])
def test_a_machines_cases_replace_its_siblings_only_when_ample(
    build, replay, pump, tmp_path, kind, own_rows, alerts
):
    cases = kind(pump, pump.rows(400, HIGH_LOAD), "B") + kind(pump, pump.rows(400), "C")
    base = build(tmp_path / "pumps.db", cases + kind(pump, pump.rows(own_rows), "A"))
    lines = replay(base, pump.csv(pump.rows(200, HIGH_LOAD)), "--machine", "A").json
    assert len(lines) == alerts


def test_the_same_cases_are_learned_from_once(plant, pump, monkeypatch):
    learned = []
    monkeypatch.setattr(series, "RowNovelty", lambda *given: learned.append(RowNovelty(*given)))
    with cbr.open(plant) as base:
        a, b = (Watching({"machine": name}) for name in "AB")
        titles = pump.header.split(",")
        views = [
            series.SeriesView(Examples.of(base, each), each, titles, print, print)
            for each in (a, b)
        ]
        base.add(codes="E1", diagnosis="trip")
        views[0].learn(Examples.of(base, a))
        assert len(learned) == 1
        base.add(series=pump.file(pump.rows(32)), diagnosis="normal")
        views[0].learn(Examples.of(base, a))
        assert len(learned) == 2


def test_only_rows_near_a_fault_are_suspect():
    random = np.random.default_rng(0)
    shift = 4 * np.eye(10)[0]
    healthy, faults = random.normal(size=(2, 500, 10))
    screen = FaultScreen(healthy[:400], faults[:40] + shift)
    assert sum(screen.suspects(row[None]) for row in healthy[400:]) <= 10
    assert sum(screen.suspects(row[None] + shift) for row in faults[400:]) >= 90


def test_a_jump_in_a_smooth_sensor_alerts(build, replay, pump, tmp_path):
    def swinging(count):
        return (50 + 20 * np.sin(np.arange(count) / 200))[:, None]

    stretch = Evidence(series=pump.file(np.c_[swinging(3000), pump.rows(3000)[:, 1:]]))
    base = build(tmp_path / "tank.db", [Case(stretch, "normal")])
    rows = np.c_[swinging(1500), pump.rows(1500)[:, 1:]]
    rows[1200:, 0] += 0.6
    opened, _ = replay(base, pump.csv(rows)).json
    assert 1200 < opened["row"] <= 1208 and opened["sensors"] == ["flow"]


def test_a_replay_without_an_alert_tells_of_the_fault_that_the_cases_suggest(
    build, replay, pump, tmp_path
):
    names = {"normal": (0, 0, 0), "wear": (0, 0, 1.2)}
    rows = [(name, row) for name, shift in names.items() for row in pump.rows(150, shift)]
    cases = [Case(as_measurements(pump, row[None], None)[0].evidence, name) for name, row in rows]
    base = build(tmp_path / "wear.db", cases, "learned")
    run = replay(base, "flow,pressure,heat\n50,30,71.2\n50.1,30,71.3\n")
    assert run.json == [] and "the cases suggest wear" in run.err


def test_a_dismissed_row_of_measurements_loosens_no_other_limit(cli, build, replay, pump, tmp_path):
    base = build(tmp_path / "rows.db", as_measurements(pump, pump.rows(300), None))
    replay(base, pump.csv(pump.event((8, 0, 0))))
    cli("alerts", "dismiss", base, 1)
    assert not replay(base, pump.csv(pump.rows(100, (8, 0, 0)))).json
    assert replay(base, pump.csv(pump.rows(100, (0, 4, 0)))).json


def test_a_dismissed_cycle_covers_no_other_sensor():
    random = np.random.default_rng(0)

    def cycle(**shifts):
        return {f"{s}: {n}": by + random.normal() for s, by in shifts.items() for n in range(20)}

    healthy = [cycle(heat=0, pressure=0) for _ in range(40)]
    dismissed = {DISMISSED: [cycle(heat=15, pressure=-90)]}
    novelty = FeatureNovelty(["heat", "pressure"], healthy, dismissed, len(healthy))
    assert novelty.departure(cycle(heat=15, pressure=-100)).score < 1
    assert novelty.departure(cycle(heat=0, pressure=-90)).score > 1
