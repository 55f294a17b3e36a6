"""The spectra of a case or query as numbers, for one sensor channel at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from casebase.errors import InputError, NotFoundError
from casebase.model import ENVELOPE_SPECTRUM, RECORDING, SIGNALS, SPECTRUM, Evidence, Observation
from casebase.read import read_recording, read_spectrum
from cbr.engine.base import Base
from cbr.engine.curve import Curve, extremes
from cbr.engine.signals import Signal, telling_place
from cbr.features.place import Place
from cbr.kinds import extract

MOST_POINTS = 10_000  # per spectrum
EXACT_PEAKS = 250  # these keep both neighbours, which tell where between them the tone lies
FULL_DETAIL_HZ = 200.0  # above about this, thinning grows with the frequency, as speed errors do
SECONDS = 4.0  # of a segment, if the recording is as long: parts sidebands 0.5 Hz from their tone
_NAMES = {"m/s²": "acceleration", "mm/s": "velocity", "µm": "displacement"}


@dataclass(frozen=True)
class Source:
    """One live channel. `channel` is None in a file that has no other."""

    number: int
    point: str | None
    direction: str | None
    channel: str | None
    file: str


@dataclass(frozen=True)
class Trace:
    """RMS amplitudes at frequencies in Hz. A recording's envelope is in dB above the noise.

    `name` is velocity, acceleration, displacement, envelope, or else spectrum. A long one is
    thinned to the lowest and highest point of each short stretch, which keeps its peaks.
    """

    name: str
    unit: str | None
    frequencies: list[float]
    amplitudes: list[float]


@dataclass(frozen=True)
class Spectra:
    """Those of the `source` with this number. `orders` are multiples of its shaft speed.

    If `order_tracked`, the speed varied, and the recording was resampled to its mean, `rpm`.
    """

    sources: list[Source]
    warnings: list[str]
    source: int | None = None
    rpm: float | None = None
    order_tracked: bool = False
    orders: dict[str, float] = field(default_factory=dict)
    line_frequency: float | None = None
    spectra: list[Trace] = field(default_factory=list)


@dataclass
class _Channel:
    source: Source
    column: int
    loudness: float
    observations: list[Observation]  # a stored spectrum may have its envelope spectrum beside it

    @property
    def place(self) -> Place:
        return Place(self.source.point, self.source.direction)


def spectra_of(
    base: Base,
    evidence: Evidence,
    source: int | None = None,
    point: str | None = None,
    direction: str | None = None,
) -> Spectra:
    """Without a `source`, of the strongest: at that `point` and `direction` if there is any."""
    evidence = base.register().complete(evidence)
    channels, warnings = _channels(evidence)
    if source is not None and not 0 < source <= len(channels):
        raise NotFoundError(f"There is no source {source}: this evidence has {len(channels)}.")
    if not channels:
        return Spectra([], warnings)
    # The points of an inspection settle the speed together.
    places = extract(evidence).places if len(evidence.signals) > 1 else ()
    chosen = channels[source - 1] if source else _strongest(channels, places, point, direction)
    place = next((each for each in places if each.key == chosen.place.key), None)
    alone = replace(evidence, observations=tuple(chosen.observations))
    signal = replace(Signal.of(alone, place), channel=chosen.column)
    return Spectra(
        [each.source for each in channels],
        warnings,
        chosen.source.number,
        signal.shaft and round(60 * signal.shaft, 2),
        signal.tracked,
        {name: round(float(order), 4) for name, order in signal.orders.items()},
        evidence.line_frequency,
        _traces(signal),
    )


def _channels(evidence: Evidence) -> tuple[list[_Channel], list[str]]:
    channels: list[_Channel] = []
    unread = []
    for seen in sorted(evidence.signals, key=lambda each: SIGNALS.index(each.kind)):
        try:
            names, loudness = _columns(seen)
        except InputError as error:
            unread.append(str(error))
            continue
        place = Place(seen.point or evidence.point, seen.direction)
        for column in map(int, np.flatnonzero(loudness > 0)):
            beside = [
                each
                for each in channels
                if (each.place.key, each.column) == (place.key, column)
                and [other.kind for other in each.observations] == [SPECTRUM]
            ]
            if beside and seen.kind == ENVELOPE_SPECTRUM:
                beside[0].observations.append(seen)
                continue
            name = names[column] if names else str(column + 1) if len(loudness) > 1 else None
            file = seen.content.attachment.name
            source = Source(len(channels) + 1, place.point, place.direction, name, file)
            channels.append(_Channel(source, column, loudness[column], [seen]))
    return channels, unread


def _columns(seen: Observation) -> tuple[tuple[str, ...], np.ndarray]:
    """Their names, if they have any, and their levels. That of a dead one is not above 0."""
    if seen.kind == RECORDING:
        recording = read_recording(seen.content)
        return recording.channel_names, np.array([each.std() for each in recording.samples.T])
    spectrum = read_spectrum(seen.content)
    return spectrum.channel_names, np.linalg.norm(spectrum.amplitudes, axis=0)


def _strongest(
    channels: list[_Channel], places: Sequence[Place], point: str | None, direction: str | None
) -> _Channel:
    telling = telling_place(places, point)
    wanted = [Place(point, direction).key, *([telling.key] if telling else [])]
    return max(channels, key=lambda c: (*(c.place.key == key for key in wanted), c.loudness))


def _traces(signal: Signal) -> list[Trace]:
    own = signal.fine_spectrum(SECONDS)
    curves = [own.as_velocity(), own] if own else []
    named = {_NAMES.get(each.unit or "", "spectrum"): each for each in curves}
    if envelope := signal.stored_envelope or signal.envelope:
        named["envelope"] = envelope
    return [
        _trace(name, curve)
        for name, curve in named.items()
        if len(curve.across) > 2 and not curve.in_orders
    ]


def _trace(name: str, curve: Curve) -> Trace:
    shown = extremes(
        curve.level, np.log(curve.across + FULL_DETAIL_HZ), MOST_POINTS - 2 * EXACT_PEAKS
    )
    inner, level = shown[1:-1], curve.level
    peaks = inner[(level[inner] > level[inner - 1]) & (level[inner] >= level[inner + 1])]
    tallest = peaks[np.argsort(-level[peaks])[:EXACT_PEAKS]]
    shown = np.unique(np.concatenate([shown, tallest - 1, tallest + 1]))
    amplitudes = [float(f"{each:.4g}") for each in curve.level[shown]]
    return Trace(name, curve.unit, curve.across[shown].round(4).tolist(), amplitudes)
