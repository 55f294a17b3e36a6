import numpy as np
import pytest

import cbr
from casebase.store.queries import get_query
from casebase.store.sample_cap import stored_bytes
from cbr.engine.watched import overview_of
from cbr.monitor.feed import open_feed
from cbr.monitor.options import Watching
from cbr.monitor.stream import Audience
from cbr.monitor.watch import watch

SURGE = (14, 0, 0)


def test_one_episode_is_one_alert_that_is_named_and_closed(cli, replay, plant, pump):
    opened, *_, named, closed = lines = replay(plant, pump.csv(pump.event("leak"))).json
    assert {(line["episode"], line["start_row"]) for line in lines} == {(1, opened["row"])}
    assert 200 < opened["row"] <= 205 and opened["sensors"] == ["pressure"]
    assert (named["status"], named["diagnosis"], named["repair"]) == ("match", "leak", "mend leak")
    assert closed["status"] == "closed" and 320 < closed["row"] < 440
    with cbr.open(plant) as base:
        assert {base.case(number).diagnosis for number in named["cases"]} == {"leak"}
        assert (
            get_query(base.store, named["query_id"]).answer["diagnoses"][0]["diagnosis"] == "leak"
        )
    (stored,) = cli("alerts", "list", plant, "--json").json
    assert (stored["state"], stored["diagnosis"]) == ("closed", "leak")


def test_streamed_answers_equal_batch_answers(plant, pump, tmp_path):
    rows, verdicts = pump.event("leak")[170:260], []
    rows[40, 1] = np.nan
    timed = np.c_[1.7e9 + np.cumsum(pump.random.uniform(0.9, 1.1, len(rows))), rows]
    (path := tmp_path / "s.csv").write_text(pump.csv(timed, f"time,{pump.header}"))
    with cbr.open(plant) as base:
        feed = open_feed(base, str(path), Watching(), print, replay=True)
        watch(base, feed, Watching(), Audience(print, print, print, each_window=verdicts.append))
        whole = [each for each in verdicts if each.look.window.row >= 32]
        assert len(whole) == 16
        for verdict in whole:
            row = verdict.look.window.row
            path.write_text(pump.csv(timed[row - 32 : row], f"time,{pump.header}"))
            assert verdict.answer == base.diagnose(series=path, keep=False)


def test_day_one_is_quiet_until_something_is_new(replay, day_one, pump):
    rows = np.vstack([pump.rows(5000), pump.event(SURGE)])
    opened, closed = replay(day_one, pump.csv(rows)).json
    assert (opened["kind"], opened["status"]) == ("novel anomaly", "unknown")
    assert (opened["diagnosis"], opened["sensors"]) == (None, ["flow"])
    assert 5200 < opened["row"] <= 5208 and closed["event"] == "closed"


def test_a_change_of_pattern_within_the_usual_range_alerts(replay, day_one, pump):
    rows = pump.rows(1000)
    rows[700:, 2] = 70 + 1.4 * np.sin(np.arange(300) / 9)
    (opened,) = replay(day_one, pump.csv(rows)).json
    assert 700 < opened["row"] < 790 and opened["sensors"] == ["heat"]


def test_a_running_monitor_learns_from_confirming_and_dismissing(cli, start, plant, pump):
    monitor = start(plant, "-")
    monitor.send(pump.csv(pump.event(SURGE)))
    assert monitor.until(event="closed")[-1]["diagnosis"] is None
    assert "names no fault" in cli("alerts", "confirm", plant, 1, fails=True).err
    cli("alerts", "confirm", plant, 1, "--diagnosis", "surge", "--repair", "Reset valve")
    monitor.send(pump.lines(pump.event(SURGE)))
    again = monitor.until(event="closed")[-1]
    assert (again["episode"], again["diagnosis"], again["repair"]) == (2, "surge", "Reset valve")

    monitor.send(pump.lines(pump.event((0, 10, 0))))
    cli("alerts", "dismiss", plant, monitor.until(event="closed")[-1]["episode"])
    monitor.send(pump.lines(pump.event((0, 10, 0))) + pump.lines(pump.event("leak")))
    last = monitor.until(event="closed")[-1]
    assert (last["episode"], last["diagnosis"]) == (4, "leak")
    monitor.process.stdin.close()
    assert monitor.process.wait(60) == 0


def test_day_one_faults_are_recognised_once_confirmed(cli, replay, day_one, pump):
    cli("settings", day_one, "--method", "learned")
    query = replay(day_one, pump.csv(pump.event(SURGE))).json[0]["query_id"]
    cli("confirm", day_one, query, "--diagnosis", "surge")
    assert replay(day_one, pump.csv(pump.event(SURGE))).json[-1]["diagnosis"] == "surge"
    assert replay(day_one, pump.csv(pump.event("leak"))).json[-1]["diagnosis"] is None


def test_confirming_an_alert_again_keeps_every_finding(cli, replay, plant, pump):
    query = replay(plant, pump.csv(pump.event("leak"))).json[0]["query_id"]
    cli("confirm", plant, query, "--diagnosis", "leak", "--diagnosis", "surge")
    cli("alerts", "confirm", plant, 1, "--correct")
    [case] = cli("list", plant, "--where", "diagnosis=surge", "--json").json
    assert [each["diagnosis"] for each in case["findings"]] == ["leak", "surge"]


def test_dismissing_a_known_fault_quiets_it(cli, replay, plant, pump):
    replay(plant, pump.csv(pump.event("leak")))
    cli("alerts", "dismiss", plant, 1)
    assert replay(plant, pump.csv(pump.event("leak"))).json == []


@pytest.mark.parametrize("reading", [np.nan, 70.0])
def test_a_silent_sensor_raises_an_alert_of_its_own(cli, replay, day_one, pump, reading):
    rows = pump.rows(1100)
    rows[700:900, 2] = reading
    opened, closed = replay(day_one, pump.csv(rows)).json
    assert (opened["kind"], opened["sensors"]) == ("silent sensor", ["heat"])
    assert 700 < opened["row"] < 745 and 900 < closed["row"] <= 910
    assert "make no case" in cli("alerts", "confirm", day_one, 1, fails=True).err


def test_a_stream_that_stops_raises_an_alert(start, day_one, pump):
    monitor = start(day_one, "-", "--silence", "0.5")
    monitor.send(pump.csv(pump.rows(100)))
    assert monitor.until(event="opened", row=100)[-1]["headline"] == "Silent: the whole stream"
    monitor.send(pump.lines(pump.rows(20)))
    monitor.until(event="closed")


def test_a_replay_stores_no_alert_twice(cli, replay, day_one, pump):
    text = pump.csv(pump.event(SURGE)[:300])
    assert [replay(day_one, text).json[0]["episode"] for _ in range(2)] == [1, 1]
    assert [each["state"] for each in cli("alerts", "list", day_one, "--json").json] == ["ended"]


def test_stored_samples_keep_to_their_cap_and_alerts_stay(cli, replay, day_one, pump):
    rows = np.vstack([pump.event(SURGE) for _ in range(12)])
    replay(day_one, pump.csv(rows), "--keep-mb", "0.03")
    with cbr.open(day_one) as base:
        assert 10_000 < stored_bytes(base.store) <= 30_000
    assert all(each["query_id"] for each in cli("alerts", "list", day_one, "--json").json)
    replay(day_one, pump.csv(pump.rows(100)), "--keep-mb", "0.01")
    with cbr.open(day_one) as base:
        assert stored_bytes(base.store) <= 10_000
        files = base.store.value("SELECT count(*) FROM attachments")
    alerts = cli("alerts", "list", day_one, "--json").json
    assert len(alerts) == 12 and alerts[0]["query_id"] and not alerts[-1]["query_id"]
    assert files == 1 + sum(bool(each["query_id"]) for each in alerts)
    assert "no longer kept" in cli("alerts", "confirm", day_one, 1, fails=True).err


def test_users_say_which_diagnoses_are_healthy(cli, replay, day_one, pump):
    cli("edit", day_one, 1, "--set", "diagnosis=All Good")
    text = pump.csv(pump.event(SURGE))
    assert "--healthy" in replay(day_one, text, fails=True).err
    assert len(replay(day_one, text, "--healthy", "all good").json) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--window 0", "above 0"),
        ("--cycle batch", "no column batch"),
        ("--threshold 0.3", "--detector model"),
        ("--detector model", "cbr models rank"),
        ("--webhook file:///etc/hosts", "http://"),
        ("--command no-such-program", "no program"),
        ("--publish mqtt://127.0.0.1/a/#", "one topic"),
    ],
)
def test_bad_options_are_refused(replay, day_one, pump, options, message):
    assert message in replay(day_one, pump.csv(pump.rows(5)), *options.split(), fails=True).err


@pytest.mark.parametrize("other", [(0, 0, 5), (0, 0, 6), (0, 0, 8), (4, 0, 0)])
@pytest.mark.parametrize("leak", [(0, -5, 0), (0, -20, 0)])
def test_a_fault_lends_its_name_only_where_a_sensor_departs_in_both(
    cli, replay, day_one, pump, leak, other
):
    cli("settings", day_one, "--method", "learned")
    replay(day_one, pump.csv(pump.event(leak)))
    cli("alerts", "confirm", day_one, 1, "--diagnosis", "leak")
    lines = replay(day_one, pump.csv(pump.event(other))).json
    assert {line["headline"] for line in lines} == {"Novel anomaly"}
    assert replay(day_one, pump.csv(pump.event(leak))).json[-1]["diagnosis"] == "leak"


@pytest.mark.parametrize("how", ["--replay", "--once"])
@pytest.mark.parametrize("last", [1, 7])
def test_a_log_that_ends_at_a_trip_raises_an_alert(cli, day_one, pump, tmp_path, how, last):
    rows = np.vstack([pump.rows(200), pump.rows(last, (0, -25, 0))])
    (tmp_path / "log.csv").write_text(pump.csv(rows))
    [opened] = cli("monitor", day_one, "log.csv", how, "--json").json
    assert (opened["row"], opened["sensors"]) == (200 + last, ["pressure"])


def test_a_trip_just_before_a_gap_raises_an_alert(replay, day_one, pump):
    rows = np.vstack([pump.rows(200), pump.rows(3, (0, -25, 0)), pump.rows(100)])
    times = np.arange(303) + 3600 * (np.arange(303) >= 203)
    lines = replay(day_one, pump.csv(np.c_[times, rows], f"time,{pump.header}")).json
    assert (lines[0]["row"], lines[0]["sensors"]) == (203, ["pressure"])


def test_a_trip_just_before_a_silence_raises_an_alert(start, day_one, pump):
    monitor = start(day_one, "-", "--silence", "0.5")
    monitor.send(pump.csv(np.vstack([pump.rows(200), pump.rows(3, (0, -25, 0))])))
    assert monitor.until(kind="novel anomaly")[-1]["row"] == 203


def test_rows_that_wait_for_their_window_are_told_of(cli, day_one, pump, tmp_path):
    (tmp_path / "log.csv").write_text(pump.csv(pump.event(SURGE)[:301]))
    assert "the last 5 rows" in cli("monitor", day_one, "log.csv", "--once").err


@pytest.mark.parametrize("reading", [np.nan, (50, 30, 70)])
def test_a_stream_whose_every_sensor_is_silent_is_not_watched(
    start, day_one, pump, wait_for, reading
):
    def states():
        with cbr.open(day_one) as base:
            return {each.state for each in overview_of(base).streams}

    monitor = start(day_one, "-", "--silence", "999")
    monitor.send(pump.csv(pump.rows(200)))
    wait_for(lambda: states() == {"watching"})
    monitor.send(pump.lines(np.full((40, 3), reading)))
    monitor.until(kind="silent sensor")
    assert states() <= {"silent", "trouble"}


def test_warnings_name_no_file_that_the_user_never_had(replay, day_one, pump):
    rows = pump.event(SURGE)
    rows[:, 2] = np.nan
    warnings = replay(day_one, pump.csv(rows)).err
    assert "the window has no readings" in warnings and ".csv" not in warnings
