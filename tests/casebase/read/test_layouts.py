"""Tables that do not hold a channel in each column are never read as if they did."""

import numpy as np
import pytest

from casebase.errors import InputError
from casebase.model import RecordingFile
from casebase.read import describe_file, read_series, read_spectrum
from tests.casebase.read.writers import attached, csv, described, mat, read, tdms, wave, xlsx

T = np.arange(2400) / 2000
X = wave(T)
NOISE = np.random.default_rng(0).normal(size=(2400, 8))
TURNS, BLOCKS = np.arange(2400) % 3, np.arange(2400) // 800
THRICE, NAMES = np.repeat(T[:800], 3), np.array(["X", "Y", "Z"])


def table(header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    return "\n".join([header, *rows, ""]).encode()


LONG = {
    "named": table("time,axis,value", THRICE, NAMES[TURNS], X),
    "any title": table("time,what,value", THRICE, NAMES[TURNS], X),
    "own stamps": table("time,tag,value", T, NAMES[TURNS], X),
    "numbered": csv("time,channel,value\n", THRICE, TURNS, X),
    "stacked": table("fs: 2000\npoint,value", NAMES[BLOCKS], X),
    "stacked by number": csv("fs: 2000\npoint,value\n", BLOCKS, X),
    "xlsx": xlsx(Log=[["time", "axis", "value"], *zip(THRICE, "XYZ" * 800, X, strict=True)]),
    "mat": mat(t=THRICE, channel=TURNS, value=X),
    "tdms": tdms({"Time": THRICE, "Channel": TURNS, "value": X}),
}


@pytest.mark.parametrize("form", LONG)
def test_a_long_layout_is_refused(form):
    with pytest.raises(InputError, match="long layout"):
        read(LONG[form], channel="value")
    assert "long layout" in describe_file(attached(LONG[form]))[-1].note
    if form not in ("mat", "tdms"):
        with pytest.raises(InputError, match="long layout"):
            read_series(attached(LONG[form]))


@pytest.mark.parametrize("title", ["axis", "what"])
def test_a_spectrum_in_long_layout_is_refused(title):
    data = table(f"frequency (Hz),{title},amplitude", THRICE * 2000, NAMES[TURNS], abs(X))
    with pytest.raises(InputError, match="long layout"):
        read_spectrum(RecordingFile(attached(data)))


def test_points_whose_time_starts_again_are_captures_but_no_series():
    data = table("time,point,value", np.tile(T[:800], 3), NAMES[BLOCKS], X)
    np.testing.assert_allclose(read(data, channel="capture 2").samples[:, 0], X[800:1600], 0, 1e-6)
    with pytest.raises(InputError, match="long layout"):
        read_series(attached(data))


@pytest.mark.parametrize(
    "data",
    [
        table("time,state,value", T, NAMES[BLOCKS], X),
        table("time,shift,value", T, NAMES[TURNS], X),
        table("time,axis,value", T, NAMES[TURNS * 0], X),
        table("time,tag,value", T, np.where(TURNS, "", "knock"), X),
        csv("time,sensor,value\n", T, (3 * NOISE[:, 0]).round(), X),
    ],
    ids=lambda _: "",
)
def test_states_and_remarks_are_no_long_layout(data):
    assert read(data, channel="value").rate == 2000
    assert len(read_series(attached(data)).values) == 2400


@pytest.mark.parametrize(
    ("header", "values"),
    [("Number of samples: 19200\n", NOISE.ravel()), ("", X)],
    ids=["count", "look"],
)
def test_a_waveform_written_across_is_asked_about(header, values):
    data = csv(f"fs: 2000\n{header}", values.reshape(-1, 8))
    with pytest.raises(InputError, match=r"8 values to a line.*'rows'.*'columns'"):
        read(data)
    recording = read(data, channel="rows")
    assert (recording.rate, recording.warnings) == (2000, ())
    np.testing.assert_allclose(recording.samples[:, 0], values, atol=1e-6)
    assert read(data, channel="columns").samples.shape[1] == 8
    assert len(read_series(attached(data)).sensors) == 8


@pytest.mark.parametrize(
    "values",
    [
        NOISE,
        X[:, None] + 0.01 * NOISE,
        np.tile(X[:, None], 4),
        np.sin(2 * np.pi * (50 * T[:, None] + np.arange(6) / 3)),
    ],
    ids=["unrelated", "alike", "the same", "phases"],
)
def test_channels_are_not_taken_for_one_waveform(values):
    data = csv("fs: 2000\nNumber of samples: 2400\n", values)
    assert [entry[1] for entry in described(data)] == [2400] * values.shape[1]
    assert read(data).samples.shape == values.shape
