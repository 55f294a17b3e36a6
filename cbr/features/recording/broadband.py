"""Signs that need no shaft speed: rushing noise, ringing and impacts."""

import numpy as np

from cbr.features.recording import catalogue
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.lines import noise_floor
from cbr.features.recording.spectra import USABLE, Spectral, decibels

NEEDED_HZ = 3000


def broadband_features(channel: Spectral, envelope: Envelope | None = None) -> dict[str, float]:
    ratios = {}
    if USABLE * channel.rate > NEEDED_HZ:
        hz, power, floor = noise_floor(channel)
        ratios[catalogue.HISS] = (
            floor[hz >= 2000].mean(),
            np.median(floor[hz < 1000]),
        )
        ratios[catalogue.RINGING] = (
            floor[hz >= 1000].max(),
            np.median(power[hz < 300]),
        )
    if envelope and envelope.bands:
        ratios[catalogue.IMPULSIVENESS] = max(envelope.kurtoses), 1.0
    return {name: float(decibels(top) - decibels(bottom)) for name, (top, bottom) in ratios.items()}
