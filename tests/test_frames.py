"""Frames and arrays go the same way as files, and results come out as frames."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile

import cbr
from casebase.model import Case, Evidence, Observation
from casebase.read import read_recording, read_series, read_spectrum
from cbr.engine.reading_import import import_readings
from cbr.engine.route import diagnose_route
from cbr.evaluate import evaluate
from cbr.evaluate.report import write_report

RATE = 25600
TIMES = np.arange(8192) / RATE
WAVE = np.float32(np.sin(2 * np.pi * 50 * TIMES) + np.random.default_rng(0).normal(size=8192))
CYCLE = np.c_[np.linspace(0, 5, 20), np.cos(np.arange(20))]


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with cbr.open("b.db", create=True) as opened:
        yield opened


@pytest.fixture
def pumps():
    heat = np.random.default_rng(0).normal(size=24) + 12 * [20, 90]
    machines = [f"P-{at // 6}" for at in range(24)]
    return pd.DataFrame({"machine": machines, "heat": heat, "diagnosis": 12 * ["fine", "hot"]})


def test_a_frame_gives_the_cases_of_its_file(base, pumps):
    pumps.to_csv("pumps.csv", index=False)
    assert base.import_table(pumps).added == 24
    assert base.import_table("pumps.csv").added == 0
    assert base.import_table(pumps.sample(frac=1, random_state=0)).added == 0


def test_numbered_columns_and_fractions_beside_decimal_commas(base):
    frame = pd.DataFrame([["a", 1.234, "12,5"], ["b", 2.345, "1.234,5"]])
    base.import_table(base.table(frame, {0: "diagnosis"}, ignore=[2]))
    assert base.case(1).evidence.measurements == {"1": 1.234}


def test_every_type_of_column(base):
    frame = pd.DataFrame(
        {
            "diagnosis": pd.Categorical(["seal", "belt"]),
            "heat": np.array([0.1, np.nan], np.float32),
            "starts": pd.array([None, 7], "Int64"),
            "gear": pd.Categorical([3, None]),
            "loud": pd.array([True, None], "boolean"),
            "date": pd.to_datetime(["2025-04-03 14:00:00.123456789+02:00", None]),
            "codes": [np.array(["0042", "E 1"]), []],
            "text": pd.array([None, '=1,5 "größer"\nline'], "string"),
            "run up (s)": pd.to_timedelta([90, None], "s"),
            "downtime_hours": pd.to_timedelta(["30h", None]),
        },
        pd.Index(["P-1", "P-2"], name="machine"),
    )
    base.import_table(frame)
    seal, belt = base.cases()
    assert seal.evidence.measurements == {
        "heat": 0.1,
        "gear": "3",
        "loud": "true",
        "run up (s)": 90,
    }
    assert (seal.evidence.machine, seal.evidence.codes) == ("P-1", ("0042", "E 1"))
    assert seal.evidence.date.startswith("2025-04-03T12:00")
    assert float(seal.meta["downtime_hours"]) == 30
    assert (belt.evidence.measurements, belt.evidence.date) == ({"starts": 7}, None)
    assert (belt.evidence.text, belt.evidence.codes) == (frame.text.iloc[1], ())

    out = cbr.to_frame(base.cases())
    assert (out.index.tolist(), out.date.dtype.kind, out.heat.dtype.kind) == ([1, 2], "M", "f")
    with cbr.open("again.db", create=True) as again:
        again.import_table(out)
        assert [case.evidence for case in again.cases()] == [seal.evidence, belt.evidence]
    row = frame.drop(columns="diagnosis").iloc[1]
    assert base.diagnose(**row).diagnoses[0].diagnosis == "belt"


@pytest.mark.parametrize(
    ("index", "key", "date"),
    [
        (pd.Index([7, 3]), None, None),
        (pd.Index(["a", "b"]), "a", None),
        (pd.Index([7, 3], name="id"), "7", None),
        (pd.date_range("2025-01-02", periods=2), None, "2025-01-02"),
        (pd.date_range("2025-01-02", periods=2, name="time"), None, "2025-01-02"),
        (pd.period_range("2025-01", periods=2, freq="M"), None, "2025-01-01"),
    ],
)
def test_an_index_counts_if_it_means_something(base, index, key, date):
    base.import_table(pd.DataFrame({"diagnosis": ["a", "b"], "heat": [1.5, 2.5]}, index))
    case = base.case(1)
    assert (case.key, case.evidence.date, case.evidence.measurements) == (key, date, {"heat": 1.5})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame(), "is empty"),
        (np.zeros((2, 2)), "not a ndarray"),
        (pd.DataFrame([["a", 1, 2]], columns=["diagnosis", "x", "x"]), "two columns named 'x'"),
        (pd.DataFrame({"diagnosis": ["a", "b"], "x": [1.5, np.inf]}), "row 2, column 'x'"),
        (pd.DataFrame({"diagnosis": ["a"], "x": [WAVE]}), "row 1, column 'x': it holds an array"),
        (pd.DataFrame({"diagnosis": ["a"], "series": [np.zeros((2, 2, 2))]}), "shape"),
        (pd.DataFrame({"diagnosis": ["a"], "recording": [WAVE]}), "row 1: .* sample.rate"),
    ],
)
def test_a_bad_frame_is_named_and_adds_nothing(base, table, message):
    with pytest.raises(cbr.InputError, match=message):
        base.import_table(table)
    assert base.diagnoses() == {}


def test_cells_hold_arrays_or_paths(base):
    soundfile.write("b.wav", WAVE[::-1], RATE, "FLOAT")
    frame = pd.DataFrame(
        {"diagnosis": list("abc"), "signal": [WAVE, "b.wav", None], "sample_rate": RATE}
    )
    frame["series"] = [None, None, pd.DataFrame(CYCLE)]
    for added in 3, 0:
        assert base.import_table(base.table(frame, {"signal": "recording"})).added == added
    soundfile.write("a.wav", WAVE, RATE, "FLOAT")
    assert base.diagnose(recording="a.wav", method="knn").cases[0].similarity == 1
    assert base.diagnose(series=CYCLE, method="knn").cases[0].similarity == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"recording": WAVE, "sample_rate": RATE},
        {"recording": WAVE[None], "sample_rate": np.int64(RATE)},
        {"recording": WAVE.tolist(), "sample_rate": RATE},
        {"recording": pd.Series(WAVE), "sample_rate": RATE},
        {"recording": pd.Series(WAVE, TIMES)},
        {"recording": pd.Series(WAVE, pd.to_timedelta(TIMES, "s"))},
        {"recording": pd.Series(WAVE, pd.Timestamp("2025-01-01") + pd.to_timedelta(TIMES, "s"))},
        {"recording": pd.DataFrame({"time (ms)": 1000 * TIMES, "de": WAVE})},
        {"inspection": pd.DataFrame({"point": ["DE"], "recording": [WAVE], "sample_rate": RATE})},
    ],
)
def test_a_recording_in_memory(base, fields):
    recording = read_recording(base.evidence(fields).signals[0].content)
    assert recording.rate == pytest.approx(RATE)
    assert recording.samples[:, 0] == pytest.approx(WAVE) and not recording.warnings


def test_series_and_spectra_in_memory(base):
    def read(series):
        return read_series(base.add(diagnosis="a", series=series).evidence.series)

    assert (read(CYCLE).values == CYCLE).all()
    assert read(pd.Series([1, None, 3], dtype="Int64")).values.shape == (3, 1)
    minutes = pd.date_range("2025-01-01", periods=20, freq="min", tz="UTC")
    timed = read(pd.DataFrame(CYCLE, minutes, ["load", "101"]).assign(on=True))
    assert timed.sensors == ("load", "sensor 101", "on") and (np.diff(timed.times) == 60).all()
    lines = pd.Series(abs(WAVE[:400]), pd.Index(np.arange(400) / 2, name="frequency (Hz)"))
    assert read_spectrum(base.evidence({"spectrum": lines}).signals[0].content)
    first = base.diagnose(series=CYCLE, method="knn")
    assert base.diagnose(after=first.query_id, series=CYCLE + 1, method="knn").cases


def test_queries_costs_folds_and_routes_are_frames_too(base, pumps):
    base.import_table(pumps)
    answers = base.diagnose_table(pumps[:4], method="knn")
    assert cbr.to_frame(answers).diagnosis.tolist() == pumps.diagnosis[:4].tolist()
    assert cbr.to_frame(answers[0].cases).similarity[0] == 1
    costs = pd.DataFrame({"run": [0, 100], "stop": [10, 10]}, ["fine", "hot"])
    assert base.diagnose(heat=90, costs=costs, method="knn").decision.action == "stop"
    folds = pd.DataFrame({"case": range(1, 25), "fold": 12 * [1] + 12 * [2]})
    found = evaluate(base, "knn", folds=folds, baselines=False)
    assert list(found) == ["knn"] and dict(found)["knn"].accuracy == 1
    assert cbr.to_frame(found).loc["knn", "n"] == 24
    assert len(diagnose_route(base, pumps[::6], keep=False).visits) == 4
    import_readings(
        base, base.table(pumps[:3].assign(age=[1, 2, 3]).drop(columns="diagnosis"), readings=True)
    )
    assert "reading" in base.history()[0].summary


def test_the_report_says_that_some_evidence_was_not_compared(base, pumps, tmp_path):
    base.import_table(pumps)
    seen = [Observation("measurements", {"heat": 21.0}), Observation("smell", "burnt")]
    base.add_case(Case(Evidence(observations=seen), "fine"))
    write_report(evaluate(base, "knn", baselines=False), "r.html")
    assert "evidence that is not compared" in (tmp_path / "r.html").read_text("utf-8")


def test_pandas_is_not_loaded_for_those_who_give_no_frame(tmp_path):
    script = (
        "import sys, numpy, cbr; base = cbr.open('b.db', create=True);"
        "base.add(diagnosis='a', series=numpy.eye(4));"
        "base.diagnose(series=numpy.eye(4), method='knn');"
        "assert 'pandas' not in sys.modules; import pandas"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_answers_line_up_with_a_shuffled_frame_that_has_an_empty_row(base, pumps):
    base.import_table(pumps)
    asked = pumps.sample(frac=1, random_state=0)[["heat"]]
    asked.iloc[2] = np.nan
    for table in (asked, base.table(asked, solved=False)):
        said = cbr.to_frame(base.diagnose_table(table))
        assert said.index.equals(asked.index)
        assert said.diagnosis.dropna().equals(pumps.diagnosis[asked.dropna().index])


def test_a_base_is_no_frame(base):
    with pytest.raises(cbr.InputError, match="Give answers, cases or an evaluation"):
        cbr.to_frame(base)


def test_a_bare_similarity_serves_as_a_method(base, pumps):
    class Gap:
        def learn(self, cases, labels, features):
            return {}

        def compare(self, learned, query, cases):
            return 1 / (1 + np.abs(cases - query).sum(axis=1))

    base.import_table(pumps)
    assert base.diagnose(heat=90, method=Gap()).method == "Gap"
    assert evaluate(base, {"mine": Gap()})["mine"].accuracy == 1


def test_a_category_that_no_case_has_is_named_and_counts_as_missing(tmp_path):
    oils = pd.DataFrame({"diagnosis": 30 * ["water", "burnt"], "colour": 30 * ["milky", "black"]})
    with cbr.open(tmp_path / "oil.db", create=True) as base:
        base.import_table(oils.assign(heat=np.random.default_rng(0).normal(60, 2, 60)))
        assert base.diagnose(colour="Black", heat=60).warnings == []
        alone, beside = base.diagnose(colour="blak"), base.diagnose(colour="blak", heat=60)
        assert (alone.status, alone.diagnoses) == ("unknown", [])
        assert beside.diagnoses == base.diagnose(heat=60).diagnoses
        assert all("'blak' for colour" in each.warnings[0] for each in (alone, beside))


def test_an_import_takes_a_mapping_and_columns_to_ignore(tmp_path):
    frame = pd.DataFrame({"label": ["leak"], "heat": [60.5], "lot": [7.5]})
    with cbr.open(tmp_path / "mapped.db", create=True) as base:
        base.import_table(frame, mapping={"label": "diagnosis"}, ignore=["lot"])
        [case] = base.cases()
    assert (case.diagnosis, case.evidence.measurements) == ("leak", {"heat": 60.5})
    with pytest.raises(cbr.InputError, match="takes a base"):
        evaluate(frame)
