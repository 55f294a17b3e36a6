"""The starter library: simulated textbook faults and their usual repairs."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.signal import resample_poly

from casebase.model import AXIAL, HORIZONTAL, Case, Evidence, Repair
from cbr.features.recording.motor import MAINS
from cbr.simulate.inspection import Damage, residuals, simulate_visit
from cbr.simulate.vibration import RATE, SimulatedMachine, possible_faults, simulate

MACHINES_PER_TYPE = 8  # of each of three groups
MACHINE_TYPES = ("motor", "pump", "fan", "gearbox")
# Every machine gives these, since any machine can have them; healthy ones vary the most.
ON_EVERY_MACHINE = ("healthy", "healthy", "inner race", "outer race")
RACES = ("inner race", "outer race")
COLLECTOR_RATE, COLLECTOR_SAMPLES = 5120, 8192
IN_TURN = ("rolling element", "unbalance", "misalignment", "looseness")
BY_SIZE_ONLY = ("bent shaft", "rub")  # one waveform without a unit cannot tell them from others
SETS = 16
ON_EVERY_SET = (
    *("healthy", "healthy", "healthy", "unbalance", "unbalance", "unbalance"),
    *("misalignment", "misalignment", "looseness", "stator", *BY_SIZE_ONLY),
)
# What a fault adds, in mm/s: from where most machines leave zone B. And against the residual.
SIZES, GROWTH = (4.5, 30.0), 2.0
USUAL_REPAIRS = {
    "inner race": "Replace the bearing; check its fit on the shaft and how it was mounted",
    "outer race": "Replace the bearing; check the housing bore, the load and the lubricant",
    "rolling element": "Replace the bearing; look for dirt in the lubricant and renew the seals",
    "unbalance": "Clean the rotor, look for lost or worn parts, then balance it",
    "bent shaft": "Measure the shaft's runout, cold and hot; straighten or replace it",
    "rub": "Look for marks on the seals, wear rings and guards; restore their clearance",
    "misalignment": "Correct any soft foot, align the shafts and inspect the coupling",
    "looseness": "Tighten the hold-down bolts; check the base and the bearing fits for play",
    "gear tooth": "Inspect the teeth, replace the damaged gear with its mate and change the oil",
    "vane pass": "Inspect the vanes and their clearance to the casing; clear any blockage",
    "cavitation": "Raise the suction pressure: clean the strainer and open the inlet valve fully",
    "belt": "Fit a matched set of belts, align the pulleys and set the tension",
    "rotor bar": "Confirm with a current spectrum under load, then repair or replace the rotor",
    "stator": "Check the supply, the connections and the air gap; test the windings",
}


def textbook_cases() -> Iterator[Case]:
    """The same cases on every call, from machines that differ in speed, bearing and build."""
    rng = np.random.default_rng(0)
    for number in range(1, 3 * MACHINES_PER_TYPE + 1):
        for at, machine_type in enumerate(MACHINE_TYPES):
            machine = random_machine(f"textbook {machine_type} {number}", machine_type, rng)
            if number <= MACHINES_PER_TYPE:
                yield from _with_each_fault(machine, number + at)
            elif number <= 2 * MACHINES_PER_TYPE:
                yield from _by_collector(machine, RACES[(number + at) % 2])
            else:  # a wide band shows a sound bearing's ticks best
                samples = simulate(replace(machine, ticking=True), "healthy", rate=2 * RATE)
                yield _case(machine, "healthy", 0, samples, 2 * RATE)
    for number in range(1, SETS + 1):
        machine_type = ("pump", "fan")[number % 2]
        machine = random_machine(f"textbook {machine_type} set {number}", machine_type, rng)
        # Of the two mains, the one whose hum lies furthest from the shaft's harmonics.
        line = min(MAINS, key=lambda hz: abs(120 * hz / machine.rpm % 1 - 0.5))
        yield from _inspections(replace(machine, line_frequency=line), rng)


def _inspections(machine: SimulatedMachine, rng: np.random.Generator) -> Iterator[Case]:
    """Velocity spectra from both sides of the coupling, which teach how large a fault is."""
    places = [(point, way) for point in ("MDE", "PDE") for way in (HORIZONTAL, AXIAL)]
    own = [fault for fault in ("vane pass", "belt") if fault in possible_faults(machine)]
    least = max(SIZES[0], GROWTH * math.hypot(*residuals(machine).values()))
    for seed, fault in enumerate([*ON_EVERY_SET, *own]):
        size = math.exp(rng.uniform(math.log(least), math.log(SIZES[1])))
        size = size if fault == "unbalance" else math.sqrt(size * least)
        damage = [Damage(fault, "MDE" if fault == "stator" else "PDE", size)] * (fault != "healthy")
        signals = simulate_visit(machine, damage, places, seconds=2.0, rate=2560, seed=seed)
        name = f"{machine.name} {seed + 1}".replace(" ", "-")
        yield _solved(machine.spectra(name, 2560, signals), fault)


def _with_each_fault(machine: SimulatedMachine, turn: int) -> Iterator[Case]:
    common = [IN_TURN[(turn + step) % len(IN_TURN)] for step in range(3)]
    own = [
        f for f in possible_faults(machine) if f not in ON_EVERY_MACHINE + IN_TURN + BY_SIZE_ONLY
    ]
    own += ["gear tooth"] * 2 * bool(machine.teeth)  # on this shaft, or on a slower one
    for seed, fault in enumerate([*ON_EVERY_MACHINE, *common, *own]):
        yield _case(machine, fault, seed, simulate(machine, fault, seed=seed), RATE)


def _by_collector(machine: SimulatedMachine, fault: str) -> Iterator[Case]:
    """A textbook shows only faults that can be seen, so this one rings within the band."""
    yield _case(machine, "healthy", 0, simulate(machine, "healthy"), RATE)
    machine = replace(machine, resonance=machine.resonance / 2)
    for seed, state in enumerate(["healthy", fault], 1):
        samples = resample_poly(simulate(machine, state, seed=seed), COLLECTOR_RATE, RATE)
        yield _case(machine, state, seed, samples[:COLLECTOR_SAMPLES], COLLECTOR_RATE)


def _case(machine: SimulatedMachine, fault: str, seed: int, samples: np.ndarray, rate: int) -> Case:
    packed = np.rint(samples * (30000 / np.abs(samples).max())).astype(np.int16)
    name = f"{machine.name} {seed + 1}".replace(" ", "-")
    return _solved(machine.evidence(name, rate, packed), fault)


def _solved(evidence: Evidence, fault: str) -> Case:
    return Case(
        evidence,
        fault,
        (Repair(USUAL_REPAIRS[fault]),) if fault in USUAL_REPAIRS else (),
        notes="Simulated textbook case",
        simulated=True,
    )


def random_machine(name: str, machine_type: str, rng: np.random.Generator) -> SimulatedMachine:
    """A motor, pump, belt-driven fan or two-shaft gearbox of a common design."""
    balls = int(rng.integers(7, 21))
    line, poles = float(rng.choice([50, 60])), int(rng.choice([2, 4, 4, 6, 8]))
    machine = SimulatedMachine(
        name,
        machine_type,
        rpm=round(120 * line / poles * (1 - rng.uniform(0.02, 0.045))),
        balls=balls,
        # Rolling elements fill a little over half of the pitch circle, rollers more.
        ball_ratio=rng.uniform(0.52, 0.68) * np.pi / balls,
        resonance=rng.uniform(1500, 4800),
        gain=rng.lognormal(0, 0.7),
    )
    if machine_type == "motor":
        bars = int(rng.integers(14, 29)) * 2
        return replace(machine, line_frequency=line, poles=poles, rotor_bars=bars)
    if machine_type == "pump":
        return replace(machine, vanes=int(rng.integers(4, 9)))
    if machine_type == "fan":
        return replace(machine, belt=rng.uniform(0.18, 0.45), pulley_ratio=rng.uniform(0.4, 2.8))
    pinion, wheel = int(rng.integers(17, 30)), int(rng.integers(37, 80))
    return replace(machine, teeth=(pinion, wheel) if rng.random() < 0.6 else (wheel, pinion))
