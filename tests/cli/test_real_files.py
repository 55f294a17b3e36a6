"""Input that is imperfect but usable, from the file to the answer. Recordings are simulated."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat, wavfile
from scipy.signal import resample_poly

from cbr.simulate.vibration import simulate
from cbr.simulate.vibration_machine import SimulatedMachine

RATE = 12_000
FAULTS = ("healthy", "outer race", "unbalance")
BY_BOTH_METHODS = pytest.mark.parametrize("method", ["knn", "learned"])


def signal(fault, seed):
    return simulate(SimulatedMachine(), fault, seconds=1.0, rate=RATE, seed=seed)


def three_axes(fault, seed):
    return np.column_stack([signal(fault, seed + 100 * axis) for axis in range(3)])


def record(shell, make, names=""):
    rows = ["diagnosis,recording,rpm,channel_names"]
    for fault in FAULTS:
        for seed in range(4):
            wavfile.write(f"{fault}{seed}.wav", RATE, make(fault, seed))
            rows.append(f"{fault},{fault}{seed}.wav,1480,{names}")
    shell.load("\n".join(rows))


def ask(shell, file, *options):
    answer = shell.ask("--recording", file, "--set", "rpm=1480", *options)
    return answer["diagnoses"][0]["diagnosis"], " ".join(answer["warnings"])


def test_a_cell_that_is_not_available_is_missing(shell):
    shell.load("diagnosis,gap,x\na,1.5,1\nb,n/a,2\nc,9,3\n")
    assert shell.listed(field="measurements")[:2] == [{"gap": 1.5, "x": 1}, {"x": 2}]
    assert shell.ask("--set", "gap=8")["cases"][0]["diagnosis"] == "c"


@BY_BOTH_METHODS
def test_a_padded_code_is_not_its_number(shell, method):
    shell.load("diagnosis,codes\npadded,0042\nplain,42\npadded,0042 7\nplain,42 7\n")
    for code, expected in (("0042", "padded"), ("42", "plain")):
        assert shell.ask("--codes", code, "--method", method)["cases"][0]["diagnosis"] == expected


@BY_BOTH_METHODS
def test_identical_evidence_with_two_diagnoses_is_uncertain_in_any_order(shell, method):
    rows = ["wear,1,1", "leak,1,1", *(f"crack,{9 + at / 10},9" for at in range(6))]
    seen = []
    for order in (rows, rows[::-1]):
        shell.load("\n".join(["diagnosis,x,y", *order]))
        answer = shell.ask("--set", "x=1", "--set", "y=1", "--method", method)
        assert answer["status"] == "uncertain"
        seen.append([each["diagnosis"] for each in answer["diagnoses"][:2]])
        shell("undo")
    assert sorted(seen[0]) == ["leak", "wear"]
    assert seen[0] == seen[1]


@BY_BOTH_METHODS
def test_one_recording_saved_in_many_ways_gets_one_diagnosis(shell, method):
    record(shell, signal)
    samples = signal("outer race", 9)
    peak = np.abs(samples).max()
    wavfile.write("float.wav", RATE, samples)
    wavfile.write("48k.wav", 4 * RATE, resample_poly(samples, 4, 1).astype(np.float32))
    wavfile.write("int16.wav", RATE, (samples / peak * 30_000).astype(np.int16))
    wavfile.write("clipped.wav", RATE, (np.clip(3 * samples / peak, -1, 1) * 32767).astype("i2"))
    Path("cut.wav").write_bytes(Path("float.wav").read_bytes()[:-8001])
    savemat("one.mat", {"whatever": samples})
    for file, warning in {
        **dict.fromkeys(("float.wav", "48k.wav", "int16.wav", "one.mat"), ""),
        "cut.wav": "cut off",
    }.items():
        rate = ["--set", f"sample_rate={RATE}"] * file.endswith(".mat")
        diagnosis, warnings = ask(shell, file, "--method", method, *rate)
        assert diagnosis == "outer race", file
        assert warning in warnings
    assert "clipped" in ask(shell, "clipped.wav", "--method", method)[1]


@BY_BOTH_METHODS
def test_dead_and_absent_axes(shell, method):
    record(shell, three_axes, "x;y;z")
    for dead in (np.nan, 0.25):
        samples = three_axes("outer race", 9)
        samples[:, 1] = dead
        wavfile.write("dead.wav", RATE, samples)
        diagnosis, warnings = ask(shell, "dead.wav", "--method", method)
        assert diagnosis == "outer race"
        assert "missing" in warnings
    wavfile.write("one.wav", RATE, samples[:, 2])
    assert ask(shell, "one.wav", "--set", "channel_names=z", "--method", method)[0] == "outer race"
    diagnosis, warnings = ask(shell, "one.wav", "--method", method)
    assert diagnosis == "outer race"
    assert "channel_names" in warnings


def test_a_dead_column_of_a_series_is_missing(shell):
    def save(name, slope, flow):
        Path(name).write_text("level,flow\n" + "".join(f"{slope * t},{flow}\n" for t in range(30)))

    for fault, slope in (("filling", 1), ("draining", -1)):
        save(f"{fault}.csv", slope, 5)
        shell("add", "--diagnosis", fault, "--series", f"{fault}.csv")
    save("query.csv", -0.9, "NaN")
    answer = shell.ask("--series", "query.csv")
    assert answer["cases"][0]["diagnosis"] == "draining"
    assert any("flow" in warning and "missing" in warning for warning in answer["warnings"])


def test_import_add_and_edit_all_warn_of_a_dead_channel(shell):
    wavfile.write("dead.wav", RATE, three_axes("healthy", 0) * np.float32([1, 0, 1]))
    Path("table.csv").write_text("diagnosis,recording\nhealthy,dead.wav\n")
    shell("add", "--diagnosis", "healthy", "--text", "quiet")
    for run in (
        shell("import", "table.csv"),
        shell("add", "--diagnosis", "healthy", "--recording", "dead.wav"),
        shell("edit", 1, "--recording", "dead.wav"),
    ):
        assert "dead.wav" in run.err
        assert "missing" in run.err


def test_a_base_keeps_its_recordings_when_the_files_are_gone(shell):
    wavfile.write("pump.wav", RATE, signal("unbalance", 0))
    original = Path("pump.wav").read_bytes()
    shell("add", "--diagnosis", "unbalance", "--recording", "pump.wav")
    Path("pump.wav").unlink()
    shell("edit", 1, "--set", "rpm=1480")
    shell("export", "out")
    assert Path("out/attachments/pump.wav").read_bytes() == original
