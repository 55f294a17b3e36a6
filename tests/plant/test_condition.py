from dataclasses import replace

import numpy as np
import pytest

from cbr.simulate.vibration import RATE, simulate
from tests.plant.conftest import PUMP


@pytest.fixture
def condition(cli, plant):
    def ask(file, machine="P-101", **fields):
        given = {"point": "DE", "unit": "m/s2", **fields}
        options = [f"--set={name}={value}" for name, value in given.items() if value]
        run = cli("diagnose", plant, "--recording", file, "--machine", machine, *options, "--json")
        return run.json[0].get("condition")

    return ask


def tone(hz, velocity_rms):
    """Acceleration in m/s²."""
    time = np.arange(2 * RATE) / RATE
    return velocity_rms / 1000 * 2 * np.pi * hz * np.sqrt(2) * np.sin(2 * np.pi * hz * time)


@pytest.mark.parametrize(
    ("hz", "velocity", "zone"), [(25, 2.0, "ok"), (160, 5.0, "alarm"), (900, 8.0, "trip")]
)
def test_a_pure_tone_against_the_limits(condition, record, hz, velocity, zone):
    found = condition(record("tone.wav", samples=tone(hz, velocity)))
    assert found["velocity_rms"] == pytest.approx(velocity, rel=0.01)
    assert found["zone"] == zone


def test_limits_are_not_passed_in_silence_without_a_unit(condition, record):
    found = condition(record("a.wav"), unit=None)
    assert (found["velocity_rms"], found["zone"]) == (None, None)
    assert "limits were not checked" in found["hints"][0]


def test_hints_at_unknown_machines_and_points(condition, record):
    file = record("a.wav")
    assert "Did you mean 'P-101'" in condition(file, machine="P101")["hints"][0]
    assert "no point 'top'" in condition(file, point="top")["hints"][0]
    assert "'DE', 'NDE'" in condition(file, point=None)["hints"][0]


def test_what_rose_since_the_healthy_readings(history, condition, record):
    assert condition(record("same.wav", seed=30))["rises"] == []
    spalled = condition(record("spalled.wav", "outer race", 31))
    assert spalled["healthy_readings"] == 3
    assert "outer-race" in spalled["rises"][0]["feature"]
    risen = [rise["feature"] for rise in condition(record("u.wav", "unbalance", 32))["rises"]]
    assert risen[0] == "velocity at 1×"
    assert "velocity RMS" in risen


def test_only_the_same_point_and_earlier_days_are_its_past(cli, history, condition, record):
    file = record("a.wav", seed=30)
    assert condition(file, point="NDE")["healthy_readings"] == 0
    assert condition(file, machine="P-10")["healthy_readings"] == 0
    assert condition(file, date="2024-04-01")["healthy_readings"] == 2
    assert not condition(file, rpm=1100)["other_speed"]  # the signal says otherwise
    slower = simulate(replace(PUMP, rpm=1100), "healthy", seed=30)
    assert condition(record("slower.wav", samples=slower))["other_speed"]
    cli("machines", "healthy", history, "OuterRace")
    assert condition(file, date="2024-04-01")["healthy_readings"] == 1
