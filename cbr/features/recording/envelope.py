"""Envelope spectra: the rates at which impacts repeat."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cbr.features.recording.lines import FLOOR_HZ, Lines, local_median
from cbr.features.recording.spectra import TINY, USABLE, Channel, fast_length

# Nobody knows which resonance the impacts ring, so several bands are tried.
BANDS = (
    *((250, 1000), (500, 2500), (1000, 2500), (1500, 3000), (2000, 5000), (500, 5000)),
    *((5000, 10000), (10000, 20000)),
)
NARROWEST = 1.3  # top over bottom, of a band that the sample rate cuts short
# Tones are cut down to this many times the floor, or gear tones would beat against each other.
# Cutting them to the floor would also erase regular impacts, which are a comb of tones.
TALLEST_TONE = 4
EMPTY = 1e-9  # the share of the power that rounding leaves in a band with nothing in it


@dataclass(frozen=True, eq=False)
class Envelope:
    """The squared envelopes of a channel's bands: for each band, a row per block."""

    bands: list[np.ndarray]
    seconds: float

    @classmethod
    def of(cls, channel: Channel) -> Self:
        # Over a flat floor, the gain and the mounting's response drop out.
        size = np.abs(channel.lines)
        width = max(round(FLOOR_HZ * channel.seconds), 16)
        floor = np.array([local_median(row, width) for row in size], np.float32)
        white = channel.lines / (np.maximum(floor, size / TALLEST_TONE) + TINY)
        bands = []
        for low, top in sorted({(low, min(high, USABLE * channel.rate)) for low, high in BANDS}):
            part = np.s_[:, round(low * channel.seconds) : round(top * channel.seconds)]
            wide = top >= NARROWEST * low and size[part].size >= 64
            if wide and np.sum(size[part] ** 2) > EMPTY:
                analytic = np.fft.ifft(white[part], fast_length(2.2 * size[part].shape[1]))
                square = analytic.real**2 + analytic.imag**2
                bands.append(square / square.mean())
        return cls(bands, channel.seconds)

    @cached_property
    def spectra(self) -> list[np.ndarray]:
        return [np.fft.rfft(band, norm="forward") for band in self.bands]

    @cached_property
    def kurtoses(self) -> list[float]:
        """Of each band; 1 for noise."""
        return [float(np.mean(band**2)) / 2 for band in self.bands]

    def lines(self, top: float, seconds: float) -> Lines:
        """Up to `top` Hz, the greatest height in any band, from segments of about `seconds`."""
        size = fast_length(max(2.2 * top * self.seconds, 64))
        found = []
        for band, spectrum in zip(self.bands, self.spectra, strict=True):
            # Near the width of a band its envelope fades away, and leaves no floor to measure.
            slow = spectrum[:, : size // 2]
            lines = Lines.of(np.fft.irfft(slow, size, norm="forward"), size / self.seconds, seconds)
            lines.height[round(band.shape[1] / 3 / self.seconds / lines.step) :] = 0
            found.append(lines)
        return Lines.highest(found)


def envelope_spectrum(samples: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies up to about 1 kHz, and the envelope at each in dB above the noise.

    Parameters
    ----------
    samples
        One channel.
    rate
        In Hz.
    """
    envelope = Envelope.of(Channel.of(np.ravel(samples), rate))
    if not envelope.bands:
        return np.empty(0), np.empty(0)
    lines = envelope.lines(1000.0, 2.0)
    return np.arange(len(lines.height)) * lines.step, lines.height.clip(0)
