"""Spectral lines, measured against the floor around them."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cbr.features.recording.spectra import (
    COMMON_TOP,
    TINY,
    USABLE,
    Channel,
    Spectral,
    decibels,
    fast_length,
    mean_power,
)

PAD = 4  # points per line width, so that a peak between two bins keeps its height
POINTS_PER_TONE = 1.5 * PAD  # a Hann window spreads a tone over one and a half bins
FLOOR_WIDTH = 48 * PAD
FLOOR_HZ = 100  # wide enough to step over tones, narrow enough to follow a resonance


def local_median(values: np.ndarray, width: int) -> np.ndarray:
    """The medians of consecutive runs of `width` values, joined by straight lines."""
    width = min(width, len(values))
    runs = np.sort(values[: len(values) // width * width].reshape(-1, width))
    centres = (np.arange(len(runs)) + 0.5) * width
    return np.interp(np.arange(len(values)), centres, runs[:, width // 2])


def noise_floor(channel: Spectral) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frequencies below 5 kHz, the power at each, and what is left of it without the tones."""
    hz, power = channel.power_per_hertz
    inside = hz <= min(COMMON_TOP, USABLE * channel.rate)
    return hz[inside], power[inside], local_median(power[inside], math.ceil(FLOOR_HZ / hz[1]))


@dataclass(frozen=True, eq=False)
class Lines:
    """A spectrum sampled every `step` Hz. `height` is in dB above what noise alone reaches."""

    step: float
    power: np.ndarray
    height: np.ndarray

    @classmethod
    def of(cls, blocks: np.ndarray, rate: float, seconds: float) -> Self:
        """The lines of the rows of `blocks`, from segments of about `seconds`."""
        size = fast_length(min(blocks.shape[1], seconds * rate))
        power = mean_power(blocks, size, PAD)
        floor = local_median(power, FLOOR_WIDTH) + TINY
        averages = len(blocks) * (2 * blocks.shape[1] / size - 1)
        return cls(rate / size / PAD, power, decibels(power / floor / _chance(averages)))

    @classmethod
    def of_spectrum(cls, hz: np.ndarray, power: np.ndarray) -> Self:
        """From lines that start at 0 Hz. How much they were averaged shows in their scatter."""
        between, lines = np.arange(PAD * (len(hz) - 1) + 1) / PAD, np.arange(len(hz))
        fine = np.interp(between, lines, power)
        floor = local_median(fine, FLOOR_WIDTH) + TINY
        spread = (1 - min(np.quantile(power / floor[::PAD], 0.25), 1) ** (1 / 3)) / 0.6745
        height = decibels(fine / floor / (1 + 2.33 * spread) ** 3)
        # A tone between two lines reads up to 15% low on both, but their sum holds all of it.
        whole = np.convolve(power, np.ones(3) / 1.5, "same")
        tones = np.where(height[::PAD] > 0, np.clip(whole, power, 1.4 * power), power)
        return cls(hz[1] / PAD, np.interp(between, lines, tones), height)

    @classmethod
    def highest(cls, spectra: list[Self]) -> Self:
        """The upper outline of spectra that share their frequencies."""
        if len(spectra) == 1:
            return spectra[0]
        heights = np.array([lines.height for lines in spectra])
        best = heights.argmax(axis=0), np.arange(heights.shape[1])
        return cls(spectra[0].step, np.array([each.power for each in spectra])[best], heights[best])

    def silent(self) -> Self:
        """The same frequencies, with no line."""
        return replace(self, height=np.full_like(self.height, -np.inf))

    @property
    def top(self) -> float:
        return self.step * (len(self.power) - 1)

    @property
    def width(self) -> float:
        """How far, in Hz, a line spreads to either side."""
        return POINTS_PER_TONE * self.step

    def at(self, hz: np.ndarray | float) -> np.ndarray:
        """Heights at these frequencies; zero in the noise and outside the spectrum."""
        points = np.arange(len(self.height))
        return np.interp(np.divide(hz, self.step), points, self.height, 0, 0).clip(0)

    def near(self, hz: float, within: float) -> slice:
        reach = within + self.step
        return slice(max(round((hz - reach) / self.step), 0), round((hz + reach) / self.step) + 1)

    def peak(self, hz: float, within: float) -> float:
        """The greatest height within `within` Hz of `hz`."""
        return float(self.height[self.near(hz, within)].max(initial=0))


def low_lines(channel: Channel, seconds: float) -> Lines:
    """A channel's lines below 5 kHz, from segments of about `seconds`."""
    blocks = channel.resampled(min(channel.rate, 2.2 * COMMON_TOP), 1.1 * COMMON_TOP)
    return Lines.of(blocks, blocks.shape[1] / channel.seconds, seconds)


def _chance(averages: float) -> float:
    """How far above its median one point in a hundred of an averaged noise spectrum lies."""
    spread = 1 / (9 * averages)  # Wilson and Hilferty's approximation of chi-squared
    return (1 + 2.33 * spread**0.5 / (1 - spread)) ** 3
