"""What each fault adds to a machine's vibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cbr.simulate.vibration_sources import Run


def _race_or_element(run: Run, order: float, load_order: float, load_depth: float) -> np.ndarray:
    # Rolling elements skid a little, so the real rate falls short of the geometric one.
    slipped = order * run.between(0.988, 1.003)
    jitter = run.between(0.001, 0.012)
    return run.impacts(slipped, run.between(-1, 18), jitter, load_order, load_depth)


def _outer_race(run: Run) -> np.ndarray:
    # The defect stays in the load; only leftover unbalance varies the blows.
    return _race_or_element(run, run.machine.orders["bpfo"], 1, 0.7 * run.between(0, 1) ** 3)


def _inner_race(run: Run) -> np.ndarray:
    return _race_or_element(run, run.machine.orders["bpfi"], 1, run.between(0.6, 1))


def _rolling_element(run: Run) -> np.ndarray:
    orders = run.machine.orders
    return _race_or_element(run, 2 * orders["bsf"], orders["ftf"], run.between(0.6, 1))


def _unbalance(run: Run) -> np.ndarray:
    return run.tone(1, run.between(3, 15))


def _misalignment(run: Run) -> np.ndarray:
    level = run.between(3, 15)
    once, thrice = level - run.between(6, 14), level - run.between(3, 12)
    return run.tone(1, once) + run.tone(2, level) + run.tone(3, thrice)


def _looseness(run: Run) -> np.ndarray:
    level = run.between(-3, 6)
    halves = sum(run.tone(k + 0.5, level - run.between(6, 16)) for k in range(4))
    knocks = run.impacts(1, level - run.between(3, 12), 0)
    return run.harmonics(1, 10, level, run.between(0, 0.8)) + halves + knocks


def _gear_tooth(run: Run) -> np.ndarray:
    # Once a turn the bad tooth strikes, and jolts the mesh tone.
    jolt = ((1 + run.wave(1)) / 2) ** 6
    mesh = run.tone(run.machine.orders["order_gear_mesh"], run.between(12, 21))
    return mesh * jolt + run.impacts(1, run.between(3, 13), 0)


def _vane_pass(run: Run) -> np.ndarray:
    tones = run.harmonics(run.machine.orders["order_vane_pass"], 3, run.between(10, 19), 8)
    return tones * (1 + run.between(0.1, 0.5) * run.wave(1))


def _belt(run: Run) -> np.ndarray:
    # A bad spot passes two pulleys, so the second harmonic leads.
    order, level = run.machine.orders["order_belt"], run.between(1, 12)
    return run.harmonics(order, 4, level - 5, 2) + run.tone(2 * order, level)


def _rotor_bar(run: Run) -> np.ndarray:
    line, poles = run.machine.line_frequency or 0, run.machine.poles or 0
    beat = 1 + run.between(0.5, 0.95) * run.wave(2 * line / run.shaft - poles)
    bars = run.tone(run.machine.orders["order_rotor_bar"], run.between(-6, 4))
    return run.harmonics(1, 3, run.between(-6, 3), 3) * beat + bars * (1 + run.hum(2 * line, -6))


def _stator(run: Run) -> np.ndarray:
    twice_line, level = 2 * (run.machine.line_frequency or 0), run.between(6, 17)
    return run.hum(twice_line, level) + run.hum(2 * twice_line, level - run.between(8, 16))


def _cavitation(run: Run) -> np.ndarray:
    # Bubbles collapse at random, in surges.
    surges = np.exp(run.noise(1 / (1 + (run.hz / 30) ** 2), run.between(-10, -5)))
    hiss = run.hz**2 / (run.hz**2 + run.between(2000, 4000) ** 2) * (2 + np.abs(run.ringing))
    return run.noise(hiss, run.between(13, 22)) * surges


@dataclass(frozen=True)
class Fault:
    vibration: Callable[[Run], np.ndarray]
    needs: tuple[str, ...] = ()  # the fields that a machine must have to suffer it


FAULTS = {
    "healthy": Fault(lambda run: np.zeros_like(run.time)),
    "inner race": Fault(_inner_race),
    "outer race": Fault(_outer_race),
    "rolling element": Fault(_rolling_element),
    "unbalance": Fault(_unbalance),
    "misalignment": Fault(_misalignment),
    "looseness": Fault(_looseness),
    "gear tooth": Fault(_gear_tooth, ("teeth",)),
    "vane pass": Fault(_vane_pass, ("vanes",)),
    "cavitation": Fault(_cavitation, ("vanes",)),
    "belt": Fault(_belt, ("belt",)),
    "rotor bar": Fault(_rotor_bar, ("line_frequency", "poles", "rotor_bars")),
    "stator": Fault(_stator, ("line_frequency",)),
}
