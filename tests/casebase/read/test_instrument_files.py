import io

import h5py
import numpy as np
import pytest

from casebase.errors import InputError
from casebase.model import Attachment, RecordingFile
from casebase.read import describe_file, read_recording

MICROPHONE = (65536, (79292, 1), "Pa", [-0.0147553, -0.0172957, -0.0166101])
READINGS = {
    "electric_motor_vibration_signal.uff": (51200, (181504, 1), "m/s²", [-612.284, -736.045]),
    "Sample_UFF58_ascii.uff": MICROPHONE,
    "Sample_UFF58b_bin.uff": MICROPHONE,
    "raw1.tdms": (50000, (2000, 7), "V", [-0.18402661, 0.14801477, -0.24506363]),
    "big_endian.tdms#Phase sweep": (1000, (3500, 1), None, [0, 0.06341759, 0.12657986]),
    "long_single_header_multi_ch.lvm#m_1;m_2": (1024, (16384, 2), "m/s²", [0.234571, 0.236806]),
    "103074-7-0-0.wav": (48000, (192000, 2), None, np.array([5106, 15171, 30838]) / 2**23),
}


def sample(data, name):
    return Attachment.from_path(data / "formats" / name)


@pytest.mark.parametrize("choice", READINGS)
def test_published_readings(data, choice):
    name, _, channel = choice.partition("#")
    rate, shape, unit, first = READINGS[choice]
    recording = read_recording(RecordingFile(sample(data, name), channel or None))
    assert recording.rate == pytest.approx(rate, rel=5e-4)
    assert (recording.samples.shape, recording.unit) == (shape, unit)
    np.testing.assert_allclose(recording.samples[: len(first), 0], first, 1e-5)


def test_matlab_7_3_cells(data):
    recording = read_recording(RecordingFile(sample(data, "testfile3.mat"), "raw1.h.0", 1000))
    assert recording.samples.shape == (362, 4)
    np.testing.assert_allclose(recording.samples[:2, 0], [-3.33714013e-05, 2.65373966e-05], 1e-6)


def test_matlab_7_3_cannot_point_at_other_files(tmp_path):
    (tmp_path / "private").write_bytes(bytes(range(256)))
    with h5py.File(stream := io.BytesIO(), "w", userblock_size=512) as file:
        file["own"] = np.arange(300.0) % 7
        file.create_dataset("outside", (256,), "u1", external=[(tmp_path / "private", 0, 256)])
        file["linked"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
    data = b"MATLAB 7.3" + stream.getvalue()[10:]
    assert [entry.channel for entry in describe_file(Attachment.from_bytes("a", data))] == ["own"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sample_dataset58_psd.uff", "a spectrum, not a waveform"),
        ("time-history-not-all-columns-filled.uff", "too short to diagnose: 13 samples"),
        ("short.lvm", "measure different things"),
        ("testfile3.mat", "several waveforms"),
    ],
)
def test_refusals(data, name, message):
    with pytest.raises(InputError, match=message):
        read_recording(RecordingFile(sample(data, name)))


def test_a_file_that_cannot_be_diagnosed_can_still_be_described(data):
    force, response = describe_file(sample(data, "short.lvm"))
    assert (force.samples, force.sample_rate, force.high) == (10, 25600, 1.046658)
    assert (response.channel, response.unit) == ("Response (Trigger)", "m/s^2")


def test_labview_text_with_a_time_column():
    head = (
        "LabVIEW Measurement\t\nSeparator\tTab\nX_Columns\tOne\n***End_of_Header***\t\n\t\n"
        "Channels\t2\t\t\nY_Unit_Label\tg\tVolts\t\nDelta_X\t0.002\t0.002\t\n"
        "***End_of_Header***\t\t\t\nX_Value\ta\tb\tComment\n"
    )
    rows = "".join(f"{n * 0.002:.3f}\t{n % 5}\t{n % 3}\n" for n in range(200))
    entries = describe_file(Attachment.from_bytes("a.lvm", (head + rows).encode()))
    found = [(entry.channel, entry.sample_rate, entry.unit, entry.high) for entry in entries]
    assert found == [("a", 500, "g", 4), ("b", 500, "Volts", 2)]
