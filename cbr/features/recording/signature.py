"""Features of one channel that describe the machine and its mounting as much as the fault."""

from itertools import pairwise

import numpy as np

from cbr.features.recording.lines import Lines, noise_floor
from cbr.features.recording.spectra import COMMON_TOP, USABLE, Channel, Spectral, decibels
from cbr.features.recording.statistics import cycle_statistics
from cbr.features.recording.tones import Tones
from cbr.features.recording.wavelets import wavelet_peaks

COMMON_RATE = 12800.0  # puts the wavelet levels at the same frequencies for any sample rate
THIRD_OCTAVES = (10, 12.5, 16, 20, 25, 31.5, 40, 50, 63, 80)
BAND_EDGES = [edge * 10**decade for decade in range(4) for edge in THIRD_OCTAVES][:34]
LOWEST_LEVEL = 1e-9  # about the rounding noise of 16-bit samples
USUAL_HZ = 25.0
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
    return features | spectral_shape(channel)


def spectral_shape(channel: Spectral) -> dict[str, float]:
    _, power, floor = noise_floor(channel)
    noise = float(decibels(floor.sum()) - decibels(power.sum()))
    return {"noise between the tones [dB]": noise} | _band_levels(channel)


def levels_for_the_speed(channel: Spectral, tones: Lines, shaft: float) -> dict[str, float]:
    """Absolute levels as they would be at 1,500 rpm.

    Rubbing and impacts grow with the speed, and the forces of a rotor with its square. The noise
    between the tones rings the same resonances at any speed.
    """
    hz, _, floor = noise_floor(channel)
    faster = shaft / USUAL_HZ
    bands = np.diff(np.interp(BAND_EDGES, hz + hz[1] / 2, np.cumsum(floor))) + LOWEST_LEVEL
    powers = {
        f"noise at {low:g}–{high:g} Hz": power / faster**2
        for (low, high), power in zip(pairwise(BAND_EDGES), bands, strict=True)
        if high <= hz[-1] + hz[1] and high - low >= hz[1]
    }
    powers |= {
        f"level at {k}× shaft speed": Tones(tones).power(k * shaft) / faster**4
        for k in range(1, 11)
        if k * shaft < min(tones.top, USABLE * channel.rate)
    }
    return {
        f"{name}, scaled to 1,500 rpm [dB]": float(decibels(channel.rms**2 * power))
        for name, power in powers.items()
    }


def _band_levels(channel: Spectral) -> dict[str, float]:
    hz, power = channel.power_per_hertz
    below = np.interp([*BAND_EDGES, COMMON_TOP], hz + hz[1] / 2, np.cumsum(power))
    shares = np.diff(below[:-1]) / below[-1]
    return {
        f"level at {low:g}–{high:g} Hz [dB]": float(decibels(share + LOWEST_LEVEL))
        for (low, high), share in zip(pairwise(BAND_EDGES), shares, strict=True)
        if high <= USABLE * channel.rate and high - low >= hz[1]
    }
