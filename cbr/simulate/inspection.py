"""A simulated visit to a coupled set: several points and directions, at a known size."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from casebase.model import AXIAL, HORIZONTAL, VERTICAL, Recording
from cbr.features.recording import velocity_rms
from cbr.simulate.vibration import BACKGROUND, RATE, simulate
from cbr.simulate.vibration_faults import FAULTS
from cbr.simulate.vibration_machine import SimulatedMachine
from cbr.simulate.vibration_sources import Run

POINTS = ("MNDE", "MDE", "PDE", "PNDE")  # along the shafts: the motor's bearings, then the load's
# What sound rotors are left with, in mm/s, and by how many dB load and temperature change it.
RESIDUAL = {"unbalance": (0.6, 3.4), "misalignment": (0.2, 2.2), "looseness": (0.2, 2.2)}
QUIET, FROM_VISIT_TO_VISIT = (0.2, 0.9), 2.5

Place = tuple[str, str]


@dataclass(frozen=True)
class Damage:
    """A fault at a point. `velocity` is what it adds there in mm/s; None leaves it as it comes."""

    fault: str
    point: str
    velocity: float | None = None


def simulate_visit(
    machine: SimulatedMachine,
    damage: Iterable[Damage],
    places: Iterable[Place],
    *,
    seconds: float = 2.0,
    rate: int = RATE,
    seed: int = 0,
) -> dict[Place, np.ndarray]:
    """Acceleration in m/s² by point and direction. Without `damage`, the set is healthy."""
    signals = {
        place: np.roll(_background(machine, place, seconds, rate), 997 * seed) for place in places
    }
    rng = np.random.default_rng([zlib.crc32(machine.name.encode()), seed])
    for number, (fault, velocity) in enumerate(residuals(machine).items()):
        change = 10 ** (rng.uniform(-FROM_VISIT_TO_VISIT, FROM_VISIT_TO_VISIT) / 20)
        # The same run each time, since what was left at the last overhaul stays as it is.
        run = Run(machine, rate, seconds, 1000 + number)
        _add(signals, run, Damage(fault, POINTS[2], change * velocity))
    for number, each in enumerate(damage):
        _add(signals, Run(machine, rate, seconds, 2000 + 10 * seed + number), each)
    return {place: each.astype(np.float32) for place, each in signals.items()}


def residuals(machine: SimulatedMachine) -> Mapping[str, float]:
    rng = np.random.default_rng(zlib.crc32(machine.name.encode()))
    return {fault: float(np.exp(rng.uniform(*np.log(span)))) for fault, span in RESIDUAL.items()}


@lru_cache(maxsize=12)
def _background(machine: SimulatedMachine, place: Place, seconds: float, rate: int) -> np.ndarray:
    own = replace(machine, name=f"{machine.name} {' '.join(place)}")
    signal = simulate(own, "healthy", seconds=seconds, rate=rate)
    level = np.random.default_rng(zlib.crc32(own.name.encode())).uniform(*QUIET)
    return signal * min(level / _velocity(signal, rate), 1.0)


def _add(signals: dict[Place, np.ndarray], run: Run, damage: Damage) -> None:
    fault = FAULTS[damage.fault]
    signal = fault.vibration(run)
    if damage.velocity is None:
        signal = signal * BACKGROUND
    else:
        signal = signal * damage.velocity / _velocity(signal, run.rate)
    gains = {HORIZONTAL: 0.0, VERTICAL: run.between(-5, 0), AXIAL: run.between(*fault.axial)}
    along, across = run.between(*fault.along), run.between(*fault.across)
    source = POINTS.index(damage.point)
    for point, direction in signals:
        at = POINTS.index(point)
        coupled = at // 2 != source // 2
        level = gains[direction] - max(gains.values()) + along * (abs(at - source) - coupled)
        signals[point, direction] = signals[point, direction] + signal * 10 ** (
            (level + across * coupled) / 20
        )


def _velocity(acceleration: np.ndarray, rate: int) -> float:
    return velocity_rms(Recording(acceleration[:, None], rate, unit="m/s²")) or 1.0
