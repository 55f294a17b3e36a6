"""Scales, cut-off files, odd but ordinary ones, and what phones record."""

import io
import shlex
import sys
from dataclasses import replace

import h5py
import numpy as np
import pytest

from casebase.errors import InputError
from casebase.model import RecordingFile
from casebase.read import read_recording, read_series, read_spectrum
from tests.casebase.read.writers import (
    G,
    attached,
    csv,
    described,
    hdf5,
    lvm,
    mat,
    phone,
    read,
    saved,
    sound,
    tdms,
    uff,
    wave,
    xlsx,
)

T = np.arange(4000) / 2000
X = wave(T) / 2
COUNTS = (X * 1000).astype(np.int16)
STEP = {"wf_increment": 0.0005}


def scale(kind="Linear", slope=0.001):
    linear = {"Linear_Slope": slope, "Linear_Y_Intercept": 0.0, "Scale_Type": kind}
    return STEP | {"unit_string": "g"} | {f"NI_Scale[0]_{k}": v for k, v in linear.items()}


@pytest.mark.parametrize(
    ("name", "samples", "rate", "is_cut"),
    [
        ("uff_cut_one.uff", 1482, 2048, True),
        ("uff_double_padded.uff", 2047, 2048, False),
        ("wav_rf64_cut.wav", 4448, 8000, True),
        ("wav_size0_bext.wav", 8000, 8000, True),
        ("wav_comment_data_word.wav", 8000, 8000, False),
    ],
)
def test_reported_files(name, samples, rate, is_cut):
    recording = read(name)
    assert (len(recording.samples), recording.rate) == (samples, rate)
    assert ["cut off" in each for each in recording.warnings] == [True] * is_cut


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("tdms_unknown_scale.tdms", "PieceWisePolynomial"),
        (tdms({"a": (COUNTS, scale())}, {"a": (COUNTS, scale(slope=0.01))}), "Slope changes"),
        ("mat_timetable_like.mat", r"MATLAB object.*save\("),
        ("uff_order_axis.uff", "holds a spectrum"),
        ("tdms_frequency_channel.tdms", "holds a spectrum"),
        ("spectrum_xy.csv", "Which is it"),
        (csv("index,amplitude\n", np.arange(4000), X**8), "Which is it"),
        (csv("amplitude\n", X**8), "Which is it"),
        (csv("X,Y\n", T * 1500, 20 * np.log10(X**2 + 1e-6)), "Which is it"),
        (tdms({"a": (X**8, {"wf_increment": 0.25})}), "Which is it"),
        (mat(x=X)[:9000], "is cut off"),
        (lvm((T * 20, X**2, {"X_Dimension": "Order"})), "holds a spectrum"),
        (hdf5(freq=np.arange(4000.0), amp=abs(X)), "holds a spectrum"),
        (uff(X, 0.0005, binary=True).replace(b"b     1     2", b"b     1     3"), "IBM"),
        (uff(X, 0.0005).replace(b"      4000", b"      2000"), "header says 2,000"),
        (saved(np.save, X.reshape(10, 20, 20)), "3 dimensions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_waveform_is_named(data, message, capfd):
    with pytest.raises(InputError, match=message):
        read(data, sample_rate=2048)
    assert not capfd.readouterr().err


def test_reported_spectra():
    assert read_spectrum(RecordingFile(attached("uff_order_axis.uff"))).in_orders
    for name, highest in (("tdms_frequency_channel.tdms", 1024), ("spectrum_xy.csv", 2000)):
        assert read_spectrum(RecordingFile(attached(name))).frequencies[-1] == highest


def test_an_object_in_an_older_mat_file():
    def element(kind, content):
        return np.uint32([kind, len(content)]).tobytes() + content + bytes(-len(content) % 8)

    names = b"".join(element(1, each) for each in (b"TT", b"MCOS", b"timetable"))
    flags, numbers = element(6, np.uint32([17, 0]).tobytes()), mat(a=np.uint32([1] * 6))[128:]
    with pytest.raises(InputError, match="MATLAB object"):
        read(mat() + element(14, flags + names + numbers))
    beside = read(mat(x=X, fs=2000) + element(14, flags + names + numbers))
    assert "left out 'TT'" in beside.warnings[0]


UNITS_164 = (
    b"    -1\n   164\n         7IN                           2\n"
    b"  3.937007874D+01 1.0D+00 1.0D+00\n 0.0D+00\n    -1\n"
)


@pytest.mark.parametrize(
    "data",
    [
        tdms({"a": (COUNTS, scale())}),
        hdf5({"a": {"scale_factor": 0.001, "units": "g", "fs": 2000}}, a=COUNTS),
        mat(a=X, unit="g", fs=2000),
        csv("Unit: g\nfs: 2000\na\n", X),
        UNITS_164 + uff(X * G / 0.0254, 0.0005, y="NONE"),
        lvm((T, X, {})).rstrip(),
        uff(X * G, 0.0005, y="m/s²").replace(b"\n", b"  \r\n"),
    ],
    ids=lambda _: "",
)
def test_scales_and_units_are_applied(data):
    recording = read(data)
    assert (recording.unit, recording.warnings) == ("m/s²", ())
    np.testing.assert_allclose(recording.samples[:, 0], X * G, atol=0.01)


def test_counts_beside_a_scale_of_unknown_meaning_have_no_unit():
    recording = read(csv("Scale factor: 0.001\nfs: 2000\nacc (g)\n", COUNTS))
    assert recording.unit is None
    assert "'scale factor' was not applied" in recording.warnings[0]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (tdms({"a": (X, STEP), "b": (COUNTS, scale("Odd"))}), "left out 'rig/b'"),
        (tdms({"a": (X, STEP), "b": (X[:100], STEP)}), "left out 'rig/b', holding too few"),
        (tdms({"a": (X, STEP), "b": (np.zeros(0), STEP)}), "left out 'rig/b', holding no data"),
        (tdms({"a": (X, STEP)}).replace(b"h\x12\0\0", b"h\x13\0\0"), "Unrecognised version"),
        (mat(x=X, fs=2000, cube=np.ones((3, 3, 3))), "left out 'cube'"),
        (mat(x=-X) + mat(x=X, fs=2000)[128:], "Duplicate variable"),
        (uff(X, 0.0005) + uff(abs(X), 1, unit="Hz", node=2), "left out 'acc 2'"),
        (csv("time,a,b\n", T, X), "'b' is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_lost_is_said(data, said):
    recording = read(data)
    assert recording.samples.shape == (4000, 1)
    assert [said in each for each in recording.warnings] == [True]


def half(at):
    return {"acc": (X[at : at + 2000], STEP)}


WHOLE = {
    **{each: sound(X, each, "PCM_16") for each in ("WAV", "WAVEX", "RF64", "W64", "AIFF", "AU")},
    "npy": saved(np.save, np.column_stack([T, X])),
    "uff": uff(X, 0.0005, y=""),
    "uff uneven": uff(X, times=T, y=""),
    "uff binary": uff(X, 0.0005, y="", binary=True),
    "tdms": tdms(half(0), half(2000)),
    "lvm": lvm((T, X, {"Y_Unit_Label": ""})),
}


@pytest.mark.parametrize("form", WHOLE)
def test_a_cut_off_file_is_read_as_far_as_it_goes(form):
    assert read(WHOLE[form]).warnings == ()
    for more in range(0, 40, 3):
        recording = read(WHOLE[form][: len(WHOLE[form]) * 3 // 4 + more])
        assert ["cut off" in each for each in recording.warnings] == [True]
        assert len(recording.samples) > 2900
        np.testing.assert_allclose(recording.samples[:, 0], X[: len(recording.samples)], 0, 1e-4)


@pytest.mark.parametrize(
    ("first", "both"),
    [
        (tdms(half(0)), WHOLE["tdms"]),
        (uff(X[:2000], 0.0005), uff(X[:2000], 0.0005) + uff(X[:2000], 0.0005, node=2)),
        (lvm(one := (T[:2000], X[:2000], {})), lvm(one, (T[2000:], X[2000:], {}))),
    ],
    ids=["tdms", "uff", "lvm"],
)
def test_a_cut_in_a_later_header(first, both):
    for more in (15, 60):
        recording = read(both[: len(first) + more])
        assert recording.samples.shape == (2000, 1)
        assert "cut off" in recording.warnings[0]


def test_a_spreadsheets_error_is_a_gap_with_a_note():
    rows = [["time", "a"], *zip(T[:300], [*X[:9], "#DIV/0!", *X[10:300]], strict=True)]
    for data in (xlsx(Log=rows), "\n".join(f"{t},{x}" for t, x in rows).encode()):
        assert "#DIV/0! in row 11, column 'a'" in read(data).warnings[0]


def test_half_a_number_is_no_sample():
    data = ("fs: 2000\nacc\n" + "\n".join(f"{x:.4e}" for x in X / 1e4)).encode()
    assert read(data).warnings == ()
    recording = read(data[:-4])
    assert (len(recording.samples), abs(recording.samples).max() < 1e-3) == (3999, True)
    assert "cut off" in recording.warnings[0]


def test_wav_lengths():
    whole = sound(X)
    stale = whole[:40] + (2000).to_bytes(4, "little") + whole[44:]
    piped = whole[:40] + b"\xff" * 4 + whole[44:]
    tagged = whole + b"LIST" + (104).to_bytes(4, "little") + b"INFO" + b"x" * 100
    rf64 = sound(X, "RF64")
    unfinished = rf64[:20] + bytes(24) + rf64[44:]
    for data, warnings in ((stale, 1), (unfinished, 1), (piped, 0), (tagged, 0)):
        recording = read(data)
        assert (len(recording.samples), len(recording.warnings)) == (4000, warnings)


def test_matlab_7_3_text_and_complex_values():
    with h5py.File(stream := io.BytesIO(), "w", userblock_size=512) as file:
        file["x"], file["fs"], file["unit"] = X[None], [[2000.0]], np.uint16([[ord("g")]])
        file["unit"].attrs["MATLAB_class"] = np.bytes_("char")
        file["fft"] = np.zeros((1, 300), [("real", float), ("imag", float)])
    recording = read(b"MATLAB 7.3" + stream.getvalue()[10:])
    assert (recording.rate, recording.unit) == (2000, "m/s²")
    assert "left out 'fft', holding a spectrum" in recording.warnings[0]


def test_sheets():
    assert described("xlsx_wave_two_sheets.xlsx") == [("acc (g)", 2000, 2000)]
    rows = [[["time", "a"], *zip(T[:300] * n, X[:300], strict=True)] for n in (1, 2)]
    book = attached(xlsx(DE=rows[0], NDE=rows[1], Info=[["rpm", 1480]]))
    for reader in (read_series, lambda file: read_recording(RecordingFile(file))):
        with pytest.raises(InputError, match=r"sheets 'DE', 'NDE'\. Choose"):
            reader(book)
    assert read_recording(RecordingFile(replace(book, sheet="NDE"))).rate == 1000
    assert read_series(replace(book, sheet="NDE")).times[1] == 0.001


HUM = np.sin(2 * np.pi * 440 * np.arange(64_000) / 16_000) / 2
HUM += np.random.default_rng(0).normal(0, 0.05, 64_000) * np.linspace(1, 0, 64_000) ** 8
LOSSY = {
    "m4a": lambda: phone(HUM, "ipod", "aac"),
    "aac": lambda: phone(HUM, "adts", "aac"),
    "tagged aac": lambda: phone(HUM, "adts", "aac", write_id3v2="1"),
    "3gp": lambda: phone(HUM, "3gp", "aac"),
    "mp3": lambda: phone(HUM, "mp3", "libmp3lame"),
    "mp3 of no stated length": lambda: sound(
        HUM, "MP3", rate=16_000, bitrate_mode="VARIABLE", compression_level=0.3
    ).replace(b"Xing", bytes(4)),
    "webm": lambda: phone(HUM, "webm", "libopus"),
    "opus": lambda: phone(HUM, "ogg", "libopus"),
    "vorbis": lambda: sound(HUM, "OGG", rate=16_000),
    "adpcm": lambda: sound(HUM, "WAV", "IMA_ADPCM", rate=16_000),
}


@pytest.mark.parametrize("form", LOSSY)
def test_phone_recordings(form):
    recording = read(LOSSY[form]())
    samples = recording.samples[:, 0]
    assert len(samples) / recording.rate == pytest.approx(4, abs=0.2)
    assert abs(np.fft.rfft(samples)).argmax() * recording.rate / len(samples) == pytest.approx(
        440, abs=1
    )
    assert samples.std() == pytest.approx(HUM.std(), rel=0.1)
    assert ["lossy sound" in each for each in recording.warnings] == [True]


@pytest.mark.parametrize("form", ["aac", "mp3", "webm", "opus", "vorbis"])
def test_cut_off_phone_recordings(form):
    data = LOSSY[form]()
    assert "cut off" in read(data[: len(data) * 4 // 5]).warnings[0]


def test_lossless_and_unreadable_phone_recordings(monkeypatch):
    assert read(phone(HUM, "ipod", "alac")).warnings == ()
    data = LOSSY["m4a"]()
    with pytest.raises(InputError, match="damaged"):
        read(data[:-2000])
    with pytest.raises(InputError, match="damaged"):
        read(b"ffconcat version 1.0\nfile other.wav\n", "list.m4a")
    with pytest.raises(InputError, match=r"is a recording\. What is needed is a table"):
        read_series(attached(data))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match="extra 'phone'"):
        read(data)


JOINABLE = LOSSY | {each: lambda each=each: sound(HUM, each) for each in ("WAV", "FLAC", "AIFF")}
BARE = ("aac", "tagged aac", "mp3", "mp3 of no stated length")


@pytest.mark.parametrize("form", JOINABLE)
def test_sound_files_joined_end_to_end(form):
    data = JOINABLE[form]()
    if form in BARE:  # nothing but a moment's silence marks where the next begins
        assert any("were joined" in each for each in read(data + data).warnings)
        return
    with pytest.raises(InputError, match="2 captures"):
        read(data + data)
    np.testing.assert_array_equal(
        read(data + data, channel="capture 2").samples, read(data).samples
    )


def test_a_stream_that_changes_its_rate_is_two_captures():
    data = LOSSY["aac"]() + phone(HUM, "adts", "aac", rate=44_100)
    assert [rate for *_, rate in described(data)] == [16_000, 44_100]


@pytest.mark.parametrize("form", [each for each in JOINABLE if each != "adpcm"])
def test_a_dropout_is_not_called_cut_off(form):
    data = JOINABLE[form]()
    middle = len(data) // 2
    said = " ".join(read(data[:middle] + bytes(1500) + data[middle + 1500 :]).warnings)
    assert "damaged partway" in said or "dropout" in said
    assert "cut off" not in said


def rows_of(values, gap, end="\n"):
    return "".join((gap if 700 <= at < 703 else row) + end for at, row in enumerate(values))


ONE, TWO = [f"{x:.6f}" for x in X], [f"{x:.6f},{x:.6f}" for x in X]


@pytest.mark.parametrize(
    "data",
    [
        rows_of(ONE, "").encode(),
        ("acc\n" + rows_of(ONE, '""')).encode(),
        ("acc\r" + rows_of(ONE, "", "\r")).encode(),
        ("acc\r\r\n" + rows_of(ONE, "", "\r\r\n")).encode(),
        ("a,b\n\n" + rows_of(TWO, ",") + ",\n\n").encode(),
        ("a,b\n" + rows_of(TWO, "")).encode("utf-16"),
        rows_of([f'{{"a": {x}}}' for x in ONE], '{"a": null}').encode(),
        xlsx(Log=[["acc"], *([] if 700 <= at < 703 else [x] for at, x in enumerate(X))]),
    ],
    ids=lambda _: "",
)
def test_empty_rows_are_gaps_where_no_time_shows_them(data):
    recording = read(data, sample_rate=2000)
    np.testing.assert_allclose(recording.samples[:, 0], X, atol=0.05)
    assert "3 empty rows" in recording.warnings[0]


def test_other_empty_rows_are_no_gaps():
    timed = [f"{t},{x}" for t, x in zip(T, X, strict=True)]
    for text in ("\n\n".join(ONE), "\n" + "\n".join(ONE) + "\n\n\n", "\n\n".join(timed)):
        recording = read(text.encode(), sample_rate=2000)
        assert (len(recording.samples), recording.warnings) == (4000, ())


def test_a_bad_cell_matters_only_in_a_chosen_column():
    data = ("a,b\n" + rows_of(TWO, "0.1,OVL")).encode()
    assert read(data, channel="a", sample_rate=2000).warnings == ()
    for reader in (lambda: read(data, sample_rate=2000), lambda: read_series(attached(data))):
        with pytest.raises(InputError, match="row 702, column 'b': 'OVL'"):
            reader()


@pytest.mark.parametrize("title", ["acc", "Bob's " + "very " * 12 + "long name"])
def test_advice_can_be_pasted(title):
    data = csv(f"time,{title} (g),v (mm/s)\n", np.r_[T[:2000], 9 + T[:2000]], X, X)
    channel = None
    for _ in range(3):
        try:
            assert read(data, channel=channel).samples.shape == (2000, 1)
            return
        except InputError as error:
            channel = shlex.split(str(error).partition("--set channel=")[2].removesuffix("."))[0]
    pytest.fail("the advice leads nowhere")
