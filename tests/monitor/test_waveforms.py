"""A waveform is watched with the speed, the checks and the findings of a diagnosis."""

import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import cbr
from casebase.model import Case
from casebase.store.queries import get_query
from cbr.simulate.plant import MACHINES, new_recording
from cbr.simulate.vibration import RATE, simulate

PUMP = next(machine for machine in MACHINES if machine.name == "P-101")
STATES = ("healthy", "outer race", "inner race", "unbalance")


@pytest.fixture(scope="module")
def history(build, tmp_path_factory):
    cases = [
        Case(machine.evidence("case", RATE, simulate(machine, state, seconds=3, seed=seed)), state)
        for seed, (machine, state) in enumerate(
            (machine, state) for machine in MACHINES for state in (*STATES, "healthy")
        )
    ]
    return build(tmp_path_factory.mktemp("plant") / "plant.db", cases, "learned").read_bytes()


@pytest.fixture
def base(history, tmp_path):
    (path := tmp_path / "plant.db").write_bytes(history)
    return path


@pytest.fixture
def play(cli, base, tmp_path):
    def run(samples, name="run.wav"):
        soundfile.write(tmp_path / name, samples, RATE, "FLOAT")
        return cli("monitor", base, name, "--json", "--machine", PUMP.name)

    return run


def running(state="healthy", seconds=3, machine=PUMP):
    return simulate(machine, state, seconds=seconds, seed=99)


def kept_speed(base, line):
    with cbr.open(base) as opened:
        return get_query(opened.store, line["query_id"]).answer["speed"]


def test_a_healthy_machine_is_quiet(play):
    run = play(running(seconds=12))
    assert run.json == [] and "No alert" not in run.err


def test_the_speed_is_measured_when_it_is_not_that_of_the_cases(play, base):
    [file] = new_recording().evidence.attachments
    [line] = play(soundfile.read(io.BytesIO(file.read()))[0]).json
    assert line["diagnosis"] == "outer race" and kept_speed(base, line)["source"] == "measured"


def test_the_files_own_speed_is_kept(play, base):
    [line] = play(running("outer race", machine=replace(PUMP, rpm=900)), "run 900rpm.wav").json
    assert kept_speed(base, line)["source"] == "file"


def test_a_tachometer_gives_the_speed(play, replay, base, pump):
    samples = running("outer race", machine=replace(PUMP, rpm=900))
    pulses = (np.arange(len(samples)) / RATE * 15 % 1 < 0.1).astype(float)
    both = np.c_[samples, pulses]
    for run in play(both), replay(base, pump.csv(both, "ch1,tach"), "--machine", PUMP.name):
        speed = kept_speed(base, run.json[0])
        assert (speed["source"], round(speed["rpm"], -1)) == ("tachometer", 900)


@pytest.mark.parametrize("before", [0, 3])
def test_the_end_of_a_recording_is_judged(play, before):
    samples = np.r_[running()[: before * RATE], running("outer race", 2)]
    [line] = play(samples).json
    assert (line["row"], line["diagnosis"]) == (len(samples), "outer race")


def test_a_clipped_sensor_is_an_alert_of_its_own(play):
    sound = running()
    clipped = np.clip(sound, -0.5 * sound.std(), 0.5 * sound.std())
    opened, closed = play(np.r_[sound, clipped, sound, sound]).json
    assert (opened["kind"], opened["problem"]) == ("sensor fault", "saturated sensor")
    assert closed["event"] == "closed"


def test_a_dead_sensor_is_not_healthy(play):
    kinds = [line["kind"] for line in play(np.r_[running(), np.zeros(6 * RATE)]).json]
    assert kinds == ["silent sensor"]


def test_an_alert_has_every_finding(play):
    lines = play(running("outer race", 6) + running("unbalance", 6) - running("healthy", 6)).json
    assert {lines[-1]["diagnosis"], *lines[-1]["also"]} == {"outer race", "unbalance"}


def test_a_folder_may_hold_waveforms_as_tables(cli, base, pump, tmp_path):
    (tmp_path / "normal.csv").write_text(pump.csv(pump.rows(100)))
    cli("add", base, "--series", "normal.csv", "--diagnosis", "healthy")
    (folder := tmp_path / "arrivals").mkdir()
    samples = running("outer race")
    table = np.c_[np.arange(len(samples)) / RATE, samples]
    (folder / "a.csv").write_text(pump.csv(table, "time (s),ch1"))
    [line] = cli("monitor", base, folder, "--once", "--json", "--machine", PUMP.name).json
    assert line["diagnosis"] == "outer race"
