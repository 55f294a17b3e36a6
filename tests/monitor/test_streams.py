import json
import time
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cbr
from casebase.store.streams import list_streams
from cbr.monitor.clock import Order, skipped_by
from cbr.monitor.detect.level import Gaussian
from cbr.monitor.detect.silence import StreamSilence
from cbr.monitor.rows import Rows
from cbr.monitor.views.stretches import stretches
from cbr.monitor.windows import Buffer, Sliding

SURGE = (14, 0, 0)


def events(lines):
    return [(line["event"], line["row"], line["sensors"]) for line in lines]


def stamp(second):
    return (datetime(2025, 3, 1, 23, 58) + timedelta(seconds=second)).isoformat(" ")


SAVED = {
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "old mac, no last line end": lambda text: text.strip().replace("\n", "\r"),
    "german": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and a preamble": lambda text: "Logger 7\n# pump\n\n" + text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "quoted": lambda text: "".join(f'"{x}"\n'.replace(",", '","') for x in text.splitlines()),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "dates and a note": lambda text: "".join(
        f"{stamp(at) if at else 'when'},{line},{'ok' if at else 'note'}\n"
        for at, line in enumerate(text.splitlines())
    ),
    "nested json": lambda text: "".join(
        '{{"dB": nan, "d": {{"flow": {{"value": {}}}, "pressure": {}, "Heat": "{}"}}}}\n'.format(
            *x.split(",")
        )
        for x in text.splitlines()[1:]
    ),
    "json": lambda text: "".join(
        json.dumps(dict(zip(("flow", "pressure", "heat"), json.loads(f"[{x}]"), strict=True)))
        + "\n"
        for x in text.splitlines()[1:]
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_stream_as_people_save_it_gives_the_same_alerts(replay, day_one, pump, how):
    text = pump.csv(pump.event(SURGE))
    clean = events(replay(day_one, text).json)
    assert len(clean) == 2 and events(replay(day_one, SAVED[how](text)).json) == clean


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "1,2,3\n4,5,6\n", "just words\n", '{"up": 5}\n'])
def test_a_stream_of_other_sensors_is_refused(replay, day_one, text):
    assert "'flow', 'heat', 'pressure'" in replay(day_one, text, fails=True).err


def test_bad_late_repeated_and_missing_samples_raise_no_alert(replay, day_one, pump):
    rows = np.vstack([pump.rows(900), pump.rows(60, SURGE)])
    times = np.arange(960) + 3600 * (np.arange(960) > 600) - 7200 * (np.arange(960) > 750)
    lines = [f"{stamp(int(t))},{pump.lines([row])}" for t, row in zip(times, rows, strict=True)]
    lines[500:500] = lines[440:500]
    lines[400], lines[403] = lines[403], lines[400]
    del lines[300:308]
    junk = [
        "flow\n",
        "error,flow,timeout\n",
        "1,2\n",
        "\x00\x01\n",
        '"1,2,3,4\n',
        "{\n",
        f"{stamp(200)},9.9e37,Bad,70\n",
    ]
    lines[200:200] = [*junk, "time,flow,pressure,heat\n", "x" * 1_200_000 + "\n"]
    run = replay(day_one, "time,flow,pressure,heat\n" + "".join(lines))
    (opened,) = run.json
    assert opened["row"] > len(lines) - 61 and opened["sensors"] == ["flow"]
    assert all(words in run.err for words in ("malformed", "late or repeated", "clock went back"))


def test_a_growing_file_survives_rotation_and_a_kill(cli, start, day_one, pump, tmp_path):
    (log := tmp_path / "log.csv").write_text(pump.csv(pump.rows(200)))

    def append(text):
        with log.open("a") as file:
            file.write(text)

    monitor = start(day_one, log)
    text = pump.lines(pump.rows(50, SURGE))
    append(text[:9])
    time.sleep(0.3)
    append(text[9:])
    assert monitor.until(event="opened")[0]["row"] == 208
    assert "Another monitor" in cli("monitor", day_one, log, "--once", fails=True).err
    monitor.process.kill()
    monitor.process.wait()

    append(pump.lines(pump.rows(50, SURGE)))
    log.rename(tmp_path / "log.1")
    log.write_text(pump.csv(pump.rows(200)[:, ::-1], "heat,pressure,flow"))
    monitor = start(day_one, log)
    (closed,) = monitor.until(event="closed")
    assert closed["episode"] == 1 and 300 < closed["row"] < 440

    log.write_text(pump.csv(pump.event("leak")))  # emptied in place, and already longer
    assert monitor.until(event="closed")[0]["row"] == 704
    log.rename(tmp_path / "log.2")
    log.write_text(pump.csv(pump.event("hot bearing")))
    assert monitor.until(event="closed")[0]["row"] == 1224
    monitor.stop()
    assert cli("monitor", day_one, log, "--once", "--json").json == []
    assert [each["episode"] for each in cli("alerts", "list", day_one, "--json").json] == [3, 2, 1]
    assert not list(tmp_path.glob(".new.db*"))


def test_stopping_anywhere_changes_no_alert(cli, replay, plant, pump, tmp_path):
    text = pump.csv(pump.event("leak"))
    whole, lines = replay(plant, text).json, []
    for end in [*range(1500, len(text), 1500), len(text)]:
        (tmp_path / "log.csv").write_text(text[:end])
        lines += cli("monitor", plant, "log.csv", "--once", "--json").json
    assert events(lines) == events(whole)


def test_an_open_alert_outlives_a_restart_on_standard_input(start, day_one, pump):
    monitor = start(day_one, "-")
    monitor.send(pump.csv(pump.event(SURGE)[:300]))
    monitor.until(event="opened")
    monitor.stop()
    monitor = start(day_one, "-")
    monitor.send(pump.csv(pump.event(SURGE)[250:]))
    assert [line["episode"] for line in monitor.until(event="closed")] == [1]


@pytest.mark.parametrize(
    ("line", "words"), [("7,50,30,70\n", "late or repeated"), ("sensor bus down\n", "bus down")]
)
def test_a_stream_that_brings_nothing_usable_is_not_healthy(
    start, day_one, pump, wait_for, line, words
):
    def trouble():
        monitor.send(line)
        with cbr.open(day_one) as base:
            return any(words in str(each.trouble) for each in list_streams(base.store))

    monitor = start(day_one, "-", "--silence", "4")
    monitor.send(pump.csv(np.c_[np.arange(80) / 10, pump.rows(80)], f"time,{pump.header}"))
    wait_for(trouble)
    assert monitor.until(event="opened")[-1]["kind"] == "silent sensor"


@given(st.integers(1, 9), st.integers(0, 50), st.integers(1, 8))
def test_a_counter_shows_how_many_rows_are_missing(stride, missing, split):
    counts = stride * (np.arange(9.0) + missing * (np.arange(9) >= 5))
    found = skipped_by(counts[split:], counts[:split][-3:].tolist())
    assert found.tolist() == [missing * (at == 5) for at in range(split, 9)]


def test_a_slower_sensor_is_silent_only_once_and_when_it_stops(replay, day_one, pump):
    rows = pump.rows(400)
    rows[(np.arange(400) % 15 > 0) | (np.arange(400) > 300), 2] = np.nan
    opened = [each for each in replay(day_one, pump.csv(rows)).json if each["event"] == "opened"]
    assert {(each["kind"], *each["sensors"]) for each in opened} == {("silent sensor", "heat")}
    assert [each["row"] for each in opened if each["row"] > 32] == [344]


def test_a_replay_keeps_to_its_speed(replay, day_one, pump):
    text = pump.csv(np.c_[10 * np.arange(80), pump.rows(80)], f"time,{pump.header}")
    began = time.monotonic()
    replay(day_one, text, "--speed", 1000)
    assert time.monotonic() - began > 0.75


@given(st.integers(1, 9), st.integers(1, 12), st.lists(st.integers(1, 15), max_size=8))
def test_windows_do_not_depend_on_how_rows_arrive(length, hop, sizes):
    cutter, buffer, found = Sliding(length, hop, length), Buffer(), []
    rows = Rows.of(np.arange(sum(sizes), dtype=float)[:, None])
    for end, size in zip(np.cumsum(sizes), sizes, strict=True):
        found += [
            w.rows.values.ravel().tolist() for w in cutter.cut(buffer, rows[end - size : end])
        ]
    assert found == [list(range(end - length, end)) for end in range(length, len(rows) + 1, hop)]


def test_rows_that_share_a_coarse_time_are_all_kept():
    rows = Rows.of(np.arange(6.0)[:, None])
    rows.times[:] = [0, 0, 0, 1, 1, 1]
    assert len(Order().sift(rows, True, print)) == 6


def test_distances_are_hotellings_on_the_sensors_that_a_row_has():
    random = np.random.default_rng(0)
    healthy = random.normal(size=(200, 3)) @ random.normal(size=(3, 3))
    rows = np.array([[1, 2, 3], [1, np.nan, 3]])
    for row, distance in zip(rows, Gaussian(healthy).distances(rows), strict=True):
        known = healthy[:, ~np.isnan(row)]
        offset = row[~np.isnan(row)] - known.mean(axis=0)
        squared = offset @ np.linalg.solve(np.cov(known.T, bias=True), offset)
        assert distance**2 == pytest.approx(squared, rel=0.02)


def test_overlapping_cases_are_put_back_together(pump):
    run, far = pump.rows(100), pump.rows(20, (90, 0, 0))
    joined, apart = stretches([*(run[at : at + 20] for at in range(0, 81, 5)), far])
    assert np.array_equal(joined, run) and np.array_equal(apart, far)


def test_silence_follows_the_streams_own_rhythm():
    backlog, slow = StreamSilence(None, 0), StreamSilence(None, 0)
    for second in range(5):
        backlog.heard(second)
        slow.heard(600 * second)
    assert not backlog.is_silent(1000, None) and backlog.is_silent(1000, 180)
    assert not slow.is_silent(2400 + 1700, None) and slow.is_silent(2400 + 1900, None)


def silent_waits(waits):
    """Which of them, in seconds, raise an alert."""
    silence, now, found = StreamSilence(None, 0), 0, []
    for wait in waits:
        now += wait
        found += [wait] * silence.is_silent(now, None)
        silence.heard(now)
    return found


@pytest.mark.parametrize("outage", [20, 45, 600])
def test_an_outage_is_no_rhythm(outage):
    assert silent_waits([*[0.2] * 60, outage, *[0.2] * 30, 31])[-1] == 31


def test_waits_that_come_again_are_a_rhythm():
    assert silent_waits([*[0.2] * 75, 300] * 10) == [300, 300]
    assert silent_waits([600, 500, 700, 400, 900] * 10) == []


def test_one_long_gap_hides_no_later_one(replay, day_one, pump):
    times = np.arange(500) + 100 * (np.arange(500) // 100)
    run = replay(day_one, pump.csv(np.c_[times, pump.rows(500)], f"time,{pump.header}"))
    assert run.err.count("rows are missing") == 2
