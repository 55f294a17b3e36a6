"""How the channels of a recording relate to each other."""

import numpy as np

from cbr.features.recording.spectra import Channel, decibels

LOWEST_HZ = 5.0


def balance(channels: dict[int, Channel]) -> dict[str, float]:
    """Level and phase of each channel against the next, at their strongest common tone."""
    numbers = list(channels)
    if len(numbers) < 2:
        return {}
    cross = _cross_spectrum(list(channels.values()))
    pairs = [(at, at + 1) for at in range(len(numbers) - 1)]
    pairs += [(0, len(numbers) - 1)] if len(numbers) > 2 else []
    features = {}
    for a, b in pairs:
        name = f"channels {numbers[a]}–{numbers[b]}"
        ratio = channels[numbers[a]].rms / channels[numbers[b]].rms
        features[f"{name}: level difference [dB]"] = float(2 * decibels(ratio))
        # Without its sign the angle does not jump at 180°.
        features[f"{name}: phase difference [°]"] = float(abs(np.angle(cross[a, b], deg=True)))
    return features


def _cross_spectrum(channels: list[Channel]) -> np.ndarray:
    """Products of the channels' complex amplitudes around their strongest common tone."""
    first = max(round(LOWEST_HZ * channels[0].seconds), 2)
    power = sum(np.abs(channel.lines[:, first:]) ** 2 for channel in channels)
    peak = first + int(np.argmax(np.sum(power, axis=0)))
    tone = np.array([c.rms * c.lines[:, peak - 1 : peak + 2].ravel() for c in channels], complex)
    return tone @ tone.conj().T
