"""The demo plant's motor-pump sets, which are measured at four bearings in three directions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from casebase.model import DIRECTIONS, Case, Evidence, Finding, Repair
from cbr.simulate.inspection import POINTS, Damage, simulate_visit
from cbr.simulate.plant import REPAIRS
from cbr.simulate.vibration import RATE, SimulatedMachine

BEARING, POWER, FOUNDATION = "SKF 6206-2Z C3", 22, "flexible"
SETS = tuple(
    SimulatedMachine(name, "pump", rpm, 9, 0.207, resonance, vanes=5)
    for name, rpm, resonance in (
        ("P-103", 1475, 3000),
        ("P-104", 1480, 3600),
        ("P-105", 2950, 3900),
    )
)
HISTORY: tuple[tuple[int, str, list[Damage]], ...] = (
    (0, "2024-03-04", [Damage("misalignment", "PDE", 8)]),
    (2, "2024-06-10", [Damage("unbalance", "PDE", 9), Damage("outer race", "MNDE")]),
    *((number, "2024-12-16", []) for number in range(len(SETS))),
)
ON_THE_ROUTE = {
    "P-104": [Damage("misalignment", "PDE", 6.5), Damage("outer race", "PDE")],
    "P-105": [Damage("unbalance", "PDE", 11)],
}
BY_COLLECTOR = "P-105"  # whose route files are spectra


def set_inspections() -> Iterator[Case]:
    """Two solved inspections, and each set's healthy baseline."""
    for seed, (number, day, damage) in enumerate(HISTORY):
        found = [
            Finding(each.fault, None, part, each.point, (Repair(repair, "fixed"),))
            for each in damage
            for part, repair, _ in [REPAIRS[each.fault]]
        ]
        evidence = _visit(SETS[number], damage, day, seed, spectra=False)
        yield Case(evidence, findings=found or [Finding("healthy")], simulated=True)


def route_inspections(day: str) -> Iterator[Evidence]:
    for machine in SETS:
        damage = ON_THE_ROUTE.get(machine.name, [])
        yield _visit(machine, damage, day, len(HISTORY), machine.name == BY_COLLECTOR)


def _visit(
    machine: SimulatedMachine, damage: list[Damage], day: str, seed: int, spectra: bool
) -> Evidence:
    signals = simulate_visit(machine, damage, product(POINTS, DIRECTIONS), seconds=1.6, seed=seed)
    as_files = machine.spectra if spectra else machine.waveforms
    return replace(as_files(f"{machine.name}_{day}", RATE, signals), date=day)
