"""Every format's time axis leads to the right rate, or to a question."""

import numpy as np
import pytest

from casebase.errors import InputError
from casebase.read import describe_file, read_series
from tests.casebase.read.writers import (
    G,
    attached,
    csv,
    described,
    hdf5,
    lvm,
    mat,
    read,
    saved,
    tdms,
    uff,
    wave,
    xlsx,
)

T = np.arange(2000) / 2000
X = wave(T)
# Each takes times, values and the unit of the times.
TITLED = {
    "csv": lambda t, x, unit: csv(f"time ({unit}),acc\n", t, x),
    "row of units": lambda t, x, unit: csv(
        f"Zeit;acc\n[{unit}];[-]\n", t, x, separator=";", decimal=","
    ),
    "xlsx": lambda t, x, unit: xlsx(Log=[[f"Time [{unit}]", "acc"], *zip(t, x, strict=True)]),
    "mat": lambda t, x, unit: mat(t=t, x=x, time_unit=unit),
    "npz": lambda t, x, unit: saved(np.savez, **{"x": x, f"time_{unit}": t}),
    "hdf5": lambda t, x, unit: hdf5({"time": {"units": unit}}, acc=x, time=t),
    "tdms": lambda t, x, unit: tdms({"Time": (t, {"unit_string": unit}), "acc": x}),
    "uff": lambda t, x, unit: uff(x, times=t, unit=unit, y="NONE", binary=True),
    "lvm": lambda t, x, unit: lvm((t, x, {"X_Unit_Label": unit, "Y_Unit_Label": ""})),
}
STEPPED = {
    "tdms step": lambda t, x, u: tdms({"acc": (x, {"wf_increment": t[1], "wf_xunit_string": u})}),
    "lvm dimension": lambda t, x, unit: lvm((t, x, {"X_Dimension": f"Time ({unit})"})),
    "uff step": lambda t, x, unit: uff(x, t[1], unit=unit),
    "lvm step": lambda t, x, unit: lvm((t, x, {"X_Unit_Label": unit}), x_column=False),
}
UNTITLED = {
    "bare csv": lambda t, x, _: csv("", t, x),
    "npy": lambda t, x, _: saved(np.save, np.column_stack([t, x])),
    "mat matrix": lambda t, x, _: mat(rec=np.column_stack([t, x])),
}
WITH_UNIT, WITH_TIMES = TITLED | STEPPED, TITLED | UNTITLED


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("csv_rate_space.csv", [("acc (g)", 2048, 25_600)]),
        ("csv_rate_MS.csv", [("acc (g)", 2048, 2_500_000)]),
        ("csv_rate_per_min.csv", [("acc (g)", 2048, 8192 / 60)]),
        ("tdms_step_ms.tdms", [("run/acc", 2000, 2000)]),
        ("tdms_rate_changes.tdms", [(f"capture {n}/run/acc", 2048, 512 * 4**n) for n in (1, 2)]),
        ("mat_time_gap.mat", [("rec:1", 2045, 2048)]),
        ("lvm_snapshots.lvm", [(f"capture {n}/acc", 1000, 2048) for n in (1, 2, 3)]),
    ],
)
def test_reported_files(name, expected):
    assert described(name) == expected
    for channel, _, rate in expected:
        assert read(name, channel=channel, sample_rate=rate).rate == rate


@pytest.mark.parametrize(("name", "lost"), [("mat_time_gap.mat", 3), ("lvm_gap.lvm", 100)])
def test_reported_gaps(name, lost):
    recording = read(name)
    assert (recording.samples.shape, recording.rate) == ((2048, 1), 2048)
    assert f"{lost} samples are missing" in recording.warnings[0]


@pytest.mark.parametrize(
    ("line", "rate"),
    [
        ("Sample rate: 25\u202f600 Hz", 25_600),
        ("Sample rate: 25\xa0600,0 Hz", 25_600),
        ("Sample rate: 25'600", 25_600),
        ("Sample rate: 25,600 Hz", 25_600),
        ("Sample rate: 2,048 Hz", 2048),
        ("Sample rate: 1 000 000 S/s", 1e6),
        ("Sample rate: 2,048 kHz", 2048),
        ("# Sampling frequency = 25,6 kHz, 3 channels", 25_600),
        ("Sample rate: 51.2 kS/s", 51_200),
        ("Sample rate: 51.2kSa/s", 51_200),
        ("Scan rate: 10 ksps", 10_000),
        ("Sample rate: 1.25 MHz", 1_250_000),
        ("Sample rate: 25.6k", 25_600),
        ("Sample rate: 2.56E+4 samples per second", 25_600),
        ("Sample rate: 120000 samples/min", 2000),
        ("Sample rate (1/min): 120000", 2000),
        ("Sample rate [kS/s]\t12.8", 12_800),
        ("Sample rate in kHz: 12.8", 12_800),
        ("Sample rate: 12.8 (kHz)", 12_800),
        ("fs_kHz=12.8", 12_800),
        ("Sample rate,25.6,kHz", 25_600),
        ("Sample rate: 25.6,kHz", 25_600),
        ('"Sample rate","25,600"', 25_600),
        ("Abtastrate;25,6;kHz", 25_600),
        ("fs,1000,rpm,1480", 1000),
        ("rpm=1480 fs=1000 gain=2", 1000),
        ("Pump 3, Sample rate: 4096 Hz", 4096),
        ("Sample interval: 39.0625 µs", 25_600),
        ("Sample interval: 0,5 msec", 2000),
        ("dt = .0005", 2000),
        ("dt = 1/25600 s", 25_600),
        ("Sample interval: 1/2,048 s", 2048),
        ("Max sample rate: 51200\nSample rate: 20 kilohertz", 20_000),
        ("dt: 0.0005\nSample rate: 2048", 2048),
    ],
)
def test_a_rate_as_people_write_it(line, rate):
    assert read(csv(f"{line}\nacc (g)\n", X)).rate == rate


def test_the_cells_settle_the_mark_in_a_header_line():
    assert read(csv("Sample rate: 25.600 Hz\nacc\n", X, decimal=",")).rate == 25_600
    assert read(csv("Speed: 1.485 rpm\nfs: 2000\nacc\n", X, decimal=",")).rpm == 1485


@pytest.mark.parametrize(
    "data",
    [
        xlsx(Log=[["Sample rate", 25.6, "kHz"], [], ["acc"], *zip(X)]),
        mat(x=X, fs="25 600 Hz"),
        mat(x=X, fs_khz=25.6),
        mat(x=X, Tinterval=1 / 25_600),
        mat(x=X, fs=25.6, fs_unit="kHz"),
        mat(x=X, dt=39.0625, time_unit="us"),
        hdf5({"fs": {"units": "kHz"}}, acc=X, fs=25.6),
        hdf5({"acc": {"sampling_rate": 25_600}}, acc=X),
        hdf5({"/": {"Sample rate": "25.6 kS/s"}}, acc=X),
        tdms({"acc": (X, {"Sample Rate": "25,6 kHz"})}),
    ],
    ids=lambda _: "",
)
def test_settings_of_other_formats(data):
    assert read(data).rate == 25_600


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (csv("Sample rate: 256 samples/rev\nacc\n", X), "does not state"),
        (csv("time (ticks),acc\n", np.arange(2000) * 40, X), "is in 'ticks'"),
        (csv("X,Y\n", T, X), "does not state"),
        (csv("fs: 1000\nfs: 2000\nacc\n", X), "two sample rates"),
        (csv("Sample rate,1000,2000\na,b\n", X, X), "different sample rates"),
        (csv("fs: 1000\ntime (s),acc\n", T, X), "1000 Hz, but its times give 2000"),
        (uff(X, 0.01, unit="rev", kind=0), "is in 'rev'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rate_is_not_guessed(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize("form", WITH_UNIT)
@pytest.mark.parametrize(("unit", "size"), [("ms", 1e-3), ("µs", 1e-6), ("min", 60)])
def test_the_unit_of_the_axis(form, unit, size):
    recording = read(WITH_UNIT[form](T / size, X, unit))
    assert recording.rate == pytest.approx(2000, rel=1e-3)
    assert (recording.samples.shape, recording.warnings) == ((2000, 1), ())


@pytest.mark.parametrize("form", WITH_UNIT)
def test_an_axis_that_counts_samples_gives_no_rate(form):
    data = WITH_UNIT[form](np.arange(2000.0), X, "samples")
    with pytest.raises(InputError, match="does not state its sample rate"):
        read(data)
    recording = read(data, sample_rate=2000)
    assert (recording.samples.shape, recording.warnings) == ((2000, 1), ())


@pytest.mark.parametrize("form", WITH_TIMES)
@pytest.mark.parametrize("lost", [1, 40])
def test_gaps_are_filled_and_counted(form, lost):
    kept = np.r_[:700, 700 + lost : 2000]
    recording = read(WITH_TIMES[form](T[kept], X[kept], "s"))
    assert (recording.rate, recording.samples.shape) == (2000, (2000, 1))
    np.testing.assert_allclose(recording.samples[kept, 0], X[kept], atol=1e-3)
    assert f"({lost} sample" in recording.warnings[0]


BROKEN = {
    "pause": (np.r_[T[:900], 60 + T[:1100]], 2000),
    "restart": (np.r_[T[:900], T[:1100]], 2000),
    "faster": (np.r_[T[:900], T[900] + T[:1100] / 4], 8000),
    "slower": (np.r_[T[:900], T[900] + T[:1100] * 2], 1000),
    "slower after a pause": (np.r_[T[:900], 0.5 + T[:1100] * 2], 1000),
}


@pytest.mark.parametrize("form", WITH_TIMES)
@pytest.mark.parametrize("how", BROKEN)
def test_captures_are_chosen_not_joined(form, how):
    times, rate = BROKEN[how]
    data = WITH_TIMES[form](times, X, "s")
    with pytest.raises(InputError, match=r"2 captures.*channel='capture 1'"):
        read(data, sample_rate=2000)
    first, second = (read(data, channel=f"capture {n}") for n in (1, 2))
    assert (first.rate, second.rate) == pytest.approx((2000, rate), rel=1e-4)
    assert len(first.samples) in (900, 901)  # one sample belongs to both rates
    np.testing.assert_allclose(np.r_[first.samples, second.samples][:, 0], X, atol=1e-5)
    assert "only capture 2 was read" in second.warnings[0]


def at(seconds):
    start = np.datetime64("2025-03-01T10:00:00") + np.timedelta64(int(seconds * 1e6), "us")
    return {"wf_increment": 0.0005, "wf_start_time": start}


def stamped(seconds):
    return {"Date": "2025/03/01", "Time": f"10:00:{seconds:09.6f}"}


IN_BLOCKS = {
    "tdms": lambda start: tdms({"acc": (X[:1000], at(0))}, {"acc": (X[1000:], at(start))}),
    "lvm by X0": lambda start: lvm(
        (T[:1000], X[:1000], {}), (start + T[:1000], X[1000:], {}), x_column=False
    ),
    "lvm by time of day": lambda start: lvm(
        (T[:1000], X[:1000], stamped(0)), (T[:1000], X[1000:], stamped(start))
    ),
}


@pytest.mark.parametrize("form", IN_BLOCKS)
def test_blocks_are_joined_by_their_start_times(form):
    joined, gap = read(IN_BLOCKS[form](0.5)), read(IN_BLOCKS[form](0.51))
    assert (len(joined.samples), joined.rate, joined.warnings) == (2000, 2000, ())
    assert (len(gap.samples), gap.rate) == (2020, 2000)
    assert "20 samples are missing" in gap.warnings[0]
    assert [entry[1:] for entry in described(IN_BLOCKS[form](30))] == [(1000, 2000)] * 2


def test_a_stated_change_of_rate_counts_however_small():
    data = tdms(*({"acc": (X, {"wf_increment": 1 / rate})} for rate in (2000, 2000, 2048)))
    assert [entry[1:] for entry in described(data)] == [(4000, 2000), (2000, 2048)]


def test_uff_sets_of_one_sensor_are_captures_and_of_two_are_channels():
    assert read(uff(X, 0.0005) + uff(X, 0.0005, node=2)).samples.shape == (2000, 2)
    data = uff(X, 0.0005) + uff(-X, 0.0005, start=60)
    assert [entry[0] for entry in described(data)] == ["capture 1/acc 1", "capture 2/acc 1"]
    np.testing.assert_allclose(read(data, channel="capture 2").samples[:, 0], -G * X, atol=1e-3)


def test_a_capture_has_its_own_channels_and_tachometer():
    speeds = np.repeat([1000, 1500], 1000) + X
    data = csv("time,a,b,rpm\n", np.r_[T[:1000], 9 + T[:1000]], X, -X, speeds)
    recording = read(data, channel="capture 2;b")
    np.testing.assert_allclose(recording.samples[:, 0], -X[1000:], atol=1e-6)
    assert recording.tachometer.rpm.mean() == pytest.approx(1500, abs=1)
    for channel in ("a", "0", "capture 3", "capture 1;capture 2"):
        with pytest.raises(InputError, match="2 captures"):
            read(data, channel=channel)


@pytest.mark.parametrize(
    "data",
    [
        csv("time,a,time,b\n", T, X, T / 2, X),
        csv("t1 (s),a,t2 (ms),b\n", T, X, T * 500, X),
        mat(t_a=T, t_b=T / 2, a=X, b=X),
        tdms({"Time a": T, "a": X, "Time b": T / 2, "b": X}),
    ],
    ids=lambda _: "",
)
def test_each_channel_has_its_own_axis(data):
    assert [read(data, channel=each).rate for each in "ab"] == [2000, 4000]
    with pytest.raises(InputError, match=r"different sample rates|several waveforms"):
        read(data)


def test_a_counter_shows_lost_rows():
    kept = np.r_[:700, 705:2000]
    recording = read(csv("fs: 2000\nsample,acc\n", kept, X[kept]))
    assert recording.samples.shape == (2000, 1)
    assert "5 samples are missing" in recording.warnings[0]


def test_rows_without_a_time_are_gaps():
    recording = read(csv("time,acc\n", np.where(T == 0.25, np.nan, T), X))
    assert (len(recording.samples), recording.rate) == (2000, 2000)
    assert "1 row without a time" in recording.warnings[0]
    half = np.where(T < 0.5, 1, np.nan)
    assert read(csv("t1,a,t2,b\n", T, X, T * 2 * half, X * half), channel="b").rate == 1000


def test_a_time_channel_shows_the_gaps_that_a_step_hides():
    kept = np.r_[:700, 705:2000]
    data = tdms({"Time": T[kept], "acc": (X[kept], {"wf_increment": 0.0005})})
    assert "5 samples are missing" in read(data).warnings[0]


def test_a_header_in_the_middle_of_a_file():
    first, second = (csv(f"# fs: {rate}\nacc\n", X) for rate in (2000, 8000))
    assert "were joined" in read(first + first).warnings[0]
    with pytest.raises(InputError, match="two sample rates"):
        read(first + second)
    timed = csv("# fs: 2000\ntime,acc\n", T, X) + csv("# fs: 8000\ntime,acc\n", T / 4, X)
    assert [entry[2] for entry in described(timed)] == [2000, 8000]


def test_first_rows_with_a_word_are_no_header():
    data = csv("time,acc\n0,OVER\n0.0005,OVER\n0.001,OVER\n", T[3:], X[3:])
    with pytest.raises(InputError, match="row 2, column 'acc'"):
        read(data)


def test_other_clocks():
    seconds = np.arange(10_000) / 2000 + 0.4
    assert read(csv("time (s),acc\n", seconds // 1, wave(seconds))).rate == 2000
    assert read(csv("time (s),acc\n", (T * 2000 / 960).round(3), X)).rate == pytest.approx(
        960, 1e-3
    )
    np.testing.assert_allclose(read(csv("time,acc\n", T[::-1], X[::-1])).samples[:, 0], X, 0, 1e-6)
    stamps = np.datetime64("2025-03-01") + (np.arange(2000) * 500).astype("m8[us]")
    assert read(saved(np.savez, stamps=stamps, x=X)).rate == 2000
    dated = "date,time (s),acc\n" + "".join(f"2025-03-01,{t},{wave(t)}\n" for t in T)
    assert read(dated.encode()).rate == 2000


def test_a_rounded_step_is_said_and_yields_to_the_true_rate():
    data = lvm((T, X, {"Delta_X": "0.000020"}), x_column=False)
    assert "50000 Hz may be 2.5% off" in read(data).warnings[0]
    assert read(data, sample_rate=51_200).warnings == ()


@pytest.mark.parametrize(
    "data",
    [
        csv("time,acc (g)\n", T * 1000, X),
        csv("Sample rate: 2\nacc (g)\n", X),
        tdms({"acc": (X, {"wf_increment": 0.5, "unit_string": "g"})}),
        uff(X, 0.5),
        mat(x=X, fs=25.6),
    ],
    ids=lambda _: "",
)
def test_a_senseless_rate_is_questioned(data):
    with pytest.raises(InputError, match="makes no sense"):
        read(data)
    assert read(data, sample_rate=2000).rate == 2000


def test_a_slow_rate_is_used_only_if_file_and_user_agree():
    assert "makes no sense" in describe_file(attached(uff(X, 0.5)))[0].note
    assert "only 51.2 Hz" in read(mat(x=X, fs=51.2)).warnings[0]
    assert "agree" in read(uff(X, 0.1), sample_rate=10).warnings[0]
    with pytest.raises(InputError, match=r"25\.6 Hz makes no sense for vibration"):
        read(csv("acc (g)\n", X), sample_rate=25.6)
    assert read(csv("p\n", X), sample_rate=10, quantity="pressure").warnings == ()


def test_a_bare_time_column_takes_its_unit_from_the_stated_rate():
    for header, details in (("fs: 2000\n", {}), ("", {"sample_rate": 2000})):
        recording = read(csv(f"{header}time,acc\n", T * 1e6, X), **details)
        assert (recording.rate, recording.warnings) == (2000, ())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("csv_only_time.csv", "'X', 'Y', 'Z' are empty"),
        (csv("time,X,Y\n", T).replace(b"0\n", b"0,,\n"), "'X', 'Y' are empty"),
        (csv("time\n", T), "holds no waveform"),
        (csv("", T), "only ever rises"),
        (mat(t=T), "holds no waveform"),
        (saved(np.save, T), "only ever rises"),
        (tdms({"Time": T, "acc": np.zeros(0)}), "no data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_time_is_never_the_waveform(data, message):
    with pytest.raises(InputError, match=message):
        read(data, sample_rate=2000)


def test_an_axis_under_another_title_is_left_out_aloud():
    recording = read(csv("X,Y\n", T, X), sample_rate=2000)
    assert recording.samples.shape == (2000, 1)
    assert "left out 'X'" in recording.warnings[0]
    assert read(csv("X (ms),Y\n", T * 1000, X)).rate == 2000


def test_series_say_what_was_joined():
    def series(*arguments):
        return read_series(attached(csv(*arguments)))

    assert "starts again" in series("time,a\n", np.r_[:50, :50], X[:100]).warnings[0]
    assert "gap of 90%" in series("time,a\n", np.r_[:50, 950:1000], X[:100]).warnings[0]
    with pytest.raises(InputError, match="time columns that differ"):
        series("time (s),a,time (min),b\n", [0, 60, 120], [1, 2, 3], [0, 2, 4], [7, 8, 9])
    warming = series("", 1 - np.exp(-3 * T), X)
    assert (len(warming.sensors), warming.times) == (2, None)


STAMPS = {
    "whole ms": (12_800, lambda n: n * 10 // 128 / 1000),
    "nearly a ms": (1024, lambda n: (n / 1024).round(3)),
    "over a ms": (800, lambda n: (n / 800).round(3)),
    "since 1970": (3200, lambda n: (1.7e9 + n / 3200).round(3)),
    "packets": (12_800, lambda n: n // 128 / 100),
    "whole seconds": (1000, lambda n: (n + 400) // 1000 * 1.0),
}


@pytest.mark.parametrize("form", ["csv", "mat", "tdms", "hdf5"])
@pytest.mark.parametrize("stamps", STAMPS)
def test_samples_stay_evenly_spaced_around_a_gap_in_coarse_stamps(form, stamps):
    (rate, stamp), kept = STAMPS[stamps], np.r_[:6400, 6656:12_800]
    values = np.sin(kept * 1.3)
    recording = read(TITLED[form](stamp(kept), values, "s"))
    assert (recording.rate, len(recording.samples)) == (rate, 12_800)
    assert "256 samples are missing" in recording.warnings[0]
    away = (kept < 6400) | (kept > 7600)  # a stamp does not show where within it samples were lost
    np.testing.assert_allclose(recording.samples[kept[away], 0], values[away], atol=0.01)


def test_coarse_stamps_that_are_whole_paused_or_erratic():
    n = np.arange(48_000)
    whole = read(mat(t_ms=(n / 51.2 + 0.37) // 1, x=wave(n / 51_200)))
    assert (whole.rate, whole.warnings) == (pytest.approx(51_200, 1e-4), ())
    paused = mat(t=n // 128 / 100 + 60 * (n >= 25_600), x=wave(n / 12_800))
    assert [entry[1:] for entry in described(paused)] == [(25_600, 12_800), (22_400, 12_800)]
    kept = np.r_[:15_000, 18_000:48_000]
    assert "some may be lost" in read(mat(t=kept // 10_000, x=wave(kept / 10_000))).warnings[0]
    with pytest.raises(InputError, match="share time stamps"):
        read(mat(t_ms=(n / 12.8 + 20 * np.sin(n / 5000)) // 1, x=wave(n / 12_800)))


@pytest.mark.parametrize("form", ["csv", "mat"])
@pytest.mark.parametrize("seconds", [1.05, 2, 10])
def test_times_with_four_significant_digits(form, seconds):
    times = np.arange(round(seconds * 12_800)) / 12_800
    rounded = np.array([float(f"{each:.3E}") for each in times])
    recording = read(TITLED[form](rounded, wave(times), "s"))
    assert (recording.rate, recording.warnings) == (12_800, ())
    np.testing.assert_allclose(recording.samples[:, 0], wave(times), atol=1e-6)


@pytest.mark.parametrize(
    "form",
    [
        lambda t: mat(out={"time": t, "signals": {"values": X}}),
        lambda t: hdf5(**{"time": t, "rig/sensors/acc": X}),
    ],
)
def test_a_time_vector_serves_the_arrays_below_it(form):
    assert read(form(T)).rate == 2000
    with pytest.raises(InputError, match="sampled at 2000 Hz"):
        read(form(T), sample_rate=4000)
    with pytest.raises(InputError, match="2 captures"):
        read(form(T + 30 * (T >= 0.5)), sample_rate=2000)


def test_the_nearest_time_vector_wins():
    assert read(mat(t=T, run={"t": T / 2, "x": X}), channel="run.x").rate == 4000


def test_an_x_column_is_checked_against_delta_x():
    data = lvm((T, X, {"Delta_X": "0.001000"}))
    with pytest.raises(InputError, match="1000 Hz, but its times give 2000"):
        read(data)
    assert read(data, sample_rate=2000).rate == 2000
    rounded = read(lvm((T / 25.6, X, {"Delta_X": "0.000020"})))
    assert (rounded.rate, rounded.warnings) == (51_200, ())


@pytest.mark.parametrize("first", [0, 37])
def test_a_counter_that_wraps_shows_lost_rows_and_no_captures(first):
    kept = np.r_[:700, 705:2000]
    count = (first + kept) % 256
    for data in (
        csv("fs: 2000\ncounter,acc\n", count, X[kept]),
        mat(fs=2000, packet=count.astype("u1"), acc=X[kept]),
    ):
        recording = read(data)
        assert (recording.rate, recording.samples.shape) == (2000, (2000, 1))
        assert "5 samples are missing" in recording.warnings[0]
    assert len(described(csv("fs: 2000\nsample,acc\n", np.arange(2000) % 1024, X))) == 2
