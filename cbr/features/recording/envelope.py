"""Envelope spectra: the rates at which impacts repeat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cbr.features.recording.lines import Lines
from cbr.features.recording.spectra import TINY, USABLE, Channel, fast_length

# Nobody knows which resonance the impacts ring, so several bands are tried.
BANDS = ((250, 1000), (500, 2500), (2000, 5000), (500, 5000), (5000, 10000), (10000, 20000))
EMPTY = 1e-9  # the share of the power that rounding leaves in a band with nothing in it


@dataclass(frozen=True, eq=False)
class Envelope:
    """The squared envelopes of a channel's bands: for each band, a row per block."""

    bands: list[np.ndarray]
    seconds: float

    @classmethod
    def of(cls, channel: Channel) -> Self:
        # With every line at one size, steady tones such as gear mesh no longer beat against each
        # other, and the mounting's response drops out. Only the timing of impacts is left.
        size = np.abs(channel.lines)
        white = channel.lines / (size + TINY)
        bands = []
        for low, high in BANDS:
            top = min(high, USABLE * channel.rate)
            part = np.s_[:, round(low * channel.seconds) : round(top * channel.seconds)]
            if top >= 1.5 * low and size[part].size >= 64 and np.sum(size[part] ** 2) > EMPTY:
                analytic = np.fft.ifft(white[part], fast_length(2.2 * size[part].shape[1]))
                square = analytic.real**2 + analytic.imag**2
                bands.append(square / square.mean())
        return cls(bands, channel.seconds)

    def kurtosis(self) -> float:
        """Of the most impulsive band; 1 for noise."""
        return max(float(np.mean(band**2)) / 2 for band in self.bands)

    def lines(self, top: float, seconds: float) -> Lines:
        """Up to `top` Hz, the greatest height in any band, from segments of about `seconds`."""
        size = fast_length(max(2.2 * top * self.seconds, 64))
        found = []
        for band in self.bands:
            # Near the width of a band its envelope fades away, and leaves no floor to measure.
            slow = np.fft.rfft(band, norm="forward")[:, : size // 2]
            lines = Lines.of(np.fft.irfft(slow, size, norm="forward"), size / self.seconds, seconds)
            lines.height[round(band.shape[1] / 3 / self.seconds / lines.step) :] = 0
            found.append(lines)
        return Lines.highest(found)


def envelope_spectrum(samples: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies up to about 1 kHz, and one channel's envelope at each in dB above the noise."""
    envelope = Envelope.of(Channel.of(np.ravel(samples), rate))
    if not envelope.bands:
        return np.empty(0), np.empty(0)
    lines = envelope.lines(1000.0, 2.0)
    return np.arange(len(lines.height)) * lines.step, lines.height.clip(0)
