"""Signs that need no shaft speed: rushing noise, ringing and impacts."""

import numpy as np

from cbr.features.recording.envelope import Envelope
from cbr.features.recording.lines import local_median
from cbr.features.recording.spectra import COMMON_TOP, USABLE, Channel, decibels

LOW_BAND, HIGH_BAND = (100.0, 1000.0), (2000.0, COMMON_TOP)
FLOOR_HZ = 100  # wide enough to step over tones, narrow enough to follow a resonance


def broadband_features(channel: Channel, envelope: Envelope) -> dict[str, float]:
    hz, power = channel.power(0.5)
    inside = (hz >= 10) & (hz <= min(COMMON_TOP, USABLE * channel.rate))
    hz, power = hz[inside], power[inside]
    if len(hz) < 2:
        return {}
    floor = local_median(power, max(round(FLOOR_HZ / (hz[1] - hz[0])), 1))
    features = {
        "noise between the tones [dB]": float(decibels(floor.sum()) - decibels(power.sum()))
    }
    if hz[-1] > 1.5 * HIGH_BAND[0]:
        low = np.median(floor[(hz >= LOW_BAND[0]) & (hz < LOW_BAND[1])])
        high = floor[hz >= HIGH_BAND[0]]
        features["noise above 2 kHz against noise below 1 kHz [dB]"] = float(
            decibels(high.mean()) - decibels(low)
        )
        features["share of the energy above 2 kHz [%]"] = float(
            100 * power[hz >= HIGH_BAND[0]].sum() / power.sum()
        )
    if envelope.bands:
        features["impulsiveness [dB]"] = float(decibels(envelope.kurtosis()))
    return features
