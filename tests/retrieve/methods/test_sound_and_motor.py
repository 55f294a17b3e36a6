import wave
from pathlib import Path

import numpy as np
import pytest

import cbr
from casebase.model import Recording
from casebase.store.snapshots import load_snapshot
from cbr.features.extract import Query
from cbr.retrieve.parts.features import WaveletPeaks
from cbr.retrieve.parts.indexes import ArtIndex
from cbr.retrieve.parts.similarities import modified_cosine
from cbr.simulate.plant import new_recording, plant_recordings


def sound(name, hz, rate=8000, gain=3000, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.05, rate)
    samples = gain * (np.sin(2 * np.pi * hz * np.arange(rate) / rate) + noise)
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return name


@pytest.mark.parametrize("gain", [1, 50])
def test_the_worked_wavelet_peaks(gain):
    samples = gain * np.array([[1, 3, 2, 2, 8, 0, 1, 1]], np.float32).T
    query = Query(None, {}, recording=Recording(samples, 8))
    peaks = WaveletPeaks("haar").of_query({"names": ["fine", "coarse"], "rate": 8}, query)
    assert peaks == pytest.approx([0.883452, 0.468521])


def test_a_sound_is_found_at_another_gain_and_sample_rate(cli):
    rows = [
        f"{sound(f'{hz}-{seed}.wav', hz + 9 * seed, seed=seed)},{fault}"
        for fault, hz in (("healthy", 180), ("gear wear", 1400))
        for seed in range(3)
    ]
    Path("cases.csv").write_text("\n".join(["recording,diagnosis", *rows]))
    cli("import", "b.db", "cases.csv")
    query = sound("query.wav", 1410, rate=22050, gain=200)
    [answer] = cli("diagnose", "b.db", "--recording", query, "--method=robot-sound", "--json").json
    assert {case["diagnosis"] for case in answer["cases"]} == {"gear wear"}
    assert answer["cases"][0]["similarity"] > 0.9
    assert "wavelet peak at 1000–2000 Hz" in [why["feature"] for why in answer["cases"][0]["why"]]


def test_the_worked_modified_cosine():
    stored, local = np.array([[0.5, 1], [0, 0], [0.5, 1]]), np.array([[1, 0.5], [1, 1], [1, -2]])
    assert modified_cosine(np.array([1, 0.5]), stored, local) == pytest.approx([0.6, 0, 0.4])


def test_the_worked_art_steps():
    index = ArtIndex()
    first = index.learn(np.array([[3.0, 4]]))
    assert index.add(first, np.array([[3, 4.5]]))["centres"].tolist() == [[3, 4.25]]
    assert index.add(first, np.array([[3, 5.0]]))["centres"].tolist() == [[3, 4], [3, 5]]
    assert [index.visit(first, np.array([3, y]))[1] for y in (4.5, 5)] == [False, True]


@pytest.mark.parametrize("name", ["motor-art", "motor-som"])
def test_the_index_is_kept_and_takes_in_a_case_without_learning_again(cli, name):
    rng = np.random.default_rng(0)
    rows = [
        f"{x + rng.normal():.3f},{y + rng.normal():.3f},{fault}"
        for fault, x, y in (("unbalance", 90, 20), ("misalignment", 20, 90))
        for _ in range(60)
    ]
    Path("cases.csv").write_text("\n".join(["first,second,diagnosis", *rows]))
    cli("import", "b.db", "cases.csv")

    def nearest(x, y):
        values = f"--set=first={x}", f"--set=second={y}"
        return cli("diagnose", "b.db", *values, "--method", name, "--json").json[0]["cases"][0]

    before = nearest(90, 20)
    cli("add", "b.db", "--set=first=85", "--set=second=85", "--diagnosis=misalignment")
    assert nearest(85, 85)["id"] == 121
    assert nearest(90, 20) == before
    with cbr.open("b.db") as base:
        assert len(load_snapshot(base.store, repr(base.method(name)))["index"]["members"]) == 120


def test_a_simulated_bearing_fault_is_found_by_its_lines(tmp_path):
    with cbr.open(tmp_path / "b.db", create=True) as base:
        base.import_cases((c for c in plant_recordings() if c.evidence.machine[0] == "P"), "pumps")
        query = base.query(new_recording().evidence)
        for name in "motor-art", "motor-som":
            answer = base.memory.diagnoser(base.method(name)).answer(query)
            assert answer.diagnoses[0].diagnosis == "outer race"
            assert any("outer-race" in why.feature for why in answer.cases[0].why)
