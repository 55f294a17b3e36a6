"""What a sensor gave at one place, as curves, whether its files are waveforms or spectra."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from casebase.errors import InputError
from casebase.model import (
    ENVELOPE_SPECTRUM,
    SPECTRUM,
    Evidence,
    Recording,
    Spectrum,
    name_key,
    spelling_key,
)
from casebase.read import read_recording, read_spectrum
from cbr.engine.curve import Curve
from cbr.features.extract import Query
from cbr.features.place import Place
from cbr.features.recording import analyse, envelope_spectrum, spectrum
from cbr.features.recording.bearing import FaultLine
from cbr.features.recording.lines import local_median
from cbr.features.recording.spectra import TINY, USABLE, Channel, fast_length, mean_power
from cbr.kinds import extract

TURNS, PADDING = 48, 4  # per segment; and so many lines to a bin that a peak reads its height


@dataclass(frozen=True, eq=False)
class Signal:
    """`shaft` is in Hz. A recording is at a steady speed. `channel` None is the loudest."""

    orders: dict[str, float]
    shaft: float | None
    recording: Recording | None
    given_spectrum: Spectrum | None
    given_envelope: Spectrum | None
    tracked: bool = False
    channel: int | None = None

    @classmethod
    def of(cls, evidence: Evidence, place: Place | None = None) -> Self:
        """At a place, or else of the first signals."""
        here = signals_at(evidence, place)
        files = (here.content(kind) for kind in (SPECTRUM, ENVELOPE_SPECTRUM))
        lines, envelope = (file and read_spectrum(file) for file in files)
        if not here.recording:
            query = Query(here)
            with suppress(InputError):  # alone, a spectrum may lack the speed that its visit gave
                query = extract(here)
            rpm = (place.rpm if place else query.rpm) or here.rpm
            return cls(
                _with_estimates(here.orders, query.lines),
                rpm and rpm / 60,
                None,
                lines,
                envelope,
                False,
                _channel_for(place, lines),
            )
        whole = read_recording(here.recording)
        found = analyse(whole, here)[0]
        rpm = found.speed.rpm if found.speed else None
        if place and place.rpm and found.curve is None:  # an inspection's points settle it together
            rpm = place.rpm
        shaft = rpm / 60 if rpm else None
        tracked, channel = found.curve is not None, _channel_for(place, whole)
        orders = _with_estimates(here.orders, found.lines)
        return cls(orders, shaft, found.steady(whole), lines, envelope, tracked, channel)

    @property
    def quantity(self) -> str | None:
        source = self.recording or self.given_spectrum or self.given_envelope
        return source.quantity if source else None

    @cached_property
    def samples(self) -> np.ndarray:
        assert self.recording
        all_of = self.recording.samples
        one = all_of[:, np.nanargmax(all_of.std(axis=0)) if self.channel is None else self.channel]
        return np.asarray(one - one.mean())

    @cached_property
    def spectrum(self) -> Curve | None:
        if not self.recording:
            return self._given(self.given_spectrum) if self.given_spectrum else None
        hz, level = spectrum(self.samples, self.recording.rate)
        usable = hz <= USABLE * self.recording.rate
        return Curve(hz[usable], level[usable], self.recording.unit)

    @cached_property
    def velocity(self) -> Curve | None:
        """The spectrum to read levels from: in mm/s if the unit allows."""
        fine = self.fine_spectrum()
        return fine and fine.as_velocity()

    def fine_spectrum(self, least_seconds: float = 1) -> Curve | None:
        """In its own unit, and so dense that each peak reads its height."""
        if not self.recording:
            return self.spectrum
        channel = Channel.of(self.samples, self.recording.rate)
        seconds = min(channel.seconds, max(TURNS / (self.shaft or TURNS), least_seconds))
        size = fast_length(seconds * channel.rate)
        hz = np.fft.rfftfreq(PADDING * size, 1 / channel.rate)
        level = channel.rms * np.sqrt(mean_power(channel.blocks, size, PADDING))
        usable = hz <= USABLE * channel.rate
        return Curve(hz[usable], level[usable], self.recording.unit)

    @cached_property
    def stored_envelope(self) -> Curve | None:
        """In its file's unit."""
        return self._given(self.given_envelope) if self.given_envelope else None

    @cached_property
    def envelope(self) -> Curve | None:
        """In dB above the noise."""
        if found := self.stored_envelope:
            floor = local_median(found.level, max(len(found.level) // 16, 16))
            floor = np.maximum(floor, 1e-3 * found.level.max())  # a file may hold only the peaks
            height = 20 * np.log10(np.maximum(found.level, floor) / (floor + TINY) + TINY)
            return replace(found, level=height.clip(0), unit="dB")
        if not self.recording or self.recording.quantity == "current":
            return None
        hz, height = envelope_spectrum(self.samples, self.recording.rate)
        return Curve(hz, height, "dB") if len(hz) else None

    def _given(self, file: Spectrum) -> Curve:
        powers, chosen = (file.amplitudes**2).sum(axis=0), self.channel
        is_there = chosen is not None and chosen < len(powers) and powers[chosen] > 0
        level = file.amplitudes[:, chosen if is_there else powers.argmax()]
        if file.in_orders and self.shaft:
            return Curve(file.frequencies * self.shaft, level, file.unit)
        return Curve(file.frequencies, level, file.unit, file.in_orders)


def signals_at(evidence: Evidence, place: Place | None) -> Evidence:
    """Only the signals at a place, with the speed and orders that hold there."""
    keys = [Place(each.point or evidence.point, each.direction).key for each in evidence.signals]
    wanted = place.key if place else next(iter(keys), ("", ""))
    if wanted not in keys:  # one file may hold a channel for each direction
        wanted = wanted[0], ""
    found = [each for each, key in zip(evidence.signals, keys, strict=True) if key == wanted]
    return replace(evidence.at(found[0]) if found else evidence, observations=tuple(found))


def _channel_for(place: Place | None, source: Recording | Spectrum | None) -> int | None:
    """The one that is named by the place's direction."""
    if not (place and place.direction and source):
        return None
    names = (place.direction, place.direction[0])
    return next((at for at, n in enumerate(source.channel_names) if spelling_key(n) in names), None)


def tallest_line(place: Place) -> float:
    return max(place.fault_lines.values(), default=0.0)


def telling_place(
    places: Sequence[Place], point: str | None = None, knocking: bool = False
) -> Place | None:
    """At the point if it has any: the one with the most vibration, or the tallest bearing line."""
    there = [each for each in places if name_key(each.point) == name_key(point)] or places
    return max(
        there,
        key=lambda each: (
            knocking * tallest_line(each),
            each.rms is not None or bool(each.tones),  # an overall level has nothing to draw
            each.velocity_rms or 0,
            each.rms or 0,
        ),
        default=None,
    )


def _with_estimates(orders: dict[str, float], lines: Sequence[FaultLine]) -> dict[str, float]:
    """A bearing that is known by its number alone has the orders at which its line was sought."""
    return {**lines[0].orders, **orders} if lines else orders
