"""The demo plant: five simulated machines and two years of their vibration history."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from casebase.model import Case, Repair
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate

MACHINES = (
    SimulatedMachine("P-101", "pump", 1480, 9, 0.203, 3300, 0.8, vanes=6),
    SimulatedMachine("P-102", "pump", 2955, 8, 0.225, 4100, 1.4, vanes=5),
    SimulatedMachine("F-201", "fan", 1130, 13, 0.15, 2100, 1.2, belt=0.31, pulley_ratio=1.31),
    SimulatedMachine("G-301", "gearbox", 985, 17, 0.125, 2700, 0.4, teeth=(23, 58)),
    SimulatedMachine(
        "M-401", "motor", 1465, 10, 0.18, 3700, 0.7, line_frequency=50, poles=4, rotor_bars=44
    ),
)
SPEEDS = (1.0, 0.85, 0.93)  # of the machines on a variable-speed drive
ON_EVERY_MACHINE = ("outer race", "inner race", "unbalance", "misalignment", "looseness")
OWN_FAULTS = {
    "pump": ("cavitation", "cavitation", "outer race", "rolling element"),
    "fan": ("belt", "belt", "unbalance", "rolling element"),
    "gearbox": ("gear tooth", "gear tooth", "gear tooth", "inner race"),
    "motor": ("stator", "stator", "rotor bar", "rotor bar"),
}
# Per fault: the part, the repair that works, and one that is sometimes tried first in vain.
REPAIRS = {
    "outer race": ("bearing", "Replace drive-end bearing", "Regrease bearing"),
    "inner race": ("bearing", "Replace bearing and check shaft fit", "Regrease bearing"),
    "rolling element": ("bearing", "Replace bearing and seals", "Regrease bearing"),
    "unbalance": ("rotor", "Clean and balance rotor", "Tighten hold-down bolts"),
    "misalignment": ("coupling", "Align shafts", "Replace coupling insert"),
    "looseness": ("base", "Tighten hold-down bolts", "Clean and balance rotor"),
    "cavitation": ("suction line", "Clean suction strainer", "Vent pump casing"),
    "belt": ("belt", "Replace belts and set tension", "Tighten belts"),
    "gear tooth": ("pinion", "Replace gear pair", "Change oil"),
    "stator": ("stator", "Rewind stator", "Tighten terminals"),
    "rotor bar": ("rotor", "Replace rotor", "Clean and balance rotor"),
}
FIRST_DAY = date(2023, 1, 9)
POINT = "drive end"


def plant_recordings() -> Iterator[Case]:
    """Sixty solved cases. Each machine is also recorded healthy, first and after some repairs."""
    for at, machine in enumerate(MACHINES):
        faults = [*ON_EVERY_MACHINE, *OWN_FAULTS[machine.machine_type]]
        faults = faults[2 * at :] + faults[: 2 * at]
        history = ["healthy", *faults[:4], "healthy", *faults[4:], "healthy"]
        for visit, fault in enumerate(history):
            case = _case(machine, fault, visit, FIRST_DAY + timedelta(days=60 * visit + 9 * at))
            if fault in REPAIRS:
                component, works, in_vain = REPAIRS[fault]
                failed = [Repair(in_vain, "not-fixed")] if (visit + at) % 3 == 0 else []
                case = replace(case, component=component, repairs=(*failed, Repair(works, "fixed")))
            yield case


def new_recording() -> Case:
    """A later recording, not among `plant_recordings`, with the fault that was simulated."""
    return _case(MACHINES[0], "outer race", 13, FIRST_DAY + timedelta(days=730))


def _case(machine: SimulatedMachine, fault: str, visit: int, day: date) -> Case:
    if not machine.line_frequency:
        machine = replace(machine, rpm=round(machine.rpm * SPEEDS[visit % len(SPEEDS)]))
    samples = simulate(machine, fault, seconds=3.0, seed=visit)
    evidence = machine.evidence(f"{machine.name}-{day}", RATE, samples)
    return Case(replace(evidence, point=POINT, date=day.isoformat()), fault, simulated=True)
