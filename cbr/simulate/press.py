"""One working cycle of a hydraulic press: approach, press, hold and return."""

import numpy as np

from casebase.model import Attachment

HEADER = "time [s],ram position [mm],pressure [bar],pump current [A]"
STEP_SECONDS = 0.1


def press_cycle(name: str, fault: str, rng: np.random.Generator) -> Attachment:
    """A CSV file. Each phase takes a little longer or shorter from cycle to cycle."""
    size = rng.uniform(0.8, 1.2)
    phases = np.array([0.5, 2.0, 1.0, 3.0, 0.4, 1.6, 0.5]) * rng.uniform(0.88, 1.12, 7)
    position = np.array([0, 0, 180, 200, 200, 200, 0, 0], float)
    pressure = np.array([5, 5, 20, 160, 158, 15, 12, 5], float)
    current = np.array([6, 6, 11, 24, 9, 8, 10, 6], float)
    if fault == "sticking valve":  # the ram starts late, against a surge
        phases[0] += 1.2 * size
        pressure[1], current[1] = 70 * size, 15 * size
    elif fault == "cylinder leak":  # the hold sags, though the pump keeps working
        pressure[4] -= 50 * size
        position[4] -= 6 * size
        current[4] += 9 * size
    elif fault == "flat accumulator":  # the pump alone builds the pressure
        phases[2] += 1.5 * size
        pressure[3:5] -= 18 * size
        current[2:4] += 7 * size
    corners = np.r_[0, np.cumsum(phases)]
    time = np.arange(0, corners[-1], STEP_SECONDS)
    sensors = [
        np.interp(time, corners, levels) + rng.normal(0, noise, len(time))
        for levels, noise in ((position, 0.3), (pressure, 1.2), (current, 0.25))
    ]
    rows = (",".join(f"{value:.2f}" for value in row) for row in zip(time, *sensors, strict=True))
    return Attachment.from_bytes(f"{name}.csv", "\n".join([HEADER, *rows, ""]).encode())
