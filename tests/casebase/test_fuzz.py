"""Whatever the input, our parsers give a sound result or an InputError."""

import io
import math
import os
from contextlib import suppress

import numpy as np
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from casebase.cells.numbers import parse_numbers, scan_numbers, to_number
from casebase.errors import InputError
from casebase.fields import case_from
from casebase.model import Attachment, RecordingFile
from casebase.names import FIELDS
from casebase.read import describe_file, holds_spectrum, read_recording, read_series, read_spectrum
from casebase.tables import CaseTable

thorough = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "150")))
PIECES = ["", "1", "0", "-2.5", "1,234", "1.234", "12,5", "1e999", "1e30", "0042", "nan", "n/a"]
PIECES += ["a", "x (g)", "time", "T", "7 mm", '"', "'", "#", "²", "[1", "[[1]]", "\0", "é", "10:00"]
PIECES += ["03/04/2025", "2025-01-01", "0001-01-01T00:00+05:00", "1 Jan 99999999999", "fs=0"]
cells = st.sampled_from(PIECES) | st.text(max_size=4) | st.text("0123456789.,-+e /:", max_size=9)
names = st.sampled_from([*FIELDS, "earlier_repair_1", "category:a", "order_x"]) | cells


def attach(name):
    return Attachment.from_bytes(name, b"content")


@st.composite
def tables(draw, first):
    width = draw(st.integers(1, 4))
    row = st.lists(cells, min_size=width, max_size=width) | st.lists(cells, max_size=5)
    header = [first, *draw(st.lists(names, min_size=width - 1, max_size=width - 1))]
    separator = draw(st.sampled_from(",;\t "))
    lines = (separator.join(each) for each in [header, *draw(st.lists(row, max_size=5))])
    return "\n".join(lines).encode(draw(st.sampled_from(["utf-8", "utf-16", "cp1252"])), "replace")


@st.composite
def damaged(draw, *originals):
    data = bytearray(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, 80) | st.integers(0, len(data)))
        patch = draw(st.binary(max_size=4) | cells.map(str.encode))
        data[at : at + draw(st.integers(0, 4))] = patch
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


def recordings():
    samples = np.random.default_rng(0).normal(0, 0.1, (200, 2))
    soundfile.write(sound := io.BytesIO(), samples, 1000, format="WAV")
    np.save(array := io.BytesIO(), samples)
    rows = "".join(f"{n / 1000},{x:.3f},{y:.3f}\n" for n, (x, y) in enumerate(samples))
    texts = [f"fs: 1000\ntime,x,y\n{rows}", rows.replace(",", ";").replace(".", ",")]
    return sound.getvalue(), array.getvalue(), *map(str.encode, texts)


@thorough
@given(
    tables("diagnosis") | damaged(b'{"diagnosis": "a", "codes": [1], "x": 2}\n' * 2), st.booleans()
)
def test_case_tables(data, solved):
    with suppress(InputError):
        table = CaseTable(Attachment.from_bytes("t", data), attach, {"a": "number"}, solved=solved)
        cases = [case for _, case in table.cases()]
        assert len(cases) == len(table)
        assert sum(not case.diagnosis for case in cases) == (
            table.unlabelled if solved else len(cases)
        )
        for case in cases:
            for name, value in case.evidence.measurements.items():
                is_number = isinstance(value, float) and math.isfinite(value)
                assert is_number == (table.measurement_types[name] == "number")


@thorough
@given(st.dictionaries(names, cells | st.floats() | st.integers() | st.lists(cells), max_size=3))
def test_typed_fields(fields):
    with suppress(InputError):
        case = case_from({"diagnosis": "wear", **fields}, attach, {"a": "number"})
        assert all(
            isinstance(v, str) or math.isfinite(v) for v in case.evidence.measurements.values()
        )


@thorough
@given(tables("time") | tables("1") | damaged(b"at;a\n2025-01-01 10:00;1,5\n2025-01-01 10:01;2\n"))
def test_series(data):
    with suppress(InputError):
        series = read_series(Attachment.from_bytes("s", data))
        assert series.values.shape[1] == len(series.sensors)
        assert not np.isinf(series.values).any()
        if series.times is not None:
            assert len(series.times) == len(series.values)
            assert (np.diff(series.times) > 0).all()


@thorough
@given(damaged(*recordings()), st.sampled_from([None, 1000.0]))
def test_recordings(data, rate):
    with suppress(InputError):
        file = Attachment.from_bytes("r", data)
        assert describe_file(file)
        samples = read_recording(RecordingFile(file, sample_rate=rate)).samples
        assert (np.isfinite(samples).all(axis=0) | np.isnan(samples).all(axis=0)).all()


def spectra():
    rows = "".join(f"{n * 1.25},{n % 7 / 10},{n % 5}\n" for n in range(1, 80))
    headers = ["Hz,a (g pk),b (g pk)", "Unit: dB re 1 g\nOrders,a,phase", "X,g²/Hz,g²/Hz", ""]
    return [f"{header}\n{rows}".encode() for header in headers]


@thorough
@given(damaged(*spectra(), *recordings()) | tables("Hz"), st.none() | cells)
def test_spectra(data, unit):
    file = Attachment.from_bytes("s", data)
    assert holds_spectrum(file) in (True, False)
    with suppress(InputError):
        assert describe_file(file)
        spectrum = read_spectrum(RecordingFile(file, unit=unit))
        assert (np.diff(spectrum.frequencies) > 0).all()
        assert np.isfinite(spectrum.amplitudes).all()
        assert spectrum.amplitudes.min() >= 0


@thorough
@given(st.lists(st.text("0123456789.-+eE_", min_size=1, max_size=5), min_size=1, max_size=3))
def test_the_quick_ways_of_reading_numbers_agree_with_the_slow_one(column):
    expected = np.array([to_number(cell, ".") for cell in column], float)
    np.testing.assert_array_equal(scan_numbers(column, ".")[0], expected)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_come_back_exactly_with_either_mark(values):
    for mark in ".,":
        column = [repr(value).replace(".", mark) for value in values]
        assert parse_numbers(column, mark).tolist() == values
