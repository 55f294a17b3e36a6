"""Envelope spectra: the rates at which impacts repeat."""

import numpy as np

from cbr.features.recording.lines import Lines
from cbr.features.recording.signature import USABLE
from cbr.features.recording.spectra import TINY, Channel, fast_length

BANDS = ((500, 2000), (1000, 3000), (2000, 5000), (500, 5000), (5000, 10000), (10000, 20000))


def envelope_lines(channel: Channel, top: float, seconds: float) -> Lines | None:
    """Up to `top` Hz, the greatest height that any band's squared envelope shows."""
    white = channel.lines / (np.abs(channel.lines) + TINY)
    size = fast_length(2.2 * top * channel.seconds)
    found = []
    for low, high in BANDS:
        high = min(high, USABLE * channel.rate)
        if high < 1.5 * low:
            continue
        for lines in (channel.lines, white):
            band = lines[:, round(low * channel.seconds) : round(high * channel.seconds)]
            analytic = np.fft.ifft(band, fast_length(1.1 * (band.shape[1] + size / 2)))
            square = np.fft.rfft(analytic.real**2 + analytic.imag**2)
            envelope = np.fft.irfft(square[:, : size // 2], size)
            found.append(Lines.of(envelope / envelope.mean(), size / channel.seconds, seconds))
    if not found:
        return None
    return Lines(found[0].step, found[0].power, np.max([f.height for f in found], axis=0))


def envelope_spectrum(samples: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies up to about 1 kHz, and the envelope's height at each in dB above the noise."""
    lines = envelope_lines(Channel.of(np.ravel(samples), rate), 1000.0, 2.0)
    if lines is None:
        return np.empty(0), np.empty(0)
    return np.arange(len(lines.height)) * lines.step, lines.height.clip(0)
