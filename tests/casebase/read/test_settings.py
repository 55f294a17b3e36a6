"""What a header, a property or a variable says about the channels beside it."""

import io

import h5py
import numpy as np
import pytest

from casebase.errors import InputError
from casebase.model import RecordingFile
from casebase.read import describe_file, holds_spectrum, read_spectrum
from tests.casebase.read.writers import G, attached, csv, hdf5, mat, read, saved, tdms, wave, xlsx

T = np.arange(2000) / 2000
X = wave(T) / 2
COUNTS = np.round(X * 1000)
LINES = np.where(np.arange(2000) == 100, 1.01, abs(X) / 50)
# Each takes the values of a channel, and its settings.
FORMS = {
    "csv": lambda x, said: csv("".join(f"{k}: {v}\n" for k, v in said.items()) + "acc\n", x),
    "cells": lambda x, said: csv("".join(f"{k},{v}\n" for k, v in said.items()) + "\nacc\n", x),
    "xlsx": lambda x, said: xlsx(Log=[*said.items(), [], ["acc"], *zip(x)]),
    "mat": lambda x, said: mat(acc=x, **{k.replace(" ", "_"): v for k, v in said.items()}),
    "npz": lambda x, said: saved(np.savez, acc=x, **said),
    "hdf5": lambda x, said: hdf5({"/": said}, acc=x),
    "tdms": lambda x, said: tdms({"acc": (x, said)}),
}
IN_G = {"fs": 2000, "unit": "g"}


def each_of(*values):
    return pytest.mark.parametrize("data", values, ids=range(len(values)))


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


@pytest.mark.parametrize(
    "key", ["gain", "conversion", "Calibration factor", "Factor", "Cal", "YMULT", "Scale factor"]
)
def test_a_scale_that_may_multiply_or_divide_is_questioned(form, key):
    for values, unit in ((COUNTS, None), (COUNTS + 0.25, "m/s²")):
        data = form(values, IN_G | {key: 0.001})
        recording = read(data)
        assert recording.unit == unit
        assert [f"'{key.lower()}' was not applied" in w for w in recording.warnings] == [True]
        np.testing.assert_allclose(read(data, unit="mg").samples[:, 0], X * G, atol=0.01)


@pytest.mark.parametrize(
    "line",
    [
        *("Gain 1: 0.001", "Gain1,0.001", "Gain CH1: 0.001", "Multiplier: x0.001"),
        *("Scale = *0.001", "Scale: 1:1000", "Scale,1/1000"),
    ],
)
def test_a_scale_is_found_behind_a_channel_or_a_times_sign(line):
    recording = read(csv(f"fs: 2000\nunit: g\n{line}\nacc\n", COUNTS))
    assert recording.unit is None
    assert ["was not applied" in warning for warning in recording.warnings] == [True]


def test_a_time_of_day_in_the_header_is_no_channel():
    recording = read(csv("Started 10:30, sample rate 2000 Hz\nacc1,acc2\n", X, X))
    assert recording.rate == 2000


@pytest.mark.parametrize(
    "scale",
    [
        {"Counts per g": 1000},
        {"g per count": 0.001},
        {"Sensitivity": "1000 LSB/g"},
        {"Resolution": "1 mg/LSB"},
    ],
    ids=str,
)
def test_a_scale_that_names_its_counts_is_applied(form, scale):
    for unit in ({}, {"unit": "g"}):
        recording = read(form(COUNTS, {"fs": 2000} | unit | scale))
        assert (recording.unit, recording.warnings) == ("m/s²", ())
        np.testing.assert_allclose(recording.samples[:, 0], X * G, atol=0.01)


@pytest.mark.parametrize(
    "line",
    [
        "Sensitivity: 100 mV/g",
        "Crest factor: 3.1",
        "Calibration: 2024-05-01",
        "Full scale: 16 g",
        "Gain: 1",
        "Counts per rev: 1024",
        "Decimation: 1",
        "Number of samples: 2,000",
        "Delta f: 0.5 Hz",
        "dt: 0.5",
        "Unit: g, Range: 16",
    ],
)
def test_ordinary_settings_change_nothing(line):
    recording = read(csv(f"fs: 2000\nUnit: g\n{line}\nacc\n", X))
    assert (recording.unit, recording.rate, recording.warnings) == ("m/s²", 2000, ())


BOTH = np.column_stack([X, X])


@each_of(
    csv("fs,2000\nUnit,g,mm/s\n\nfirst,second\n", X, X),
    csv("Units: g, mm/s\nfs: 2000\na,b\n", X, X),
    csv("Units: g mm/s\nfs: 2000\na,b\n", X, X),
    csv("Unit,g,mm/s\ntime,a,b\n", T, X, X),
    csv("Unit,ms,g,mm/s\ntime,a,b\n", T * 1000, X, X),
    csv("Unit,,g,mm/s\ntime,a,b\n", T, X, X),
    csv("time,a,b\nUnit,g,mm/s\n", T, X, X),
    csv("Channel 2 unit: mm/s\nChannel 1 unit: g\ntime,a,b\n", T, X, X),
    csv("CH0 Unit,g\nCH1 Unit,mm/s\ntime,a,b\n", T, X, X),
    csv("CH1 unit: mm/s\nCH2 unit: V\nCH3 unit: g\ntime,CH3,CH1\n", T, X, X),
    csv("Channel: 1\nUnit: g\nChannel: 2\nUnit: mm/s\ntime,a,b\n", T, X, X),
    csv("X unit: g\nY unit: mm/s\ntime,x,y\n", T, X, X),
    csv("b unit: mm/s\na unit: g\ntime,a,b\n", T, X, X),
    xlsx(Log=[["Unit", "g", "mm/s"], [], ["time", "a", "b"], *zip(T, X, X, strict=True)]),
    mat(x=BOTH, fs=2000, units=np.array(["g", "mm/s"], object)),
    mat(a=X, b=X, fs=2000, a_unit="g", b_unit="mm/s"),
    saved(np.savez, x=BOTH, fs=2000, units=["g", "mm/s"]),
    hdf5({"x": {"units": ["g", "mm/s"], "fs": 2000}}, x=BOTH),
)
def test_each_channel_has_its_own_unit(data):
    found = [read(data, channel=each) for each in "01"]
    assert [(each.unit, each.rate) for each in found] == [("m/s²", 2000), ("mm/s", 2000)]
    with pytest.raises(InputError, match=r"different things|several waveforms"):
        read(data)


def test_units_that_fit_no_channel_are_not_used():
    recording = read(csv("Unit,g,mm/s\ntime,a,b,c\n", T, X, X, X))
    assert recording.unit is None
    assert "not for which channel" in recording.warnings[0]


def test_each_channel_has_its_own_scale():
    recording = read(csv("Counts per g,1000,2000\n\ntime,a,b\n", T, COUNTS, 2 * COUNTS))
    np.testing.assert_allclose(recording.samples, BOTH * G, atol=0.01)


def test_a_scale_is_not_for_the_times():
    recording = read(mat(t=np.arange(2000) * 500, time_unit="us", x=COUNTS, counts_per_g=1000))
    assert (recording.rate, recording.unit) == (2000, "m/s²")


def test_counts_take_no_unit_from_further_up():
    assert read(mat(**IN_G, run={"x": COUNTS, "gain": -0.001})).unit is None


def test_line_numbers_are_no_frequencies_and_amp_is_no_current():
    data = csv("X unit,Hz\nDelta X,0.5\nline,Amp\n", np.arange(2000), LINES)
    found = read_spectrum(RecordingFile(attached(data)))
    assert (found.frequencies[-1], found.amplitudes.shape, found.unit) == (999.5, (2000, 1), None)


def test_counts_in_a_spectrum():
    def spectrum(line, **details):
        data = csv(f"{line}\nfrequency (Hz),a (g rms)\n", T * 1000, np.round(LINES * 1000))
        return read_spectrum(RecordingFile(attached(data), **details))

    assert spectrum("Gain: 0.001").unit is None
    for found in (spectrum("Gain: 0.001", unit="mg"), spectrum("Scale: 1 mg/LSB")):
        assert found.amplitudes.max() == pytest.approx(1.01 * G)


def test_each_spectrum_has_its_own_unit():
    data = csv("Unit,g rms,mm/s pk\n\nfrequency (Hz),a,b\n", T * 1000, LINES, LINES)
    found = [read_spectrum(RecordingFile(attached(data), each)) for each in "ab"]
    assert [each.unit for each in found] == ["m/s²", "mm/s"]
    assert [each.amplitudes.max() for each in found] == pytest.approx([1.01 * G, 1.01 / 2**0.5])


@pytest.mark.parametrize(
    ("said", "peak"),
    [
        ({"X unit": "Hz", "Delta f": 0.5}, 50),
        ({"X unit": "Hz", "Delta X": 0.5, "X0": 10}, 60),
        ({"X unit": "CPM", "Delta X": 30}, 50),
        ({"df": "30 CPM", "Sample rate": 2560, "Number of samples": 5120}, 50),
    ],
    ids=str,
)
def test_a_spectrum_in_one_column(form, said, peak):
    data = form(LINES, said | {"Y unit": "mm/s rms"})
    assert holds_spectrum(attached(data))
    found = read_spectrum(RecordingFile(attached(data)))
    assert found.frequencies[found.amplitudes.argmax()] == pytest.approx(peak)
    assert (found.unit, found.warnings) == ("mm/s", ())
    with pytest.raises(InputError, match="holds a spectrum"):
        read(data, sample_rate=2560)


@pytest.mark.parametrize(
    "said", [{"Decimation": 4}, {"Sample rate": 2000}, {"dt": 0.0005}], ids=str
)
def test_two_rates_are_asked_about(form, said):
    data = form(X, {"fs": 8000} | said)
    with pytest.raises(InputError, match=r"2000 and 8000 Hz\. Give the true one"):
        read(data)
    assert "two sample rates" in describe_file(attached(data))[0].note
    assert read(data, sample_rate=2000).rate == 2000


def test_two_rates_are_not_one_for_each_channel():
    with pytest.raises(InputError, match="two sample rates"):
        read(csv("fs: 8000\nSample rate: 2000\na,b\n", X, X), channel="a")


def test_times_settle_two_rates():
    assert read(csv("fs: 8000\nDecimation: 4\ntime (s),acc\n", T, X)).rate == 2000


@each_of(
    tdms({"acc": (X, {"wf_increment": 0.0005, "Sample rate": 8000})}),
    hdf5({"/": {"fs": 8000}, "acc": {"fs": 2000}}, acc=X),
)
def test_a_channels_own_rate_wins_aloud(data):
    recording = read(data)
    assert recording.rate == 2000
    assert "also states a rate of 8000 Hz" in recording.warnings[0]


@each_of(
    mat(x=BOTH, fs=[2000, 4000]),
    saved(np.savez, x=BOTH, fs=[2000, 4000]),
    hdf5(x=BOTH, dt=[0.0005, 0.00025]),
    hdf5({"x": {"fs": [2000, 4000]}}, x=BOTH),
    csv("Channel 1 sample rate: 2 kHz\nChannel 2 sample rate: 4 kHz\na,b\n", X, X),
)
def test_a_rate_for_each_channel(data):
    assert [read(data, channel=each).rate for each in "01"] == [2000, 4000]


STEPS = (np.arange(2000) * 500).astype("m8[us]")


@each_of(
    saved(np.savez, offsets=STEPS, x=X),
    saved(np.savez, dt=STEPS[1], x=X),
    hdf5(t=STEPS.astype(h5py.opaque_dtype(STEPS.dtype)), x=X),
    hdf5({"time": {"units": "milliseconds since 2025-03-01"}}, time=T * 1000, x=X),
)
def test_lengths_of_time(data):
    recording = read(data)
    assert (recording.rate, recording.samples.shape, recording.warnings) == (2000, (2000, 1), ())


def test_fewer_samples_than_stated(form):
    assert "2,000 of 4,096" in read(form(X, IN_G | {"Number of samples": 4096})).warnings[0]


FILLED = np.where(np.arange(2000) // 3 == 200, -9999, COUNTS)


def never_written():
    with h5py.File(stream := io.BytesIO(), "w") as file:
        array = file.create_dataset("x", (2000,), "i2", fillvalue=-9999)
        array[:600], array[603:] = COUNTS[:600], COUNTS[603:]
    return stream.getvalue()


@each_of(
    hdf5({"x": {"_FillValue": np.int16([-9999])}}, x=FILLED.astype("i2")),
    hdf5({"x": {"missing_value": -19998, "scale_factor": 0.5}}, x=2 * FILLED),
    never_written(),
    mat(x=FILLED, fill_value=-9999),
    csv("Missing value: -9999\nacc\n", FILLED),
)
def test_a_fill_value_is_a_gap(data):
    recording = read(data, sample_rate=2000)
    assert ["lacks 3 samples" in each for each in recording.warnings] == [True]
    np.testing.assert_allclose(recording.samples[:, 0], COUNTS, atol=30)


@pytest.mark.parametrize(
    "data",
    [
        mat(f=T * 60_000, amp=LINES, f_unit="CPM"),
        hdf5({"/": {"frequency_units": "CPM"}}, freq=T * 60_000, amp=LINES),
        hdf5(**{"freq": T * 60_000, "freq_unit": "CPM", "point/amp": LINES}),
        csv("f unit: CPM\nf,amp\n", T * 60_000, LINES),
    ],
    ids=lambda _: "",
)
def test_the_unit_of_the_frequencies_may_be_a_setting(data):
    found = read_spectrum(RecordingFile(attached(data)))
    assert found.frequencies[-1] == pytest.approx(999.5)


@pytest.mark.parametrize(("header", "size"), [("ax_mg", G / 1000), ("Einheit;m/s²\nacc", 1)])
def test_other_spellings_of_a_unit(header, size):
    recording = read(csv(f"fs: 2000\n{header}\n", X))
    assert recording.unit == "m/s²"
    np.testing.assert_allclose(recording.samples[:, 0], X * size, atol=1e-6)


def test_a_unit_that_changes_is_named_as_the_cause():
    with pytest.raises(InputError, match="unit changes partway"):
        read(tdms(*({"acc": (X, {"unit_string": unit})} for unit in ("g", "m/s2"))))
