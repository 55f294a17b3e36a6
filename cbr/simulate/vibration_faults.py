"""What each fault adds to a machine's vibration."""

from collections.abc import Callable, Mapping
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


def _velocities(
    run: Run, level: float, against_it: Mapping[float, tuple[float, float]]
) -> np.ndarray:
    """Tones by order, each in a range of dB against the velocity that `level` is at 1×."""
    tones = (
        run.tone(k, level + run.between(*span) + 20 * np.log10(k)) for k, span in against_it.items()
    )
    return sum(tones, np.zeros_like(run.time))


def _unbalance(run: Run) -> np.ndarray:
    # Real supports are not linear, so a heavy unbalance raises harmonics too.
    higher = run.rng.integers(4, 9).item()
    return _velocities(
        run, run.between(3, 15), {1: (0, 0), 2: (-24, -3), 3: (-32, -6), higher: (-32, -7)}
    )


def _bent_shaft(run: Run) -> np.ndarray:
    return _velocities(run, run.between(3, 15), {1: (0, 0), 2: (-22, -5)})


def _misalignment(run: Run) -> np.ndarray:
    # On a real rotor 1× may not rise at all, and 4× as much as 2×.
    orders: dict[float, tuple[float, float]] = {1: (-14, 1), 2: (0, 0), 3: (-20, -4), 4: (-25, 1)}
    return _velocities(run, run.between(-3, 9), orders)


def _rub(run: Run) -> np.ndarray:
    # Each contact is brief, so the high harmonics lead. A partial rub skips every other turn.
    orders: dict[float, tuple[float, float]] = {0.5: (-30, -8), 1: (-10, -2), 2: (-18, -6)}
    return _velocities(run, run.between(-12, 0), orders | dict.fromkeys(range(3, 10), (-14, 0)))


def _looseness(run: Run) -> np.ndarray:
    level = run.between(-3, 6)
    halves = sum(run.tone(k + 0.5, level - run.between(6, 16)) for k in range(4))
    knocks = run.impacts(1, level - run.between(3, 12), 0)
    return run.harmonics(1, 10, level, run.between(0, 0.8)) + halves + knocks


def _gear_tooth(run: Run) -> np.ndarray:
    # Once a turn of its own shaft the bad tooth strikes. In real gearboxes that is the steadier
    # sign: the mesh tone is not always jolted.
    shaft = run.rng.choice([1, min(run.machine.other_shaft or 1, 1)]).item()
    jolt = ((1 + run.wave(shaft)) / 2) ** 6
    mesh = run.tone(run.machine.orders["order_gear_mesh"], run.between(-12, 18))
    return mesh * jolt + run.impacts(shaft, run.between(2, 13), 0)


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
    # Ranges in dB: axial against radial, at the rotor's other bearing, and across the coupling.
    axial: tuple[float, float] = (-12, -3)
    along: tuple[float, float] = (-6, -1)
    across: tuple[float, float] = (-16, -6)


def _of_a_bearing(vibration: Callable[[Run], np.ndarray]) -> Fault:
    """High frequencies lose much at every joint."""
    return Fault(vibration, along=(-16, -9), across=(-24, -14))


FAULTS = {
    "healthy": Fault(lambda run: np.zeros_like(run.time)),
    "inner race": _of_a_bearing(_inner_race),
    "outer race": _of_a_bearing(_outer_race),
    "rolling element": _of_a_bearing(_rolling_element),
    "unbalance": Fault(_unbalance, axial=(-16, 0)),
    "bent shaft": Fault(_bent_shaft, axial=(3, 10)),
    "misalignment": Fault(_misalignment, axial=(-5, 6), across=(-4, 0)),
    "looseness": Fault(_looseness),
    "rub": Fault(_rub),
    "gear tooth": Fault(_gear_tooth, ("teeth",)),
    "vane pass": Fault(_vane_pass, ("vanes",)),
    "cavitation": Fault(_cavitation, ("vanes",)),
    "belt": Fault(_belt, ("belt",)),
    "rotor bar": Fault(_rotor_bar, ("line_frequency", "poles", "rotor_bars")),
    "stator": Fault(_stator, ("line_frequency",)),
}
