"""How the channels of a recording relate to each other."""

import numpy as np

from cbr.features.recording import catalogue
from cbr.features.recording.spectra import Channel, decibels

LOWEST_HZ = 5.0
THIRD_TURN = np.exp(2j * np.pi * np.arange(3) / 3)


def balance(channels: dict[int, Channel], is_current: bool) -> dict[str, float]:
    """Level and phase of each channel against the next, at their strongest common tone."""
    if len(channels) < 2:
        return {}
    tone = dict(zip(channels, _common_tone(list(channels.values())), strict=True))
    pairs = [(number, number + 1) for number in channels if number + 1 in channels]
    pairs += [(1, 3)] if 1 in channels and 3 in channels else []
    features = {}
    for a, b in pairs:
        ratio = channels[a].rms / channels[b].rms
        features[f"channels {a}–{b}: level difference [dB]"] = float(2 * decibels(ratio))
        # Without its sign the angle does not jump at 180°.
        angle = np.angle(np.vdot(tone[a], tone[b]), deg=True)
        features[f"channels {a}–{b}: phase difference [°]"] = float(abs(angle))
    if list(channels) == [1, 2, 3]:
        unbalance = 100 * _negative_sequence(np.array(list(tone.values())))
        for number, towards in enumerate((unbalance / THIRD_TURN).real, 1):
            features[f"channels 1–3: unbalance towards channel {number} [%]"] = float(towards)
        name = catalogue.CURRENT_UNBALANCE if is_current else "channels 1–3: unbalance [%]"
        features[name] = abs(unbalance)
    return features


def _common_tone(channels: list[Channel]) -> np.ndarray:
    """A row per channel: its complex amplitudes around the strongest tone of them all."""
    first = max(round(LOWEST_HZ * channels[0].seconds), 2)
    first = min(first, channels[0].lines.shape[1] // 2)
    power = sum(np.abs(channel.lines[:, first:]) ** 2 for channel in channels)
    peak = first + int(np.argmax(np.sum(power, axis=0)))
    return np.array(
        [c.rms * c.lines[:, peak - 1 : peak + 2].ravel().astype(complex) for c in channels]
    )


def _negative_sequence(phases: np.ndarray) -> complex:
    """The part of three phases that turns backwards, against the part that turns forwards."""
    forwards, backwards = THIRD_TURN @ phases, THIRD_TURN.conj() @ phases
    lead, lag = np.vdot(forwards, forwards).real, np.vdot(backwards, backwards).real
    # Either order of the leads is in use; the larger part is the one that drives the motor.
    return complex(np.vdot(forwards, backwards) / max(lead, lag)) if max(lead, lag) else 0j
