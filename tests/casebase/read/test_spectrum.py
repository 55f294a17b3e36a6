import io
from pathlib import Path

import numpy as np
import pytest
import pyuff
import scipy.io
import scipy.signal
from nptdms import ChannelObject, TdmsWriter

from casebase.errors import InputError
from casebase.model import Attachment, RecordingFile
from casebase.read import describe_file, holds_spectrum, read_recording, read_spectrum

SAMPLES = Path(__file__).parents[2] / "fixtures" / "spectra"
G, ROOT_2 = 9.80665, np.sqrt(2)
HZ = np.arange(1, 401) * 2.5
RMS = np.random.default_rng(0).uniform(0.01, 0.02, 400) + 3 * (HZ == 25)
WAVE = np.sin(np.arange(400))


def text(header, *columns, name="a.csv", separator=",", digits="%.8g", encoding="utf-8"):
    out = io.StringIO()
    np.savetxt(out, np.column_stack(columns), digits, separator, header=header, comments="")
    return Attachment.from_bytes(name, out.getvalue().encode(encoding))


def read(file, **details):
    return read_spectrum(RecordingFile(file, **details))


def assert_same(spectrum, factor=1.0):
    np.testing.assert_allclose(spectrum.frequencies, HZ, rtol=1e-5)
    np.testing.assert_allclose(spectrum.amplitudes[:, 0], RMS * factor, rtol=1e-4)


@pytest.mark.parametrize(
    ("title", "values", "unit", "factor"),
    [
        ("ch1 (g rms)", RMS, "m/s²", G),
        ("ch1（g rms）", RMS, "m/s²", G),
        ("MDE rad 45 deg (g rms)", RMS, "m/s²", G),
        ("Grms", RMS, "m/s²", G),
        ("gE pk", RMS * ROOT_2, "m/s²", G),
        ("mm/s RMS", RMS, "mm/s", 1),
        ("velocity_mm_s_rms", RMS, "mm/s", 1),
        ("MDE V [mm/s pk]", RMS * ROOT_2, "mm/s", 1),
        ("Peak amplitude (mm/s)", RMS * ROOT_2, "mm/s", 1),
        ("ips peak", RMS * ROOT_2, "mm/s", 25.4),
        ("in/s 0-pk", RMS * ROOT_2, "mm/s", 25.4),
        ("µm p-p", RMS * 2 * ROOT_2, "µm", 1),
        ("x (mils Pk-Pk)", RMS * 2 * ROOT_2, "µm", 25.4),
        ("Phase A (A rms)", RMS, "A", 1),
        ("Motor A rms", RMS, None, 1),
        ("power (g^2)", RMS**2, "m/s²", G),
        ("power ((m/s²)²)", RMS**2, "m/s²", 1),
        ("dB re 1e-6 m/s2", 20 * np.log10(RMS / 1e-6), "m/s²", 1),
        ("level (dB re 1 nm/s)", 20 * np.log10(RMS / 1e-6), "mm/s", 1),
        ("level (dB re 1 g)", 20 * np.log10(RMS), "m/s²", G),
    ],
)
def test_amplitudes_become_rms(title, values, unit, factor):
    spectrum = read(text(f"frequency (Hz),{title}", HZ, values))
    assert_same(spectrum, factor)
    assert (spectrum.unit, spectrum.warnings, spectrum.channel_names) == (unit, (), ())


@pytest.mark.parametrize("title", ["PSD (g²/Hz)", "g^2/Hz", "PSD (g)", "ASD (g/√Hz)"])
def test_a_density_gives_a_tone_its_true_size(title):
    tone = 2 * np.sin(2 * np.pi * 100 * np.arange(20_480) / 2048)
    hz, density = scipy.signal.welch(tone, 2048, nperseg=1024)
    spectrum = read(text(f"Hz,{title}", hz, np.sqrt(density) if "√" in title else density))
    assert spectrum.amplitudes.max() == pytest.approx(ROOT_2 * G, rel=1e-3)
    assert "Hann" in spectrum.warnings[0]


@pytest.mark.parametrize(
    ("header", "columns", "details"),
    [
        ("CPM,mm/s rms", [HZ * 60, RMS], {}),
        ("RPM,mm/s rms", [HZ * 60, RMS], {}),
        ("Frequenz [kHz],mm/s eff", [HZ / 1000, RMS], {}),
        ("freq_cpm,mm/s rms", [HZ * 60, RMS], {}),
        ("f,mm/s rms", [HZ[::-1], RMS[::-1]], {}),
        ("Frequency,Amplitude\nCPM,mm/s pk", [HZ * 60, RMS * ROOT_2], {}),
        ("Frequency,Amplitude\nHz,mm/s Peak", [HZ, RMS * ROOT_2], {}),
        ("X unit: CPM\nY unit: mm/s\nScaling: Peak\nX,Y", [HZ * 60, RMS * ROOT_2], {}),
        ("Units,mm/s\nDetection,Peak\nFrequency,Amplitude", [HZ, RMS * ROOT_2], {}),
        ("Overall amplitude: 4.2 g peak\nHz,mm/s rms", [HZ, RMS], {}),
        ("Freq (kCPM),mm/s rms", [HZ * 0.06, RMS], {}),
        ("Frequency units: CPM\nFrequency,mm/s rms", [HZ * 60, RMS], {}),
        ("Fmax: 60,000 CPM\nLines: 400\nFrequency,mm/s rms", [HZ * 60, RMS], {}),
        ("time,Hz,mm/s rms,RPM", [0 * HZ + 12, HZ, RMS, 0 * HZ + 1480], {}),
        ("Hz,Amplitude", [HZ, RMS * ROOT_2], {"unit": "mm/s pk"}),
        ("Hz,Amplitude (mm/s)", [HZ, RMS * ROOT_2], {"unit": "peak"}),
        ("Hz,dB", [HZ, 20 * np.log10(RMS / 1e-5)], {"unit": "dB re 1e-8 m/s"}),
        ("Line,Hz,mm/s rms,Phase (deg)", [np.arange(400), HZ, RMS, 180 * WAVE], {}),
        (",Hz,mm/s rms", [np.arange(400), HZ, RMS], {}),
        ("mm/s rms,Hz", [RMS, HZ], {}),
        ("Hz,Real (mm/s rms),Imag (mm/s rms)", [HZ, -0.6 * RMS, 0.8 * RMS], {}),
        ("Hz,a (g rms),Hz,v (mm/s rms)", [HZ * 5, RMS * 7, HZ, RMS], {"channel": "v"}),
    ],
)
def test_layouts(header, columns, details):
    file = text(header, *columns)
    spectrum = read(file, **details)
    assert_same(spectrum)
    assert (spectrum.unit, spectrum.warnings) == ("mm/s", ())
    assert holds_spectrum(file)


@pytest.mark.parametrize("header", ["Frequency (Hz)  Amplitude (mm/s pk)", "Hz  mm/s Peak"])
def test_columns_set_off_by_spaces(header):
    assert_same(read(text(header, HZ, RMS * ROOT_2, separator="  ")))


def test_frequencies_that_may_be_cpm_are_pointed_out():
    assert not read(text("Frequency,g rms", HZ, RMS)).warnings
    assert "If they are CPM" in read(text("Frequency,g rms", HZ * 60, RMS)).warnings[0]


def test_orders_and_speed():
    in_orders = read(text("Speed: 1,500 rpm\nOrders,g rms", HZ / 25, RMS))
    assert (in_orders.in_orders, in_orders.rpm, in_orders.frequencies[-1]) == (True, 1500, 40)
    both = read(text("Order,Frequency (Hz),g rms", HZ / 25, HZ, RMS))
    assert (both.in_orders, both.rpm, both.amplitudes.shape) == (False, 1500, (400, 1))
    assert read(text("Hz,g rms", HZ, RMS, name="p_990rpm.csv")).rpm == 990


@pytest.mark.parametrize(
    ("file", "warning"),
    [
        (text("Hz,Amplitude (mm/s)", HZ, RMS), "RMS was assumed"),
        (text("", HZ, RMS), "taken for frequency in Hz"),
        (text("Hz,Velocity (dB)", HZ, 20 * np.log10(RMS / 1e-6)), "re 1 nm/s"),
        (text("Hz,a (mm/s rms),b (mm/s rms)", HZ, RMS, 0 * RMS), "dead sensor"),
    ],
)
def test_what_is_assumed_is_said(file, warning):
    assert_same(spectrum := read(file))
    assert warning in spectrum.warnings[0]


def test_rounded_and_missing_lines():
    rounded = read(text("Hz,g rms", HZ.round(), RMS))
    assert not rounded.warnings
    assert np.ptp(np.diff(rounded.frequencies)) < 1e-9
    gaps = read(text("Hz,mm/s rms", *np.delete([HZ, RMS], [50, 51, 200], axis=1)))
    np.testing.assert_allclose(gaps.frequencies, HZ)
    assert gaps.amplitudes[9, 0] == pytest.approx(RMS[9])
    assert "resampled" in gaps.warnings[0]


@pytest.mark.parametrize(
    ("file", "details", "message"),
    [
        (text("time (s),x (g)", HZ / 1e4, WAVE), {}, "a waveform, not a spectrum.*--recording"),
        (text("X,Y", HZ, WAVE), {}, "a waveform, not a spectrum"),
        (text("g rms", RMS), {}, "no frequencies"),
        (text("Hz,g rms", [50, 25, 148], [3, 2, 1]), {}, "list of peaks"),
        (text("Hz,g rms", np.geomspace(1, 1e4, 400), RMS), {}, "octave bands"),
        (text("Hz,g rms", HZ - 500, RMS), {}, "one-sided"),
        (text("Hz,g rms", np.tile(HZ[:100], 4), RMS), {}, "several spectra"),
        (text("Hz,VdB", HZ, 100 + RMS), {}, "does not say of what"),
        (text("Hz,level", HZ, RMS - 60), {}, "If they are decibels"),
        (text("Hz,FRF (g/N)", HZ, RMS), {}, "frequency response"),
        (text("Hz,Coherence", HZ, RMS), {}, "a coherence"),
        (text("Hz,g rms", HZ, 0 * RMS), {}, "flat or empty"),
        (text("Hz,g rms", HZ, RMS), {"unit": "g pk"}, "is in g RMS, but unit says"),
        (text("Hz,g rms", HZ, RMS), {"unit": "mm/s"}, "but unit says"),
        (text("Hz,g rms,mm/s rms", HZ, RMS, RMS), {}, "measure different things"),
        (text("Hz,a,Hz,b", HZ, RMS, 2 * HZ, RMS), {}, "different lines"),
    ],
)
def test_refusals(file, details, message):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read(file, **details)


def uff(tmp_path, *sets):
    usual = {"type": 58, "func_type": 2, "x": HZ, "data": RMS, "abscissa_spacing": 1, "binary": 0}
    usual |= dict.fromkeys(("rsp_node", "rsp_dir", "ref_node", "ref_dir"), 1)
    usual |= {"abscissa_spec_data_type": 18, "ordinate_spec_data_type": 11}
    usual |= {"orddenom_spec_data_type": 0, "ordinate_axis_units_lab": "mm/s rms"}
    pyuff.UFF(str(tmp_path / "a.uff")).write_sets([usual | each for each in sets], "add")
    return Attachment.from_path(tmp_path / "a.uff")


@pytest.mark.parametrize(
    "own",
    [
        {},
        {"binary": 1},
        {"data": RMS * np.exp(1j * HZ)},
        {"data": RMS**2, "ordinate_axis_units_lab": "(mm/s)^2"},
    ],
)
def test_uff(tmp_path, own):
    file = uff(tmp_path, own | {"id2": "1480 rpm"})
    assert_same(spectrum := read(file))
    assert (spectrum.unit, spectrum.rpm, holds_spectrum(file)) == ("mm/s", 1480, True)


def test_a_file_of_several_functions(tmp_path):
    wave = {"id1": "wave", "func_type": 1, "abscissa_spec_data_type": 17, "x": HZ / 1e4}
    file = uff(tmp_path, wave | {"data": WAVE}, {"id1": "fft"}, {"id1": "h", "func_type": 4})
    assert read(file).amplitudes.shape == (400, 1)
    assert [holds_spectrum(file, c) for c in (None, "wave", "fft", "no")] == [0, 0, 1, 0]
    with pytest.raises(InputError, match="frequency response"):
        read(file, channel="h")


def test_tdms_matlab_numpy_and_xlsx():
    import xlsxwriter

    files = {name: io.BytesIO() for name in ("a.tdms", "a.mat", "a.npy", "a.xlsx")}
    settings = {"wf_xunit_string": "Hz", "wf_start_offset": 2.5, "wf_increment": 2.5}
    with TdmsWriter(files["a.tdms"]) as writer:
        writer.write_segment([ChannelObject("fft", "x", RMS, settings)])
    scipy.io.savemat(files["a.mat"], {"freq": HZ, "amplitude": RMS})
    np.save(files["a.npy"], np.c_[HZ, RMS])
    with xlsxwriter.Workbook(files["a.xlsx"]) as book:
        rows = [["Pump 7"], ["Speed (rpm)", 1480], [], ["Hz", "mm/s"], *zip(HZ, RMS, strict=True)]
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    for name, stream in files.items():
        file = Attachment.from_bytes(name, stream.getvalue())
        assert_same(spectrum := read(file))
        assert holds_spectrum(file) == (name != "a.npy")
    assert spectrum.rpm == 1480


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_spectrum_is_never_taken_for_a_waveform(path):
    file, clear = Attachment.from_path(path), path.name != "spectrum_xy.csv"
    assert holds_spectrum(file) == clear
    assert read(file).in_orders == (path.suffix == ".uff")
    with pytest.raises(InputError, match="a spectrum, not" if clear else "Which is it"):
        read_recording(RecordingFile(file, sample_rate=12_000))


def test_one_spectrum_in_three_spellings():
    first, *others = (read(Attachment.from_path(path)) for path in SAMPLES.glob("spectrum*"))
    for other in others:
        np.testing.assert_allclose(other.frequencies, first.frequencies)
        np.testing.assert_allclose(other.amplitudes, first.amplitudes)


@pytest.mark.parametrize(
    "file",
    [
        text("time,x,Speed (Hz)", HZ / 1e4, WAVE, 10 + HZ / 100),
        text("rpm,x", 1000 + HZ, WAVE),
        text("Sample rate: 1000 Hz\nx,y", WAVE, WAVE),
        text("", np.arange(400), 2000 + 100 * WAVE),
        text("", HZ / 1e4, RMS),
    ],
)
def test_waveforms_stay_waveforms(file):
    assert not holds_spectrum(file)
    assert not any("spectrum" in (each.note or "") for each in describe_file(file))


@pytest.mark.parametrize(
    "content", [b"", b"Hz", b"Hz,g\n", b"\xff\x00Hz\x81", b"TDSm", b"PK\x03\x04"]
)
def test_what_cannot_be_read_holds_no_spectrum(content):
    file = Attachment.from_bytes("a.csv", content)
    assert not holds_spectrum(file)
    with pytest.raises(InputError):
        read(file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_only_the_head_of_a_long_file_is_parsed(encoding):
    data = text("Hz,g", np.arange(20_000) / 4, np.tile(RMS, 50), encoding=encoding).read()
    assert holds_spectrum(Attachment.from_bytes("a.csv", data + b"\0broken,,,"))


def test_describing():
    amplitude, phase = describe_file(text("CPM,v (ips pk),phase", HZ * 60, RMS, WAVE))
    assert (amplitude.samples, amplitude.fmax, amplitude.axis_unit) == (400, 60_000, "CPM")
    assert (amplitude.unit, amplitude.note, phase.note) == ("ips peak", "spectrum", "a phase")


def test_a_mistyped_unit_is_named():
    spectrum = read(text("Frequency (Hz),Amplitude", HZ, RMS), unit="mm/z")
    assert sum("'mm/z' is not known" in each for each in spectrum.warnings) == 1
