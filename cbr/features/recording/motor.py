"""Electrical faults of an induction motor."""

import numpy as np

from cbr.features.recording import catalogue
from cbr.features.recording.spectra import TINY, decibels
from cbr.features.recording.tones import Tones

MAINS = (50.0, 60.0)
MAX_SLIP = 0.1
FAINTEST = 1e-6  # sound rotors keep their sidebands some 50 to 60 dB down


def pole_pass(line_frequency: float, poles: int, shaft: float) -> float:
    """The spacing in Hz of the sidebands that a broken rotor bar adds."""
    return 2 * line_frequency - poles * shaft


def motor_features(
    tones: Tones, line: float, poles: int | None, shaft: float | None, is_current: bool
) -> dict[str, float | None]:
    """Hum at twice line frequency, and pole-pass sidebands against the tones they flank."""
    features = {catalogue.TWICE_LINE: tones.level([2 * line], 0.001)}
    if not (poles and shaft):
        return features
    spacing = pole_pass(line, poles, shaft)
    carriers = [line] if is_current else [shaft, 2 * shaft, 3 * shaft]
    if not 2 * tones.lines.width < spacing < 2 * line * MAX_SLIP or max(carriers) > tones.lines.top:
        return features
    # A current does not show the shaft speed, and a small error in that is a large one in slip.
    spacings = spacing * (np.linspace(0.5, 1.5, 41) if is_current else np.linspace(0.95, 1.05, 5))
    flanks = max(
        sum(min(tones.share(hz - gap, 0), tones.share(hz + gap, 0)) for hz in carriers)
        for gap in spacings[spacings > 2 * tones.lines.width]
    )
    centres = sum(tones.share(hz) for hz in carriers)
    features[catalogue.POLE_PASS] = float(decibels(flanks / (centres + TINY) + FAINTEST))
    return features


def hum_orders(line_frequency: float | None, shaft: float) -> np.ndarray:
    """Twice line frequency as an order; for both the world's mains, if it is not stated."""
    mains = [line_frequency] if line_frequency else MAINS
    return 2 * np.array(mains) / shaft
