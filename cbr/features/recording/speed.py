"""The true shaft speed, from a stated one that may be a few percent off."""

import numpy as np

from cbr.features.recording.lines import Lines

SPEED_ERROR = 0.05
HARMONICS = np.arange(1, 9)
CONVINCING = 6.0  # dB, summed over the weighted harmonics


def find_speed(spectra: list[Lines], stated: float) -> float | None:
    """The speed near `stated` Hz whose harmonics stand highest; None if the shaft does not show."""
    errors = np.linspace(-SPEED_ERROR, SPEED_ERROR, 501)
    harmonics = np.outer(stated * (1 + errors), HARMONICS)
    heights = np.sum([lines.at(harmonics) for lines in spectra], axis=0)
    # One line could be anything, such as mains hum or a bearing, so it counts for less than
    # several weaker ones, and a high harmonic for less than a low one.
    support = np.sqrt(heights) @ (1 / HARMONICS**0.5)
    best = int(np.argmax(support * (1 - 0.1 * np.abs(errors) / SPEED_ERROR)))
    if heights[best] @ (1 / HARMONICS) < CONVINCING:
        return None
    around = slice(max(best - 15, 0), best + 16)
    return float(harmonics[around][np.argmax(heights[around].sum(axis=1)), 0])
