"""What people do with alerts, by every door."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

import cbr
from casebase.errors import ConflictError
from casebase.store import alerts
from casebase.store.alerts import AlertDetails
from cbr.engine import confirming, investigations
from cbr.engine.watched import overview_of
from cbr.monitor.alerts import acknowledge, confirm_alert, dismiss_alert, stored_alert

SURGE = (14, 0, 0)


@pytest.fixture
def surge(pump):
    return pump.csv(pump.event(SURGE))


@pytest.fixture
def alerted(replay, day_one, surge):
    """A base whose alert 1, with the evidence q1, has passed unseen."""
    replay(day_one, surge)
    return day_one


def level(path):
    with cbr.open(path) as base:
        return overview_of(base).level


def history(cli, path):
    return [(each["action"], each["summary"]) for each in cli("history", path, "--json").json]


def test_an_alarm_stays_until_it_is_acknowledged(cli, replay, alerted, surge):
    replay(alerted, surge)
    assert level(alerted) == "alarm"
    assert "or --all" in cli("alerts", "acknowledge", alerted, fails=True).err
    assert "no alert 2" in cli("alerts", "acknowledge", alerted, 1, 2, fails=True).err
    assert level(alerted) == "alarm"
    cli("alerts", "acknowledge", alerted, "--all")
    cli("alerts", "acknowledge", alerted, 1)
    assert level(alerted) == "idle"
    assert history(cli, alerted)[:1] == [("acknowledge", "acknowledged alert 1")]
    cli("undo", alerted)
    assert level(alerted) == "alarm"


def test_acknowledging_makes_nothing_learn_again(alerted):
    with cbr.open(alerted) as base:
        before = base.last_change()
        assert acknowledge(base, 1) == [1]
        assert base.last_change() == before


@pytest.mark.parametrize(
    "second",
    [
        "alerts dismiss BASE 1",
        "alerts confirm BASE 1 --diagnosis blockage",
        "confirm BASE q1 --diagnosis normal",
        "confirm BASE q1 --diagnosis surge --severity slight",
    ],
)
def test_a_finding_is_replaced_only_on_purpose(cli, alerted, second):
    first = ["--diagnosis", "surge", "--repair", "Reset valve", "--severity", "bad"]
    cli("alerts", "confirm", alerted, 1, *first)
    saved, words = (
        cli("show", alerted, 2).out,
        [alerted if w == "BASE" else w for w in second.split()],
    )
    refusal = cli(*words, fails=True).err
    assert all(part in refusal for part in ("found to be surge", "Reset valve", "--correct"))
    assert cli("show", alerted, 2).out == saved
    cli(*words, "--correct")
    assert cli("show", alerted, 2).out != saved


def test_confirming_the_query_acknowledges_and_can_add_repairs(cli, alerted):
    for more in ([], ["--repair", "Reset valve"], ["--outcome", "not-fixed"], ["--repair", "New"]):
        cli("confirm", alerted, "q1", "--diagnosis", "surge", *more)
    assert level(alerted) == "idle"
    assert history(cli, alerted)[0] == ("confirm", "confirmed alert 1 (q1) as surge")
    with cbr.open(alerted) as base:
        assert [each.action for each in base.case(2).repairs] == ["Reset valve", "New"]


def test_of_two_findings_at_once_one_is_refused(alerted, monkeypatch):
    both, fate = Barrier(2, timeout=60), confirming._fate

    def fate_together(*arguments):
        both.wait()
        return fate(*arguments)

    def record(handle, *diagnosis):
        with cbr.open(alerted) as base:
            return handle(base, 1, *diagnosis)

    monkeypatch.setattr(confirming, "_fate", fate_together)
    with ThreadPoolExecutor(2) as pool:
        tries = [pool.submit(record, confirm_alert, "surge"), pool.submit(record, dismiss_alert)]
    saved, refused = sorted(tries, key=lambda each: bool(each.exception()))
    assert isinstance(refused.exception(), ConflictError)
    with cbr.open(alerted) as base:
        assert stored_alert(base, 1).found == saved.result().diagnosis


def test_a_dismissal_is_logged_as_one_and_undone_whole(cli, alerted):
    cli("alerts", "dismiss", alerted, 1)
    assert history(cli, alerted)[0] == ("dismiss", "dismissed alert 1 (q1) as normal")
    assert level(alerted) == "idle"
    cli("undo", alerted)
    assert level(alerted) == "alarm"


@pytest.mark.parametrize("policy", ["review", "mistakes", "drop4", "all-knn"])
@pytest.mark.parametrize("fault", [SURGE, "leak"])
def test_a_dismissal_holds_under_every_policy(cli, replay, plant, pump, policy, fault):
    with cbr.open(plant) as base:
        confirming.set_retention_policy(base, policy)
    replay(plant, pump.csv(pump.event(fault)))
    cli("alerts", "dismiss", plant, 1)
    assert replay(plant, pump.csv(pump.event(fault))).json == []


def test_a_replay_keeps_the_finding_of_its_alert(cli, replay, alerted, surge):
    cli("alerts", "confirm", alerted, 1, "--diagnosis", "surge")
    replay(alerted, surge)
    [alert] = cli("alerts", "list", alerted, "--json").json
    assert (alert["found"], level(alerted)) == ("surge", "idle")


def test_closing_its_work_acknowledges_an_alert(alerted):
    with cbr.open(alerted) as base:
        investigations.close(base, ["q1"], "a test run")
    assert level(alerted) == "idle"


def known(*faults):
    return AlertDetails("known fault", ["flow"], "match", faults[0], also=faults[1:])


@pytest.mark.parametrize(
    ("seen", "now", "sounds"),
    [
        (AlertDetails("novel anomaly", ["flow"]), known("leak"), True),
        (known("leak"), known("rub"), True),
        (known("leak"), known("leak", "rub"), True),
        (AlertDetails("known fault", [], "uncertain", "leak"), known("leak"), False),
        (known("leak"), AlertDetails("novel anomaly", ["heat"]), False),
        (AlertDetails("silent sensor", ["a"]), AlertDetails("silent sensor", ["a", "b"]), True),
        (AlertDetails("silent sensor", ["a"]), AlertDetails("silent sensor", []), True),
        (AlertDetails("silent sensor", []), AlertDetails("silent sensor", ["a"]), False),
    ],
)
def test_an_acknowledged_alert_sounds_again_for_worse_news(alerted, seen, now, sounds):
    with cbr.open(alerted) as base, base.store.writing():
        alerts.update_alert(base.store, 1, 1, 300, 300, seen)
        acknowledge(base, 1)
        alerts.update_alert(base.store, 1, 1, 310, 310, now)
    assert (level(alerted) == "alarm") == sounds


def test_a_further_sensor_sounds_the_alarm_again_once(cli, day_one, pump, tmp_path):
    (log := tmp_path / "log.csv").write_text(pump.csv(pump.rows(600)))

    def after(*shifts):
        with log.open("a") as file:
            file.writelines(pump.lines(pump.rows(100, shift)) for shift in shifts)
        lines = cli("monitor", day_one, log, "--once", "--json").json
        sounds = level(day_one) == "alarm"
        cli("alerts", "acknowledge", day_one, 1)
        return [(line["event"], line["sensors"]) for line in lines], sounds

    hot = (14, 0, 6)
    assert after(SURGE) == ([("opened", ["flow"])], True)
    assert after(SURGE, (14, 1, 0), SURGE) == ([], False)
    assert after(hot) == ([("renamed", ["flow", "heat"])], True)
    assert after(SURGE, SURGE, hot, SURGE, hot) == ([], False)


def test_a_replay_of_a_confirmed_alert_that_spread_stays_quiet(cli, replay, day_one, pump):
    shifts = [(0, 0, 0), SURGE, (14, 0, 12)]
    stream = pump.csv([row for shift in shifts for row in pump.rows(200, shift)])
    replay(day_one, stream)
    cli("alerts", "confirm", day_one, 1, "--diagnosis", "surge")
    assert replay(day_one, stream).json[-1]["sensors"] == ["flow", "heat"]
    assert level(day_one) == "idle"


def test_purging_spares_the_evidence_of_an_alert_that_stands(cli, alerted, pump, tmp_path):
    (log := tmp_path / "log.csv").write_text(pump.csv(pump.event(SURGE)[:300]))
    cli("monitor", alerted, log, "--once")
    cli("alerts", "acknowledge", alerted, 2)
    [purged] = cli("queries", alerted, "--purge", "--readings", "--json").json
    assert (purged["queries"], purged["kept"]) == (0, 2)
    cli("alerts", "acknowledge", alerted, 1)
    assert cli("queries", alerted, "--purge", "--json").json[0]["queries"] == 1
    cli("alerts", "confirm", alerted, 2, "--diagnosis", "surge")


def test_a_stopped_monitor_is_a_warning_until_it_is_retired(cli, start, day_one, pump, tmp_path):
    (log := tmp_path / "log.csv").write_text(pump.csv(pump.event(SURGE)[:300]))
    monitor = start(day_one, log, "--name", "pump")
    monitor.until(event="opened")
    cli("alerts", "acknowledge", day_one, 1)
    assert "Stop it first" in cli("alerts", "retire", day_one, "pump", fails=True).err
    monitor.stop()
    assert [each["state"] for each in cli("alerts", "streams", day_one, "--json").json] == [
        "stopped"
    ]
    cli("alerts", "retire", day_one, "pump")
    assert history(cli, day_one)[0] == ("retire", "retired the stream 'pump'")
    assert level(day_one) == "idle"

    monitor = start(day_one, log, "--name", "pump")
    with log.open("a") as file:
        file.write(pump.lines(pump.rows(300)))
    assert monitor.until(event="closed")[-1]["episode"] == 1
    monitor.stop()
    assert cli("alerts", "streams", day_one, "--json").json[0]["state"] == "stopped"


WARM, BOTH, LEAK = (0, 0, 8), (0, -20, 8), (0, -20, 0)
RAMP = [(0, 0, step) for step in range(1, 61)]


@pytest.mark.parametrize(
    ("dismissed", "quiet", "loud"),
    [
        ([BOTH] * 30, [BOTH] * 60, [LEAK] * 30),
        ([BOTH] * 30, [BOTH] * 8, [WARM] * 30),
        ([WARM] * 20 + [BOTH] * 20, [WARM] * 20 + [BOTH] * 40, [LEAK] * 30),
        (RAMP, RAMP[:12], [(0, 0, 56)] * 30),
        ([SURGE] * 30, [SURGE] * 30, [(14, 0, 5)] * 30),
    ],
)
def test_a_dismissal_quiets_no_more_than_its_window(
    cli, replay, day_one, pump, dismissed, quiet, loud
):
    def alerts_of(shifts):
        event = [pump.rows(5, shift) for shift in shifts]
        return replay(day_one, pump.csv(np.vstack([pump.rows(200), *event, pump.rows(100)]))).json

    alerts_of(dismissed)
    cli("alerts", "dismiss", day_one, 1)
    assert not alerts_of(quiet) and alerts_of(loud)
