import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

from casebase.errors import InputError
from casebase.model import Evidence, Recording
from cbr.features.recording import is_fault_line, is_portable, recording_features, refine_rpm
from cbr.simulate.textbook import random_machine
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate

MACHINE = SimulatedMachine()
LINES = {
    "outer race": "envelope peak at outer-race frequency [dB]",
    "inner race": "envelope peak at inner-race frequency [dB]",
    "rolling element": "envelope peak at rolling-element frequency [dB]",
}
CLEAR = 7


def measure(samples, rate=RATE, quantity=None, unit=None, **evidence):
    columns = np.asarray(samples, np.float32).reshape(len(samples), -1)
    return recording_features(Recording(columns, rate, quantity, unit), Evidence(**evidence))


def features(samples, rate=RATE, **evidence):
    return measure(samples, rate, **{"rpm": MACHINE.rpm} | evidence)[0]


def portable(found):
    return {name: value for name, value in found.items() if is_portable(name)}


def reading(found):
    fault = max(LINES, key=lambda fault: found[LINES[fault]])
    return fault if found[LINES[fault]] > CLEAR else "healthy"


@pytest.fixture(scope="module")
def inner():
    return simulate(MACHINE, "inner race")


def three_phases(sizes, sidebands=0.0, seconds=1):
    time = np.arange(1000 * seconds)[:, None] / 1000
    waves = np.cos(2 * np.pi * (60 * time - np.arange(3) / 3)) * sizes
    return waves * (1 + 2 * sidebands * np.cos(2 * np.pi * 2 * time))


def test_the_two_families_of_names(inner):
    found = features(np.column_stack([inner, inner[::-1]]))
    assert {name for name in found if is_fault_line(name)} == set(LINES.values())
    assert not is_portable("channel 2: level at 2000–2500 Hz [dB]")
    assert {"channel 2: level at 2000–2500 Hz [dB]", "channels 1–2: phase difference [°]"} <= set(
        found
    )
    assert portable(found).keys() == portable(features(inner, orders=MACHINE.orders)).keys()


@pytest.mark.parametrize("gain", [1e-6, 1e6])
def test_gain_changes_only_the_overall_level(inner, gain):
    expected = features(inner)
    expected["channel 1: overall level [dB]"] += 20 * math.log10(gain)
    assert features(inner * gain) == pytest.approx(expected, abs=0.05)


def test_whole_number_samples_give_the_same_features(inner):
    scale = 30000 / np.abs(inner).max()
    assert features(np.rint(inner * scale) / scale) == pytest.approx(features(inner), abs=0.2)


@pytest.mark.parametrize("fault", ["healthy", "inner race", "outer race", "misalignment"])
def test_the_same_vibration_at_12_and_48_khz(fault):
    slow = simulate(MACHINE, fault, rate=12000)
    at_12, at_48 = features(slow, 12000), features(resample_poly(slow, 4, 1), 48000)
    assert reading(at_12) == reading(at_48)
    levels = {name: value for name, value in at_12.items() if not is_portable(name)}
    assert levels == pytest.approx({name: at_48[name] for name in levels}, rel=0.03, abs=0.2)


def test_a_velocity_sensor_gives_the_portable_features_of_an_accelerometer(inner):
    lines = np.fft.rfft(inner)
    velocity = np.fft.irfft(lines / (1j * np.arange(len(lines)).clip(1)))
    expected = portable(features(inner))
    assert portable(features(velocity, unit="mm/s")) == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("dead", [np.nan, 0.0, 3.3])
def test_a_dead_channel_is_left_out(inner, dead):
    found = features(np.column_stack([np.full(len(inner), dead), inner]))
    assert found == {
        name.replace("channel 1", "channel 2"): value for name, value in features(inner).items()
    }


def test_what_cannot_be_measured_is_left_out(inner):
    found, warnings = measure(inner[:2000], orders=MACHINE.orders)
    assert not [name for name in found if "shaft" in name or is_fault_line(name)]
    assert "does not tell the speed" in warnings[0]
    assert "channel 1: level at 6300–8000 Hz [dB]" not in found
    assert "Check the rpm" in measure(inner, rpm=24.7)[1][0]


@pytest.mark.parametrize(
    ("samples", "message"), [(np.arange(100), "too short"), (np.zeros(5000), "silent")]
)
def test_useless_recordings_are_refused(samples, message):
    with pytest.raises(InputError, match=message):
        measure(samples)


@given(
    length=st.integers(256, 6000),
    rate=st.sampled_from([1, 10, 100, 1000, 3000, 7200, 12000, 48000]),
    channels=st.integers(1, 4),
    shape=st.sampled_from(["noise", "tone", "click"]),
    rpm=st.none() | st.floats(-1, 7).map(lambda power: 10**power),
    order=st.floats(-3, 9).map(lambda power: 10**power),
    line=st.sampled_from([None, 0.5, 60, 1e5]),
    quantity=st.sampled_from([None, "current"]),
)
def test_any_signal_gives_finite_features(
    length, rate, channels, shape, rpm, order, line, quantity
):
    steps = np.arange(length * channels).reshape(channels, length).T
    noise = np.random.default_rng(0).normal(size=steps.shape)
    samples = {"noise": noise, "tone": np.sin(steps), "click": steps == 100}[shape]
    orders = {"bpfo": order, "order_belt": order}
    facts = {"rpm": rpm, "orders": orders, "line_frequency": line, "poles": 4}
    if length >= rate / 50:
        with np.errstate(divide="raise", invalid="raise"):
            found, _ = measure(samples, rate, quantity, **facts)
        assert "channel 1: overall level [dB]" in found
        assert all(type(value) is float and math.isfinite(value) for value in found.values())


def test_ten_minutes_take_little_memory_even_after_a_silent_start():
    samples = np.tile(simulate(MACHINE, "outer race", seconds=20, rate=48000), 30)
    samples[: 20 * 48000] = 0
    tracemalloc.start()
    found = features(samples, 48000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reading(found) == "outer race"
    assert peak < 200e6


@pytest.mark.parametrize("error", [-0.04, 0.0, 0.03])
@pytest.mark.parametrize("fault", ["healthy", "outer race", "inner race", "unbalance"])
def test_rpm_is_refined_from_the_signal(fault, error):
    recording = Recording(simulate(MACHINE, fault)[:, None], RATE)
    assert refine_rpm(recording, MACHINE.rpm * (1 + error)) == pytest.approx(MACHINE.rpm, rel=0.002)


def test_rpm_is_kept_when_the_shaft_does_not_show():
    noise = np.random.default_rng(0).normal(size=(40000, 1)).astype(np.float32)
    assert refine_rpm(Recording(noise, RATE), 1500) == 1500


@pytest.mark.parametrize(("geometry", "needed"), [(True, 0.9), (False, 0.8)])
def test_faults_of_any_common_bearing_are_found_with_the_rpm_off(geometry, needed):
    rng = np.random.default_rng(1)
    right = []
    for balls in [*range(7, 21)] * 2:
        machine = random_machine(f"pump {len(right)}", "pump", rng)
        machine = replace(machine, balls=balls, ball_ratio=rng.uniform(1.65, 2.1) / balls)
        for fault in LINES:
            rpm = machine.rpm * rng.uniform(0.97, 1.03)
            orders = machine.orders if geometry else {}
            found = features(simulate(machine, fault, seed=len(right)), rpm=rpm, orders=orders)
            right.append(reading(found) == fault)
    assert np.mean(right) >= needed


@pytest.mark.parametrize("machine_type", ["gearbox", "fan"])
def test_a_healthy_gearbox_or_belt_drive_shows_no_bearing_fault(machine_type):
    rng = np.random.default_rng(2)
    for number in range(12):
        machine = random_machine(f"{machine_type} {number}", machine_type, rng)
        samples = simulate(machine, "healthy")
        for orders in ({}, machine.orders):
            assert reading(features(samples, rpm=machine.rpm, orders=orders)) == "healthy"


def test_a_bad_tooth_on_the_other_shaft_is_no_bearing_fault():
    wheel = SimulatedMachine(rpm=MACHINE.rpm * 23 / 58, teeth=(58, 23))
    found = features(simulate(wheel, "gear tooth", seconds=10))
    assert reading(found) == "healthy"
    assert found["envelope level of slow impacts [dB]"] > CLEAR


def test_the_orders_of_another_bearing_do_not_hide_a_fault(inner):
    found, warnings = measure(inner, rpm=MACHINE.rpm, orders=replace(MACHINE, balls=15).orders)
    assert reading(found) == "inner race"
    assert "inner-race" in warnings[0]
    assert not measure(inner, rpm=MACHINE.rpm, orders=MACHINE.orders)[1]


@pytest.mark.parametrize(
    ("fault", "feature"),
    [
        ("unbalance", "level at 1× shaft speed"),
        ("misalignment", "level at 2× shaft speed"),
        ("looseness", "level at half orders of shaft speed"),
        ("gear tooth", "impulsiveness"),
        ("vane pass", "level at vane pass frequency"),
        ("belt", "level at 2–3× belt frequency"),
        ("stator", "level at twice line frequency"),
        ("rotor bar", "pole-pass sidebands"),
        ("cavitation", "noise above 2 kHz against noise below 1 kHz"),
    ],
)
def test_each_fault_raises_its_textbook_sign(fault, feature):
    motor = {"line_frequency": 50, "poles": 4}
    machine = SimulatedMachine(rpm=1460, vanes=7, teeth=(23, 58), belt=0.29, rotor_bars=44, **motor)
    healthy, faulty = (
        features(simulate(machine, state, seconds=5), rpm=1450, orders=machine.orders, **motor)
        for state in ("healthy", fault)
    )
    assert faulty[f"{feature} [dB]"] > healthy[f"{feature} [dB]"] + 2.5


def test_a_tooth_that_jolts_the_mesh_raises_its_sidebands():
    """Not every simulated tooth does, as not every real one does."""
    machine = SimulatedMachine(rpm=1460, teeth=(23, 58))

    def sidebands(state):
        for seed in range(5):
            samples = simulate(machine, state, seconds=5, seed=seed)
            found = features(samples, rpm=1450, orders=machine.orders)
            yield found["shaft-speed sidebands of gear mesh frequency [dB]"]

    assert max(sidebands("gear tooth")) > max(sidebands("healthy")) + 6


@pytest.mark.parametrize("leads", [[0, 1, 2], [0, 2, 1]])
def test_three_phase_unbalance_points_at_the_odd_phase(leads):
    found, _ = measure(three_phases([1.3, 1, 1])[:, leads], 1000, "current")
    assert found["channels 1–2: phase difference [°]"] == pytest.approx(120, abs=0.1)
    assert found["channels 1–2: level difference [dB]"] == pytest.approx(2.279, abs=0.01)
    assert found["current unbalance [%]"] == pytest.approx(100 * 0.3 / 3.3, abs=0.05)
    found, _ = measure(three_phases([1, 1, 1])[:, leads] * [1, 1.3, 1], 1000, "current")
    towards = [found[f"channels 1–3: unbalance towards channel {n} [%]"] for n in (1, 2, 3)]
    assert towards == pytest.approx([-4.545, 9.091, -4.545], abs=0.05)


def test_pole_pass_sidebands_of_a_current():
    motor = {"rpm": 1765, "line_frequency": 60, "poles": 4}
    found, _ = measure(three_phases([1, 1, 1], 0.01, seconds=10), 1000, "current", **motor)
    assert found["pole-pass sidebands [dB]"] == pytest.approx(-40, abs=0.5)
