"""Fourier transforms whose cost is bounded, however long the recording."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

BLOCK_SECONDS = 15.0
BLOCK_TURNS = 128  # a slow shaft needs longer blocks
MIN_BLOCK_SAMPLES, MAX_BLOCK_SAMPLES = 2**14, 2**21
MAX_BLOCKS = 3
COMMON_TOP = 5000.0  # what lies below looks the same at any sample rate from 12 kHz up
USABLE = 0.42  # of the sample rate; above it the anti-aliasing filter shapes the spectrum
TINY = 1e-30

_FAST_LENGTHS = np.sort(
    np.outer(2 ** np.arange(1, 24), np.outer(3 ** np.arange(8), 5 ** np.arange(6))), axis=None
)


def fast_length(limit: float) -> int:
    """The longest even length up to `limit` that transforms quickly."""
    return int(_FAST_LENGTHS[max(int(np.searchsorted(_FAST_LENGTHS, limit, side="right")) - 1, 0)])


def block_length(rate: float, rpm: float | None = None) -> int:
    """The most samples that are transformed in one piece."""
    seconds = max(BLOCK_SECONDS, BLOCK_TURNS * 60 / rpm if rpm else 0)
    return round(min(max(seconds * rate, MIN_BLOCK_SAMPLES), MAX_BLOCK_SAMPLES))


def decibels(power: np.ndarray | float) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, TINY))


def stretches(length: int, size: int, count: int) -> list[slice]:
    """`count` evenly spaced stretches of `size` samples."""
    return [slice(at, at + size) for at in np.linspace(0, length - size, count).astype(int)]


def mean_power(blocks: np.ndarray, size: int, pad: int = 1) -> np.ndarray:
    """Welch's average over each row's half-overlapping segments; a tone reads its mean square."""
    length = blocks.shape[1]
    parts = stretches(length, size, round(2 * length / size) - 1)
    segments = np.concatenate([blocks[:, part] for part in parts])
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    segments -= segments.mean(axis=1, keepdims=True)
    segments *= window
    # Only with a scale does numpy transform in single precision, which is twice as fast.
    lines = np.fft.rfft(segments, pad * size, norm="forward")
    return (lines.real**2 + lines.imag**2).mean(axis=0, dtype=float) * 8 * pad**2


class Spectral(Protocol):
    """What a waveform and a stored spectrum both tell of one channel."""

    @property
    def rms(self) -> float: ...

    @property
    def rate(self) -> float: ...

    @property
    def seconds(self) -> float: ...

    @property
    def power_per_hertz(self) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies from 0 up, and each one's share of the mean square."""


@dataclass(frozen=True, eq=False)
class Channel:
    """Evenly spaced blocks of one live channel, a row each, with zero mean and unit RMS."""

    blocks: np.ndarray
    rate: float
    rms: float

    @classmethod
    def of(cls, samples: np.ndarray, rate: float) -> Self:
        longest = block_length(rate)
        count = min(math.ceil(len(samples) / longest), MAX_BLOCKS)
        parts = stretches(len(samples), fast_length(min(len(samples) / count, longest)), count)
        return cls._scaled(np.array([samples[part] for part in parts], dtype=float), rate)

    @classmethod
    def whole(cls, samples: np.ndarray, rate: float) -> Self:
        """In one block."""
        return cls._scaled(np.array([samples[: fast_length(len(samples))]], dtype=float), rate)

    @classmethod
    def _scaled(cls, blocks: np.ndarray, rate: float) -> Self:
        blocks -= blocks.mean(axis=1, keepdims=True)
        rms = float(np.sqrt(np.vdot(blocks, blocks) / blocks.size))
        return cls((blocks / (rms or 1)).astype(np.float32), rate, rms)

    @property
    def seconds(self) -> float:
        """The duration of a block: line k of `lines` lies at k / seconds Hz."""
        return self.blocks.shape[1] / self.rate

    @cached_property
    def lines(self) -> np.ndarray:
        # The ends of a block do not meet; unless they fade out, that step reads as an impact.
        edge = self.blocks.shape[1] // 100 + 1
        fade = np.hanning(2 * edge + 1)[:edge]
        faded = self.blocks.copy()
        faded[:, :edge] *= fade
        faded[:, -edge:] *= fade[::-1]
        return np.fft.rfft(faded, norm="forward")

    def differentiated(self, times: int, factor: float) -> "Channel":
        """Acceleration from velocity (once) or from displacement (twice), times `factor`."""
        if not times:
            return self
        slopes = (2j * np.pi * np.arange(self.lines.shape[1]) / self.seconds) ** times
        blocks = np.fft.irfft(self.lines * slopes, norm="forward")
        return Channel._scaled(factor * self.rms * blocks, self.rate)

    def resampled(self, rate: float, top: float) -> np.ndarray:
        """The blocks below `top` Hz, at `rate` or up to a few percent less."""
        size = fast_length(rate * self.seconds)
        return np.fft.irfft(self.lines[:, : round(top * self.seconds)], size, norm="forward")

    @cached_property
    def power_per_hertz(self) -> tuple[np.ndarray, np.ndarray]:
        return self.power(1.0)

    def power(self, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies and their share of the mean square, from segments of about `seconds`."""
        size = fast_length(min(self.seconds, seconds) * self.rate)
        # A Hann window spreads each line over one and a half bins.
        return np.fft.rfftfreq(size, 1 / self.rate), mean_power(self.blocks, size) / 1.5


def spectrum(samples: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, about 1 Hz apart, and the RMS amplitude of a tone at each.

    Parameters
    ----------
    samples
        One channel.
    rate
        In Hz.
    """
    channel = Channel.of(np.ravel(samples), rate)
    hz, power = channel.power_per_hertz
    return hz, channel.rms * np.sqrt(1.5 * power)
