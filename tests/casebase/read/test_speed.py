import io

import numpy as np
import pytest
from scipy.io import savemat

from casebase.model import Attachment, RecordingFile
from casebase.read import read_recording
from casebase.read.speed import rpm_in_name

RATE = 5000
TIME = np.arange(2 * RATE) / RATE
SHAKE = np.random.default_rng(0).normal(size=len(TIME))
PULSES = 5.0 * (17.5 * TIME % 1 < 0.1)


def read(header, *columns, **details):
    text = io.BytesIO()
    np.savetxt(text, np.column_stack([SHAKE, *columns]), "%.5f", ",", header=header, comments="")
    file = Attachment.from_bytes("a.csv", text.getvalue())
    return read_recording(RecordingFile(file, sample_rate=RATE, **details))


@pytest.mark.parametrize(
    ("name", "rpm"),
    [
        *((name, 1050) for name in ("p_1050rpm.wav", "P-101 1050 RPM.csv", "P-101_rpm1050.wav")),
        *((name, 1050) for name in ("1,050rpm_2025.wav", "rpm=1050.0.wav")),
        *((name, None) for name in ("P-1050.wav", "rpm_3.wav", "1050rpmeter.wav")),
    ],
)
def test_a_file_name_may_state_the_speed(name, rpm):
    assert rpm_in_name(name) == rpm


@pytest.mark.parametrize(
    "line",
    [
        *("RPM: 1050", "# rpm = 1,050", "Speed: 1050 rpm", "Shaft speed (Hz),17.5"),
        *("Running speed;1050;1/min", "Sample rate: 5 kHz, RPM: 1 050"),
    ],
)
def test_a_header_line_may_state_the_speed(line):
    assert read(f"{line}\nx").rpm == 1050


@pytest.mark.parametrize("line", ["RPM: 0", "Wind speed: 1050", "Speed: 80 %", "Max RPM: 3000"])
def test_other_header_lines_state_none(line):
    assert read(f"{line}\nx").rpm is None


def test_a_variable_may_state_the_speed():
    file = io.BytesIO()
    savemat(file, {"X105_DE_time": SHAKE, "X105RPM": 1050, "fs": RATE})
    attachment = Attachment.from_bytes("105.mat", file.getvalue())
    assert read_recording(RecordingFile(attachment)).rpm == 1050


@pytest.mark.parametrize(
    ("title", "column"),
    [
        ("Tacho (V)", PULSES + SHAKE / 5),
        ("tach", np.sin(2 * np.pi * 17.5 * TIME)),
        ("keyphasor", -PULSES * (np.abs(TIME - 1) > 0.03)),  # one pulse is missed
        ("y", PULSES),
        ("rpm", np.full(len(TIME), 1050)),
        ("Speed (Hz)", np.full(len(TIME), 17.5)),
    ],
)
def test_a_tachometer_is_known_by_its_name_or_its_pulses(title, column):
    recording = read(f"x (g),{title}", column)
    assert recording.samples.shape[1] == 1
    assert recording.tachometer.rpm == pytest.approx(1050, rel=0.01)


def test_a_velocity_is_no_tachometer():
    assert read("x,speed", SHAKE[::-1]).samples.shape[1] == 2


def test_a_tachometer_without_pulses_is_left_out():
    for recording in (read("x,tach", 0 * TIME), read("x,y", SHAKE[::-1], tachometer="y")):
        assert (recording.tachometer, recording.samples.shape[1]) == (None, 1)
        assert "no regular pulses" in recording.warnings[0]
