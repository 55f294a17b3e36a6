import io

import numpy as np
import pytest
import soundfile
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from casebase.errors import InputError
from casebase.model import Attachment, RecordingFile
from casebase.read import read_recording

X = np.random.default_rng(0).normal(0, 0.1, (2000, 3)).round(4)
T = np.arange(2000) / 1000


def read(data, name="file", **details):
    return read_recording(RecordingFile(Attachment.from_bytes(name, data), **details))


def saved(write, *arguments, **keywords):
    write(stream := io.BytesIO(), *arguments, **keywords)
    return stream.getvalue()


def wav(samples, subtype="FLOAT", format="WAV"):
    return saved(soundfile.write, samples, 1000, subtype, format=format)


def text(columns, header="", separator=",", decimal="."):
    rows = (separator.join(f"{v:.4f}" for v in row) for row in np.column_stack(columns))
    return (header + "\n".join(rows).replace(".", decimal) + "\n").encode()


def tdms(**channels):
    with TdmsWriter(stream := io.BytesIO()) as writer:
        writer.write_segment([ChannelObject("rig", n, values) for n, values in channels.items()])
    return stream.getvalue()


WITH_RATE = {
    "float WAV": wav(X),
    "24-bit WAV": wav(X, "PCM_24"),
    "32-bit WAV": wav(X, "PCM_32"),
    "16-bit WAV": wav(X, "PCM_16"),
    "FLAC": wav(X, "PCM_24", "FLAC"),
    "MAT with fs": saved(savemat, {"anything": X.T, "Fs": 1000, "rate": 25}, do_compression=True),
    "MAT with time": saved(savemat, {"run": {"t": T, "data": X}}),
    "npz": saved(np.savez, x=X, sample_rate=1000),
    "TDMS with time": tdms(Time=T, a=X[:, 0], b=X[:, 1], c=X[:, 2]),
    "time column": text([T, X], "Time,x,y,z\n"),
    "time without header": text([T, X], separator="  "),
    "milliseconds": text([T * 1000, X], "t [ms];x;y;z\n", ";", ","),
    "row of units": text([T * 1000, X], "time\tx\ty\tz\nms\tV\tV\tV\n", "\t"),
    "rate above": text([np.arange(2000), X], "Pump 3\nSample rate: 1 kHz\n\nindex,x,y,z\n"),
}


@pytest.mark.parametrize("form", WITH_RATE)
def test_formats_that_state_their_rate(form):
    recording = read(WITH_RATE[form])
    assert (recording.rate, recording.samples.dtype, recording.warnings) == (1000, np.float32, ())
    np.testing.assert_allclose(recording.samples, X, atol=4e-5)
    with pytest.raises(InputError, match="sampled at 1000 Hz, but sample_rate says 2000"):
        read(WITH_RATE[form], sample_rate=2000)


WITHOUT_RATE = {
    "npy": saved(np.save, X[:, 0]),
    "MAT": saved(savemat, {"z10_1": X[:, 0], "rpm": 1797, "settings": [1, 2, 3], "who": "Kim"}),
    "bare column": text([X[:, 0]]),
    "decimal commas": text([X[:, 0]], decimal=","),
    "decimal commas with header": text([X[:, 0]], "x\n", decimal=","),
    "data frame": b",0\n" + "".join(f"{n},{v}\n" for n, v in enumerate(X[:, 0])).encode(),
}


@pytest.mark.parametrize("form", WITHOUT_RATE)
def test_formats_that_need_a_rate(form):
    np.testing.assert_allclose(read(WITHOUT_RATE[form], sample_rate=50).samples, X[:, :1], 1e-6)
    with pytest.raises(InputError, match="does not state its sample rate"):
        read(WITHOUT_RATE[form])
    with pytest.raises(InputError, match=r"interval between samples.*1000"):
        read(WITHOUT_RATE[form], sample_rate=0.001)


def test_8_bit_wav_is_centred():
    np.testing.assert_allclose(read(wav(X, "PCM_U8")).samples, X, atol=1 / 128)


def test_channels_are_chosen_by_name_or_position():
    data = text([T, X], "time,x (g),y (g),z (g)\n")
    for channel in ("z;x", "2;0", "Z (g), X"):
        np.testing.assert_allclose(
            read(data, channel=channel).samples, X[:, [2, 0]] * 9.80665, 1e-6
        )
    with pytest.raises(InputError, match=r"no channel 'time'. Choose from 'x \(g\)'"):
        read(data, channel="time")
    assert read(data).channel_names == ()
    assert read(data, channel_names=("h", "v", "a")).channel_names == ("h", "v", "a")


def test_several_waveforms_are_listed_not_guessed():
    data = saved(savemat, {"drive": X[:, 0], "fan": {"gs": X[:, 1]}, "fs": 1000})
    with pytest.raises(InputError, match=r"several waveforms: 'drive', 'fan.gs'"):
        read(data)
    np.testing.assert_allclose(read(data, channel="fan.gs").samples[:, 0], X[:, 1], 1e-6)


@pytest.mark.parametrize(
    ("unit", "factor", "expected"),
    [
        ("g", 9.80665, ("m/s²", "vibration")),
        ("in/s", 25.4, ("mm/s", "vibration")),
        ("mA", 1e-3, ("A", "current")),
        ("counts", 1, ("counts", None)),
    ],
)
def test_units_are_converted_and_imply_the_quantity(unit, factor, expected):
    recording = read(wav(X), unit=unit)
    assert (recording.unit, recording.quantity) == expected
    np.testing.assert_allclose(recording.samples, X * factor, 1e-6)


@pytest.mark.parametrize(("unit", "is_named"), [("m/s3", True), ("m/s2", False), ("none", False)])
def test_a_mistyped_unit_is_named(unit, is_named):
    assert any(unit in each for each in read(wav(X), unit=unit).warnings) == is_named


@pytest.mark.parametrize(
    ("data", "details", "message"),
    [
        (b"", {}, "is empty"),
        (wav(np.zeros(500)), {}, "is silent"),
        (wav(np.full(500, np.nan)), {}, "all NaN"),
        (b"nan\n" * 500, {"sample_rate": 100}, "all NaN"),
        (wav(np.zeros((500, 2))), {}, "every channel"),
        (wav(X[:20]), {}, "too short"),
        (wav(X)[:30], {}, "damaged"),
        (wav(X), {"channel_names": ("x",)}, "3 channel"),
        (wav(X), {"unit": "g", "quantity": "Sound"}, "a unit of vibration"),
        (wav(np.tile(X[:200, :1], 65)), {}, "the limit is 64"),
        (text([T, X[:, 0]], "t,x (g)\n"), {"unit": "m/s2"}, "is in g, but unit says"),
        (text([T, X[:, :2]], "t,x (g),v (mm/s)\n"), {}, "measure different things"),
        (text([T, abs(X)], "Frequency (Hz),x,y,z\n"), {"sample_rate": 100}, "a spectrum"),
        (text([T + (T > 1), X], "time,x,y,z\n"), {}, "2 captures"),
        (text([X], "x,y,z\n") + b"1,l2.5,3\n", {}, "row 2002, column 'y'"),
        (saved(np.save, np.array([print])), {}, "cannot be read as NumPy"),
        (saved(np.save, X).replace(b"(2000, 3), }     ", b"(2000000000, 3)} "), {}, "the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_recordings(data, details, message):
    with pytest.raises(InputError, match=message) as error:
        read(data, "pump.dat", **details)
    assert "pump.dat" in str(error.value)


@pytest.mark.parametrize("dead", [np.nan, 0.25])
def test_a_dead_channel_is_missing_and_said_so(dead):
    recording = read(wav(np.column_stack([X[:, 0], np.full(2000, dead)])))
    assert np.isfinite(recording.samples[:, 0]).all()
    assert np.isnan(recording.samples[:, 1]).all()
    assert "channel '1'" in recording.warnings[0]


def test_isolated_gaps_are_filled():
    samples = X[:, 0].copy()
    samples[[0, 500, 1999]] = np.nan, np.inf, 9.9e37
    recording = read(wav(samples))
    expected = X[1, 0], (X[499, 0] + X[501, 0]) / 2, X[1998, 0]
    np.testing.assert_allclose(recording.samples[[0, 500, 1999], 0], expected, 1e-5)
    assert "lacks 3 sample" in recording.warnings[0]


def test_a_file_cut_off_is_read_as_far_as_it_goes():
    long = np.tile(X[:, 0], 20)
    whole = wav(long, "PCM_16")
    unfinished = whole[:4] + bytes(4) + whole[8:40] + bytes(4) + whole[44:]
    for data in (whole[:50_001], unfinished, wav(long, "PCM_16", "FLAC")[:40_000]):
        recording = read(data)
        assert len(recording.samples) > 15_000
        np.testing.assert_allclose(recording.samples[:, 0], long[: len(recording.samples)], 0, 4e-5)
        assert "cut off" in recording.warnings[0]


def test_clipping_is_reported_but_a_pure_tone_is_not():
    tone = np.sin(2 * np.pi * 50 * T)
    for samples in (X[:, 0].clip(-0.2, 0.2), tone.clip(-0.7, 0.7)):
        assert "clipped" in read(wav(samples, "PCM_16")).warnings[0]
    for samples in (tone, np.sin(2 * np.pi * 3.3 * T)):
        assert read(wav(0.9 * samples, "PCM_16")).warnings == ()


def test_rounded_times_give_the_true_rate():
    recording = read(text([np.arange(2000) / 25_600, X], "time,x,y,z\n"))
    assert recording.rate == pytest.approx(25_600, rel=1e-3)
    assert recording.warnings == ()


def test_lost_samples_are_resampled():
    kept = np.r_[:700, 706:2000]
    recording = read(text([T[kept], X[kept]], "time,x,y,z\n"))
    assert (recording.rate, len(recording.samples)) == (1000, 2000)
    np.testing.assert_allclose(recording.samples[706:], X[706:], atol=1e-5)
    assert "resampled" in recording.warnings[0]
