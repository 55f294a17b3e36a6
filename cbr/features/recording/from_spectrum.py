"""Those of a waveform's features that a stored spectrum or envelope spectrum can show."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from casebase.errors import InputError
from casebase.model import Evidence, Spectrum
from cbr.features.doubts import Doubt, Rule
from cbr.features.place import Place
from cbr.features.recording.analysis import Analysis
from cbr.features.recording.broadband import broadband_features
from cbr.features.recording.catalogue import LINE, has_clear_line
from cbr.features.recording.levels import Measured, places_of, scaled_levels
from cbr.features.recording.lines import POINTS_PER_TONE, Lines
from cbr.features.recording.motor import motor_features
from cbr.features.recording.portable import bearing_lines, highest, tone_features, without_orders
from cbr.features.recording.shaft import STATED_ERROR, Shaft, find_shaft, stated_speeds
from cbr.features.recording.signature import spectral_shape
from cbr.features.recording.sizes import size_features
from cbr.features.recording.spectra import COMMON_TOP, TINY, USABLE, decibels
from cbr.features.recording.tones import Tones
from cbr.features.recording.velocity import HIGH_HZ, TO_ACCELERATION

HANN = 1.5  # lines that a tone, or a line's worth of noise, is spread over
ENVELOPE_BAND = 3000.0  # Hz; about what collectors demodulate
MOST_LINES = 2**16  # up to the top frequency, counted from 0 Hz


@dataclass(frozen=True, eq=False)
class SpectrumChannel:
    """`squares` are the squared RMS amplitudes at `hz`, which starts at 0."""

    hz: np.ndarray
    squares: np.ndarray

    @cached_property
    def rms(self) -> float:
        return float(np.sqrt(self.squares.sum() / HANN))

    @property
    def rate(self) -> float:
        return float(self.hz[-1] / USABLE)

    @property
    def seconds(self) -> float:
        """Twice the time that its lines took: the instrument has averaged them."""
        return float(2 / self.hz[1])

    @cached_property
    def power_per_hertz(self) -> tuple[np.ndarray, np.ndarray]:
        return self.hz, self.squares / (self.squares.sum() + TINY)

    @cached_property
    def lines(self) -> Lines:
        low = self.hz <= 1.1 * COMMON_TOP
        return Lines.of_spectrum(self.hz[low], self.squares[low] / (self.rms**2 + TINY))

    def differentiated(self, times: int, factor: float) -> Self:
        return replace(self, squares=self.squares * (factor * (2 * np.pi * self.hz) ** times) ** 2)


def analyse_spectrum(spectrum: Spectrum, evidence: Evidence, known: Shaft | None) -> Analysis:
    recorded, known = _channels(spectrum, evidence, known)
    to_acceleration = TO_ACCELERATION.get(spectrum.unit, (0, 1.0))
    channels = [each.differentiated(*to_acceleration) for each in recorded.values()]
    first, tones = channels[0], [each.lines for each in channels]
    shaft, doubts = (
        (known, []) if known else find_shaft(spectrum, evidence, first, lambda _: (tones, []))
    )
    blind = without_orders(first, shaft)
    hz = shaft.hz if shaft and not blind else None
    # Levels against the whole signal compare with a waveform's only if the same band is whole.
    whole = first.hz[-1] > 0.9 * COMMON_TOP or spectrum.unit not in TO_ACCELERATION
    found = [
        *map(broadband_features, channels),
        *(tone_features(tones, hz, evidence) if hz and whole else ()),
    ]
    if line := evidence.line_frequency:
        is_current = spectrum.quantity == "current"
        found += [motor_features(Tones(t), line, evidence.poles, hz, is_current) for t in tones]
    features = highest(found)
    measured = [
        Measured(number, recorded[number], channel, channel.lines)
        for number, channel in zip(recorded, channels, strict=True)
    ]
    for each, channel in zip(measured, channels, strict=True):
        own = scaled_levels(each, spectrum.unit, hz) | (_shape(channel) if whole else {})
        features |= {f"channel {each.number}: {name}": value for name, value in own.items()}
    lines = []
    if shaft and hz and spectrum.quantity != "current":
        # Late in a bearing's life, its frequencies stand among the tones too.
        lines = bearing_lines(_as_envelope(Lines.highest(tones)), shaft, evidence, 0)
        level = float(decibels(max(each.rms for each in channels) ** 2))
        lines = [
            replace(each, strength=each.strength + level, among_tones=True)
            for each in lines
            if each.stated and has_clear_line(each.features)
        ]
    blind += [] if spectrum.quantity == "current" else [_no_envelope(first)]
    places = places_of(measured, spectrum, evidence, hz, [])
    if not features:  # without the speed, a narrow spectrum is no more than its level
        features = size_features(places, {})
    return Analysis(
        other_features=features,
        other_doubts=doubts + blind,
        lines=lines,
        places=places,
        shaft=shaft,
    )


def analyse_envelope(spectrum: Spectrum, evidence: Evidence, known: Shaft | None) -> Analysis:
    by_number, known = _channels(spectrum, evidence, known)
    channels = list(by_number.values())
    impacts = [_as_envelope(each.lines) for each in channels]
    both = [impacts[0].silent()], impacts
    shaft, doubts = (
        (known, []) if known else find_shaft(spectrum, evidence, channels[0], lambda _: both)
    )
    if blind := without_orders(channels[0], shaft):
        raise InputError(blind[0].reason)
    assert shaft
    level = float(decibels(max(each.rms for each in channels) ** 2))
    lines = bearing_lines(Lines.highest(impacts), shaft, evidence, level)
    reason = (
        "An envelope spectrum shows impacts only. Unbalance, misalignment and the velocity could"
        " not have shown: add the spectrum or a waveform."
    )
    heights = {part: round(lines[0].features[key], 1) for part, key in LINE.items()}
    direction = next((each.direction for each in evidence.signals), None)
    rpm = round(60 * shaft.hz, 1)
    return Analysis(
        other_doubts=[*doubts, Doubt(Rule.ENVELOPE_ONLY, reason)],
        lines=lines,
        places=[Place(evidence.point, direction, spectrum.quantity, rpm=rpm, fault_lines=heights)],
        shaft=shaft,
    )


def _channels(
    spectrum: Spectrum, evidence: Evidence, known: Shaft | None
) -> tuple[dict[int, SpectrumChannel], Shaft | None]:
    """The live ones by number, on lines from 0 Hz; and the shaft, if its orders were counted."""
    hz = spectrum.frequencies
    if spectrum.in_orders:
        stated = stated_speeds(spectrum, evidence).items()
        known = known or next((Shaft(speed, STATED_ERROR / 5, by) for by, speed in stated), None)
        if known is None:
            raise InputError("The spectrum is in orders of shaft speed. Give that speed as rpm.")
        hz = hz * known.hz
    step = hz[1] - hz[0]
    if hz[-1] / step > MOST_LINES and hz[0] > hz[-1] / 2:
        raise InputError("The spectrum is a zoom on a narrow band. Give one that starts near 0 Hz.")
    grid = step * np.arange(round(hz[-1] / step) + 1)
    # Integration lifts the lowest lines, and nothing that a machine does is there.
    heard = (grid > hz[0] - step / 2) & (grid >= 2 * step)
    return {
        number: SpectrumChannel(grid, np.interp(grid, hz, column**2) * heard)
        for number, column in enumerate(spectrum.amplitudes.T.astype(float), 1)
        if column.max() > 0
    }, known


def _shape(channel: SpectrumChannel) -> dict[str, float]:
    low = channel.squares[channel.hz <= COMMON_TOP].sum() / HANN
    return {"overall level [dB]": float(decibels(low))} | spectral_shape(channel)


def _as_envelope(lines: Lines) -> Lines:
    """Scaled to the envelope's mean, which is not stored, by the floor that noise would give."""
    floor = 2 * POINTS_PER_TONE * lines.step / ENVELOPE_BAND
    return replace(lines, power=floor * 10 ** (lines.height / 10) * 4)


def _no_envelope(channel: SpectrumChannel) -> Doubt:
    top = channel.hz[-1]
    reason = (
        f"A spectrum up to {top:,.0f} Hz does not show the impacts of early bearing or gear damage"
        + " or all of the velocity RMS" * bool(top < 0.9 * HIGH_HZ)
        + ". Add an envelope spectrum or a waveform to rule them out."
    )
    return Doubt(Rule.NO_ENVELOPE, reason)
