"""The true shaft speed, from a stated one that may be a few percent off."""

from dataclasses import dataclass

import numpy as np

from cbr.features.recording.lines import Lines

STATED_ERROR = 0.05
HARMONIC_ERROR = 0.01  # without the first harmonic, hum and stray tones pull the estimate
HARMONICS = np.arange(1, 9)
CONVINCING = 6.0  # dB


@dataclass(frozen=True)
class Speed:
    """Turns a second, and by what share of itself that may be off."""

    hz: float
    error: float = STATED_ERROR


def find_speed(spectra: list[Lines], stated: float) -> Speed:
    """The speed near `stated` Hz whose harmonics stand highest, if the shaft shows at all."""
    errors = np.linspace(-STATED_ERROR, STATED_ERROR, 501)
    harmonics = np.outer(stated * (1 + errors), HARMONICS)
    heights = np.sum([lines.at(harmonics) for lines in spectra], axis=0)
    # One line could be anything, such as mains hum or a bearing, so it counts for less than
    # several weaker ones, and a high harmonic for less than a low one.
    support = np.sqrt(heights) @ (1 / HARMONICS**0.5)
    rough = int(np.argmax(support * (1 - 0.1 * np.abs(errors) / STATED_ERROR)))
    if heights[rough] @ (1 / HARMONICS) < CONVINCING:
        return Speed(stated)
    first = max(rough - 15, 0)
    best = first + int(np.argmax(heights[first : rough + 16].sum(axis=1)))
    return Speed(float(harmonics[best, 0]), 0 if heights[best, 0] > CONVINCING else HARMONIC_ERROR)
