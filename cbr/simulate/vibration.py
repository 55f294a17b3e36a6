"""Simulated acceleration on a machine's bearing housing."""

import numpy as np

from casebase.errors import InputError
from cbr.simulate.vibration_faults import FAULTS
from cbr.simulate.vibration_machine import SimulatedMachine
from cbr.simulate.vibration_sources import Run

__all__ = ["FAULTS", "RATE", "SimulatedMachine", "possible_faults", "simulate"]

RATE = 12800
BACKGROUND = 0.36  # m/s² RMS at unit gain


def possible_faults(machine: SimulatedMachine) -> list[str]:
    """The states that this machine can be in, "healthy" among them."""
    return [
        name
        for name, fault in FAULTS.items()
        if all(getattr(machine, part) for part in fault.needs)
    ]


def simulate(
    machine: SimulatedMachine, fault: str, *, seconds: float = 2.5, rate: int = RATE, seed: int = 0
) -> np.ndarray:
    """Acceleration in m/s², as float32.

    Parameters
    ----------
    machine, fault
        What runs, and what is wrong with it; `healthy` if nothing.
    seconds, rate
        The recording's length, and its sample rate in Hz.
    seed
        Draws the noise, and how bad the fault is.
    """
    if fault not in (possible := possible_faults(machine)):
        raise InputError(
            f"{machine.name} cannot have {fault!r}; choose from {', '.join(possible)}."
        )
    run = Run(machine, rate, seconds, seed)
    signal = _background(run) + _drive(run) + _wear(run) + FAULTS[fault].vibration(run)
    return (BACKGROUND * machine.gain * signal).astype(np.float32)


def _background(run: Run) -> np.ndarray:
    """What every sound machine gives off: noise, leftover shaft orders, hum and stray tones."""
    usual = run.build.uniform
    slope = (1 + run.hz / 500) ** usual(-1.2, 0.6)
    signal = run.noise(slope * (run.structure + usual(0, 1) * run.ringing), 0)
    signal += run.noise(np.ones_like(run.hz), usual(-25, -5))
    # Some machines are smooth, and some hum at many orders with nothing wrong.
    loudest = usual(-18, 7)
    for order in range(1, 11):
        level = loudest - usual(0, 24) - 7 * (order < 3 or order == run.machine.vanes)
        signal += run.tone(order, level + run.between(-3, 3))
    signal += run.tone(usual(0.3, 0.55), usual(-45, -10)) + run.tone(
        usual(1.2, 3.8), usual(-40, -8)
    )
    mains = run.machine.line_frequency or run.build.choice([50, 60])
    signal += run.hum(2 * mains, usual(-35, -10) + run.between(-3, 3))
    for _ in range(3):
        signal += run.hum(np.exp(usual(np.log(200), np.log(5000))), usual(-20, 4))
    # Even a sound shaft varies the friction noise as it turns.
    return signal * (1 + usual(0, 0.5) ** 2 * run.wave(1))


def _wear(run: Run) -> np.ndarray:
    """The impacts of a sound machine: its bearings' faint ticks, and its neighbours' knocks."""
    orders, usual = run.machine.orders, run.build.uniform
    signal = run.noise(run.ringing, usual(-6, 0))  # rolling friction rings the housing too
    for order, load in (
        (orders["bpfo"], 0),
        (orders["bpfi"], 1),
        (2 * orders["bsf"], orders["ftf"]),
    ):
        level = usual(-28, -11) - 3 * (0 < load < 1) + run.between(-1, 1)
        signal += run.impacts(
            order * usual(0.992, 1), level, 0.003, load, usual(0, 0.8) * bool(load)
        )
    if run.machine.ticking:  # too light to ring the housing: it only varies the friction noise
        race = run.build.choice([orders["bpfo"], orders["bpfi"]]) * usual(0.992, 1)
        ticks = ((1 + run.wave(race)) / 2) ** 4
        signal += run.noise(run.hz / (run.hz + 4000), usual(2, 10)) * (1 + usual(0.15, 0.5) * ticks)
    # A coupling knocks in step with the shaft; another shaft or a nearby machine does not.
    signal += run.impacts(1, usual(-35, -10), 0)
    signal += run.impacts(usual(0.15, 2.4), usual(-30, -8), 0.001)
    return signal + run.impacts(np.exp(run.between(-1.5, 2.5)), run.between(-30, -12), 0.005)


def _drive(run: Run) -> np.ndarray:
    """The tones of sound vanes, gears, belts and rotor bars."""
    machine, usual = run.machine, run.build.uniform
    signal = np.zeros_like(run.time)
    if machine.vanes:
        signal += run.harmonics(machine.vanes, 3, usual(-20, -6), 7)
    if machine.other_shaft:
        signal += run.harmonics(machine.other_shaft, 3, usual(-26, -12), 4)
    if machine.teeth and machine.other_shaft:
        runout = sum(
            usual(0.03, 0.5) / k * run.wave(k * order)
            for order in (1, machine.other_shaft)
            for k in (1, 2, 3)
        )
        signal += run.harmonics(machine.teeth[0], 3, usual(-16, 10), 5) * (1 + runout)
        # No two teeth are quite alike.
        for order in (1, machine.other_shaft):
            signal += run.impacts(order, usual(-18, -3), 0)
        # Sliding teeth hiss, more so each time they meet.
        hiss = run.noise(run.structure + run.ringing, usual(-12, 3))
        signal += hiss * (1 + usual(0, 0.6) * run.wave(machine.teeth[0]) + runout / 2)
    if machine.belt:
        signal += run.harmonics(machine.belt, 4, usual(-32, -18), 2)
    if machine.rotor_bars:
        signal += run.tone(machine.rotor_bars, usual(-20, -6))
    return signal
