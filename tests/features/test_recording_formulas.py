import numpy as np
import pytest
from scipy import signal

from casebase.bearing import bearing_orders
from casebase.errors import InputError
from casebase.model import Recording
from cbr.features.recording import (
    cycle_statistics,
    envelope_spectrum,
    spectrum,
    velocity_rms,
    wavelet_peaks,
    window_statistics,
)
from cbr.features.recording.motor import pole_pass
from cbr.features.recording.spectra import Channel
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate


def tone(hz, rms, rate=12000, seconds=3.0):
    return rms * 2**0.5 * np.sin(2 * np.pi * hz * np.arange(round(rate * seconds)) / rate)


def recording(*channels, unit):
    return Recording(np.column_stack(channels).astype(np.float32), 12000, "vibration", unit)


def test_window_statistics_worked_example():
    expected = {"max": 10, "min": 1, "mean": 4, "sd": 3.535534, "rms": 5.099020}
    expected |= {"skewness": 0.814587, "kurtosis": -1.215680, "crest": 1.961161, "form": 1.274755}
    assert window_statistics(np.array([1, 2, 3, 4, 10])) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("literal", [False, True])
def test_cycle_statistics_worked_example(literal):
    found = cycle_statistics(np.array([1, 2, 3, 4, 10]), literal)
    values = [found[name] for name in ("skewness", "kurtosis", "impulse", "margin")]
    assert values == pytest.approx([1.018234, 2.2304, 2.5, 2.885205], abs=1e-6)


def test_only_the_safe_forms_survive_a_signal_about_zero():
    safe, literal = (cycle_statistics(np.array([-1, 1]), literal) for literal in (False, True))
    assert {name: safe[name] for name in safe.keys() - literal.keys()} == {
        "shape": 1,
        "impulse": 1,
        "margin": 1,
    }


def test_a_constant_has_no_skewness_and_int16_does_not_overflow():
    assert "skewness" not in window_statistics(np.full(7, 0.1))
    assert window_statistics(np.array([30000, -30000], np.int16))["rms"] == 30000


@pytest.mark.parametrize("gain", [1, 400])
def test_wavelet_peaks_worked_example(gain):
    samples = gain * np.array([1, 3, 2, 2, 8, 0, 1, 1])
    assert wavelet_peaks(samples, "haar", 2) == pytest.approx([0.883452, 0.468521], abs=1e-6)
    by_sd = wavelet_peaks(samples, "haar", 2, by_sd=True)
    assert by_sd * samples.std() / gain == pytest.approx([5.656854, 3])


def test_wavelet_peaks_refuse_silence():
    with pytest.raises(InputError, match="silent"):
        wavelet_peaks(np.zeros(1000))


def test_bearing_orders_worked_example():
    expected = {"bpfo": 3.5848, "bpfi": 5.4152, "ftf": 0.3983, "bsf": 2.3567}
    assert bearing_orders(9, 0.3126, 1.537, 0) == pytest.approx(expected, abs=1e-4)
    assert bearing_orders(9, 0.3126, 1.537, 90)["bpfo"] == pytest.approx(4.5)


@pytest.mark.parametrize(
    "geometry", [(0, 8, 39, 0), (9.5, 8, 39, 0), (9, 39, 8, 0), (9, 8, 39, 95)]
)
def test_impossible_geometry_is_refused(geometry):
    with pytest.raises(InputError):
        bearing_orders(*geometry)


def test_pole_pass_worked_example():
    assert pole_pass(60, 4, 1770 / 60) == 2


@pytest.mark.parametrize("hz", [12.3, 50, 159.2, 980])
@pytest.mark.parametrize(("unit", "power"), [("m/s²", 1), ("mm/s", 0), ("µm", -1)])
def test_velocity_of_a_pure_tone(hz, unit, power):
    rms = 4.5 * (2 * np.pi * hz / 1000) ** power
    assert velocity_rms(recording(tone(hz, rms), unit=unit)) == pytest.approx(4.5, rel=0.005)


def test_velocity_is_of_the_worst_live_channel_within_the_band():
    outside = tone(100, 1) + tone(4, 20) + tone(2000, 20) + 50
    channels = np.full(len(outside), np.nan), outside, tone(100, 3)
    assert velocity_rms(recording(*channels, unit="mm/s")) == pytest.approx(3, rel=0.005)
    assert velocity_rms(recording(*channels, unit=None)) is None


def test_power_agrees_with_scipy():
    noise = np.random.default_rng(0).normal(size=24000)
    hz, power = Channel.of(noise, 12000).power(0.5)
    expected_hz, density = signal.welch(noise / noise.std(), 12000, nperseg=6000)
    assert hz == pytest.approx(expected_hz)
    assert power[1:-1] == pytest.approx(density[1:-1] * hz[1], rel=1e-3)


def test_spectrum_gives_a_tone_its_frequency_and_rms():
    hz, values = spectrum(tone(440, 0.3), 12000)
    assert (hz[values.argmax()], values.max()) == pytest.approx((440, 0.3), rel=1e-3)


def test_envelope_spectrum_peaks_at_the_rate_of_the_impacts():
    machine = SimulatedMachine()
    hz, values = envelope_spectrum(simulate(machine, "outer race"), RATE)
    bpfo = machine.orders["bpfo"] * machine.rpm / 60
    below_second = hz < 1.5 * bpfo
    assert hz[values[below_second].argmax()] == pytest.approx(bpfo, rel=0.015)
