"""Features of one channel that describe the machine and its mounting as much as the fault."""

from itertools import pairwise

import numpy as np

from cbr.features.recording.lines import noise_floor
from cbr.features.recording.spectra import COMMON_TOP, USABLE, Channel, decibels
from cbr.features.recording.statistics import cycle_statistics
from cbr.features.recording.wavelets import wavelet_peaks

COMMON_RATE = 12800.0  # puts the wavelet levels at the same frequencies for any sample rate
THIRD_OCTAVES = (10, 12.5, 16, 20, 25, 31.5, 40, 50, 63, 80)
BAND_EDGES = [edge * 10**decade for decade in range(4) for edge in THIRD_OCTAVES][:34]
LOWEST_LEVEL = 1e-9  # about the rounding noise of 16-bit samples
STATISTICS = {
    "skewness": "skewness",
    "kurtosis": "kurtosis",
    "crest": "crest factor",
    "shape": "shape factor",
    "impulse": "impulse factor",
    "margin": "margin factor",
}


def signature(channel: Channel) -> dict[str, float]:
    """Overall level, and waveform shape, wavelet peaks and band levels relative to it."""
    rate = COMMON_RATE
    while rate >= 2 * channel.rate:
        rate /= 2
    waveform = channel.resampled(rate, COMMON_TOP).ravel()
    statistics = cycle_statistics(waveform)
    features = {"overall level [dB]": float(2 * decibels(channel.rms * statistics["rms"]))}
    features |= {label: statistics[key] for key, label in STATISTICS.items() if key in statistics}
    for level, peak in enumerate(wavelet_peaks(waveform), 1):
        top = rate / 2**level
        features[f"wavelet peak at {top / 2:g}–{top:g} Hz"] = float(peak)
    _, power, floor = noise_floor(channel)
    features["noise between the tones [dB]"] = float(decibels(floor.sum()) - decibels(power.sum()))
    return features | _band_levels(channel)


def _band_levels(channel: Channel) -> dict[str, float]:
    hz, power = channel.power_per_hertz
    below = np.interp([*BAND_EDGES, COMMON_TOP], hz + hz[1] / 2, np.cumsum(power))
    shares = np.diff(below[:-1]) / below[-1]
    return {
        f"level at {low:g}–{high:g} Hz [dB]": float(decibels(share + LOWEST_LEVEL))
        for (low, high), share in zip(pairwise(BAND_EDGES), shares, strict=True)
        if high <= USABLE * channel.rate and high - low >= hz[1]
    }
