import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import cbr
from casebase.model import Attachment, Case, Evidence, RecordingFile
from casebase.read import read_series
from casebase.store.queries import get_query
from cbr.simulate.press import HEADER, press_cycle

RATE = 4000


@pytest.fixture(scope="module")
def rows_history(build, tmp_path_factory):
    random = np.random.default_rng(0)
    cases = [
        Case(Evidence(measurements={"heat": heat, "load": load, "shift": "day"}), name)
        for name, centre, count in (("healthy", (60, 5), 200), ("overload", (60, 15), 60))
        for heat, load in random.normal(centre, 1, (count, 2)).tolist()
    ]
    return build(tmp_path_factory.mktemp("rows") / "rows.db", cases, "learned").read_bytes()


@pytest.fixture
def rows_base(rows_history, tmp_path):
    (path := tmp_path / "rows.db").write_bytes(rows_history)
    return path


def measured(*parts):
    random = np.random.default_rng(1)
    rows = np.vstack([random.normal(centre, 1, (count, 2)) for centre, count in parts])
    return "Load,shift,Heat\n" + "".join(f"{load},day,{heat}\n" for heat, load in rows)


def test_rows_of_measurements_are_judged_one_by_one(replay, rows_base):
    text = measured(((60, 5), 60), ((60, 15), 20), ((60, 5), 40), ((85, 5), 20))
    known, closed, *_, novel = replay(rows_base, text).json
    assert (known["row"], known["diagnosis"], known["sensors"]) == (61, "overload", ["load"])
    assert closed["event"] == "closed" and closed["row"] <= 100
    assert (novel["start_row"], novel["diagnosis"], novel["sensors"]) == (121, None, ["heat"])


def test_a_chosen_model_detects_at_the_users_threshold(cli, replay, rows_base):
    cli("models", "use", rows_base, "features/mlp-1")
    text = "heat,load\n" + "".join(f"60,{load}\n" for load in np.arange(5, 15, 0.1))
    low, high = (
        replay(rows_base, text, "--detector", "model", "--threshold", p).json[0] for p in (0.1, 0.9)
    )
    assert low["diagnosis"] == high["diagnosis"] == "overload"
    assert low["row"] < high["row"] and 0.1 < low["confidence"] < 0.9 < high["confidence"]


@pytest.fixture(scope="module")
def press_history(build, tmp_path_factory):
    random = np.random.default_rng(0)
    names = ["healthy"] * 25 + ["cylinder leak", "sticking valve"] * 10
    cases = [Case(Evidence(series=press_cycle("cycle", name, random)), name) for name in names]
    return build(tmp_path_factory.mktemp("press") / "press.db", cases).read_bytes()


@pytest.fixture
def press(press_history, tmp_path):
    (path := tmp_path / "press.db").write_bytes(press_history)
    return path


@pytest.fixture
def cycles():
    random = np.random.default_rng(1)
    names = ["healthy"] * 12 + ["cylinder leak"] * 3 + ["healthy"] * 6
    return [read_series(press_cycle("cycle", name, random)).values for name in names]


def test_cycles_are_found_by_their_shape_from_any_start(replay, press, cycles, pump):
    rest = np.repeat(cycles[5][-1:], 150, axis=0) + pump.random.normal(0, 0.3, (150, 3))
    rows = np.vstack([*cycles[:6], rest, *cycles[6:]])[37:]
    run = replay(press, pump.csv(rows, HEADER.partition(",")[2]))
    assert "whole cycles" in run.err and {line["episode"] for line in run.json} == {1}
    assert abs(run.json[0]["row"] - (sum(map(len, cycles[:13])) + 150 - 37)) < 15
    assert (run.json[-1]["event"], run.json[-1]["diagnosis"]) == ("closed", "cylinder leak")


def test_a_column_marks_cycles_and_a_cut_off_one_is_not_judged(replay, press, cycles, pump):
    rows = np.vstack([np.c_[np.full(len(each), at), each] for at, each in enumerate(cycles)])[40:]
    run = replay(press, pump.csv(rows, f"cycle,{HEADER.partition(',')[2]}"), "--cycle", "cycle")
    assert "Insufficient data" in run.err and {line["episode"] for line in run.json} == {1}
    assert run.json[0]["row"] == sum(map(len, cycles[:13])) - 40


def hum(seconds, seed, whine=0.0):
    time = np.arange(seconds * RATE) / RATE
    tones = 0.1 * np.sin(2 * np.pi * 50 * time) + whine * np.sin(2 * np.pi * 900 * time)
    return (tones + np.random.default_rng(seed).normal(0, 0.03, len(time))).astype(np.float32)


@pytest.fixture
def fan(build, tmp_path):
    cases = []
    for seed in range(16):
        soundfile.write(path := tmp_path / f"{seed}.wav", hum(1, seed, 0.2 * (seed > 9)), RATE)
        evidence = Evidence(RecordingFile(Attachment.from_path(path)))
        cases.append(Case(evidence, "whine" if seed > 9 else "normal"))
    return build(tmp_path / "fan.db", cases)


def test_a_waveform_is_judged_alike_from_text_and_from_a_file(cli, replay, fan, tmp_path):
    samples = np.r_[hum(4, 20), hum(2, 21, 0.2), hum(3, 22)]
    soundfile.write(tmp_path / "run.wav", samples, RATE, "FLOAT")
    text = "time,level\n" + "".join(f"{at / RATE},{v}\n" for at, v in enumerate(samples.tolist()))
    for lines in replay(fan, text).json, cli("monitor", fan, "run.wav", "--json").json:
        assert (lines[0]["row"], lines[0]["diagnosis"]) == (5 * RATE, "whine")
        assert (lines[-1]["event"], lines[-1]["row"]) == ("closed", 8 * RATE)
    with cbr.open(fan) as base:
        kept = get_query(base.store, lines[0]["query_id"]).answer
        soundfile.write(tmp_path / "part.wav", samples[4 * RATE : 5 * RATE], RATE, "FLOAT")
        assert kept["cases"] == base.diagnose(recording="part.wav").to_dict()["cases"]


def test_a_waveform_at_another_rate_is_refused(replay, fan):
    text = "time,level\n" + "".join(f"{at / 1000},{v}\n" for at, v in enumerate(hum(1, 0)))
    assert "sample_rate" in replay(fan, text, fails=True).err


def test_each_file_in_a_folder_is_judged_once(cli, fan, tmp_path):
    (folder := tmp_path / "arrivals").mkdir()
    soundfile.write(folder / "a.wav", hum(3, 30), RATE)
    (folder / "b.wav").write_bytes(b"not a sound")
    soundfile.write(folder / "c.wav", hum(1, 31, 0.2), RATE)
    first = cli("monitor", fan, folder, "--once", "--json")
    assert "b.wav" in first.err
    assert [(line["row"], line["diagnosis"]) for line in first.json] == [(3, "whine")]
    for seed in (32, 33):
        soundfile.write(folder / f"{seed}.wav", hum(1, seed), RATE)
    (closed,) = cli("monitor", fan, folder, "--once", "--json").json
    assert (closed["episode"], closed["event"], closed["row"]) == (1, "closed", 5)


@pytest.mark.full
def test_an_lstm_detects_through_onnx_runtime_without_pytorch(cli, press, cycles, pump):
    cli("models", "use", press, "untransformed/lstm")
    program = """if True:
        import atexit, sys
        from cbr.cli.app import main
        class NoTorch:  # scipy trips over None in sys.modules
            def find_spec(name, *_):
                if name == "torch":
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, NoTorch)
        atexit.register(lambda: print("onnxruntime" in sys.modules, file=sys.stderr))
        main(sys.argv[1:])
    """
    run = subprocess.run(
        [sys.executable, "-c", program, "monitor", press, "-", "--detector", "model", "--json"],
        input=pump.csv(np.vstack(cycles), HEADER.partition(",")[2]),
        capture_output=True,
        text=True,
        check=True,
    )
    opened = json.loads(run.stdout.splitlines()[0])
    assert opened["diagnosis"] == "cylinder leak" and run.stderr.endswith("True\n")
    assert abs(opened["row"] - sum(map(len, cycles[:13]))) < 15
