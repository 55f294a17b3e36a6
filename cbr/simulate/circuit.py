"""A three-amplifier low-pass biquad with one part out of tolerance, driven by a ramp to 1 V."""

from collections.abc import Mapping

import numpy as np

from casebase.model import Case, Evidence, Measurement, Repair

NOMINAL = {
    **{"R1": 2.7e3, "R2": 1e3, "R3": 10e3, "R4": 1.5e3, "R5": 12e3, "R6": 2.7e3},
    **{"C1": 10e-9, "C2": 10e-9},
}
# These reach the output only as R2·R3·C2/R5, so no measurement there can tell them apart.
INSEPARABLE = ("R2", "R3", "C2", "R5")
GROUP = "R2, R3, C2 or R5"
RAMP_US = 100.0
TOLERANCE = 0.1  # of a sound part, and three standard deviations
LARGEST_FAULT = 0.7
STEPS = 2000


def measure(deviations: Mapping[str, float]) -> dict[str, float]:
    """The response of the filter with some parts off their value; 0.5 means +50%."""
    part = {name: value * (1 + deviations.get(name, 0)) for name, value in NOMINAL.items()}
    # H(s) = -gain / (1 + a·s + b·s²), with time in µs.
    a = 1e6 * part["R2"] * part["R3"] * part["R6"] * part["C2"] / (part["R4"] * part["R5"])
    b = 1e6 * a * part["R4"] * part["C1"]
    time = np.linspace(0, RAMP_US + 8 * max(a, 2 * b / a), STEPS)
    output = (_ramp_response(time, a, b) - _ramp_response(time - RAMP_US, a, b)) / RAMP_US

    def reaches(level: float) -> float:
        after = int(np.argmax(output >= level))
        return float(np.interp(level, output[after - 1 : after + 1], time[after - 1 : after + 1]))

    return {
        "final voltage [V]": -part["R6"] / part["R1"],
        "overshoot [%]": max(0.0, 100 * float(output.max() - 1)),
        "delay [µs]": reaches(0.5) - RAMP_US / 2,
        "rise time [µs]": reaches(0.9) - reaches(0.1),
    }


def circuit_cases(count: int, seed: int = 0, by_part: bool = False) -> list[Case]:
    """Faults of ±10% to ±70%, with the other parts anywhere within their tolerance.

    The diagnosis is the part, or the group if it is one of the inseparable parts and `by_part`
    is off. A group's severity is the deviation that R2, R3 or C2 would have.
    """
    rng = np.random.default_rng(seed)
    cases = []
    for _ in range(count):
        spread = rng.normal(0, TOLERANCE / 3, len(NOMINAL)).clip(-TOLERANCE, TOLERANCE)
        part = str(rng.choice(list(NOMINAL)))
        deviation = float(rng.choice([-1, 1]) * rng.uniform(TOLERANCE, LARGEST_FAULT))
        response = measure(dict(zip(NOMINAL, spread.tolist(), strict=True)) | {part: deviation})
        readings: dict[str, Measurement] = {name: round(v, 4) for name, v in response.items()}
        grouped = part in INSEPARABLE and not by_part
        seen = 1 / (1 + deviation) - 1 if grouped and part == "R5" else deviation
        cases.append(
            Case(
                Evidence(measurements=readings),
                GROUP if grouped else part,
                (Repair(f"Measure {GROUP} on the board" if grouped else f"Replace {part}"),),
                severity=f"{100 * seen:.1f} %",
                component=part,
                notes=f"Simulated: {part} {deviation:+.1%}",
                simulated=True,
            )
        )
    return cases


def _ramp_response(time: np.ndarray, a: float, b: float) -> np.ndarray:
    """To an endless ramp of unit slope. With sinc, one form covers every kind of damping."""
    time = time.clip(0)
    decay = a / (2 * b)
    turn = np.sqrt(complex(1 / b - decay**2)) * time
    ringing = a * np.cos(turn) + (decay * a - 1) * time * np.sinc(turn / np.pi)
    response: np.ndarray = time - a + np.exp(-decay * time) * ringing.real
    return response
