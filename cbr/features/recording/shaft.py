"""How fast the shaft turned: stated speeds are hints, which a tachometer or the signal settles."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from casebase.model import Evidence, Recording, Spectrum
from cbr.features.doubts import Doubt, Rule
from cbr.features.recording.lines import Lines
from cbr.features.recording.spectra import COMMON_TOP, USABLE, Spectral
from cbr.features.recording.speed_search import SAME_SPEED, Estimate, search_speed
from cbr.features.speed import Source, Speed

MIN_TURNS = 8
AS_STATED = 0.02  # a speed this close to a stated one only confirms it
# What a speed may be off by: when the shaft shows by its higher harmonics only, and not at all.
HARMONIC_ERROR, STATED_ERROR = 0.01, 0.05
CONVINCING = 6.0  # dB, of the first harmonic
# Log odds: over the next best speed; of lines that show a shaft, or a bearing fault, at all.
SURE_MARGIN, SHOWS = 2.0, 5.0
BETTER_PLACED = 1.0  # in summed roots of dB
ASK = "Give the speed as rpm, or record a tachometer channel."

# The spectra and the envelope spectra, sharp enough for a speed in Hz, or for any.
Spectra = Callable[[float | None], tuple[list[Lines], list[Lines]]]


@dataclass(frozen=True)
class Shaft:
    """Turns a second, by what share of itself that may be off, and whence it is known."""

    hz: float
    error: float
    source: Source
    stated: float | None = None  # in rpm, if it is another

    def speed(self, curve: np.ndarray | None) -> Speed:
        speed = Speed(round(60 * self.hz, 1), self.source, stated=self.stated)
        if curve is None:
            return speed
        low, high = np.rint(60 * self.hz * np.quantile(curve, [0.01, 0.99])).tolist()
        return replace(speed, low=low, high=high)


def stated_speeds(recording: Recording | Spectrum, evidence: Evidence) -> dict[Source, float]:
    """In Hz, likeliest first: a file knows its own day better than the register does."""
    own: dict[Source, float | None] = {"file": recording.rpm}
    if evidence.rpm_is_registered:
        own |= {"register": evidence.rpm}
    else:
        own = {"given": evidence.rpm, **own}
    return {source: rpm / 60 for source, rpm in own.items() if rpm}


def obstacle_to_orders(channel: Spectral, hz: float) -> str | None:
    """Why the channel cannot be read in orders of this speed, if it cannot."""
    if (turns := channel.seconds * hz) < MIN_TURNS:
        return (
            f"at {60 * hz:g} rpm only {turns:.2g} turns were seen. Check the rpm or record longer."
        )
    if hz > min(USABLE * channel.rate, COMMON_TOP):
        return f"{60 * hz:g} rpm is too fast for this recording. Check the rpm and the sample rate."
    return None


def usable_speeds(stated: dict[Source, float], channel: Spectral) -> dict[Source, float]:
    """Those in whose orders the channel can be read."""
    return {source: hz for source, hz in stated.items() if not obstacle_to_orders(channel, hz)}


def find_shaft(
    recording: Recording | Spectrum, evidence: Evidence, channel: Spectral, spectra: Spectra
) -> tuple[Shaft | None, list[Doubt]]:
    """None if neither the recording nor anyone else says."""
    stated = stated_speeds(recording, evidence)
    if isinstance(recording, Recording) and recording.tachometer:
        return _by_tachometer(recording, evidence, channel, spectra)
    if recording.quantity == "current":  # its lines follow the supply, not the shaft
        return next((Shaft(hz, STATED_ERROR, source) for source, hz in stated.items()), None), []
    first = next(iter(stated.items()), None)
    usable = usable_speeds(stated, channel)
    if first and first[0] != "file" and not usable:
        return Shaft(first[1], STATED_ERROR, first[0]), []
    return _by_signal(usable, evidence, channel, spectra)


def _by_signal(
    stated: dict[Source, float], evidence: Evidence, channel: Spectral, spectra: Spectra
) -> tuple[Shaft | None, list[Doubt]]:
    source, hint = next(iter(stated.items()), (None, None))
    tones, impacts = spectra(hint)
    lines = Lines.highest(tones), Lines.highest(impacts) if impacts else tones[0].silent()
    found = search_speed(*lines, [*stated.values()], evidence.orders, MIN_TURNS / channel.seconds)
    shows = max(found.by_shaft, found.by_bearing) > SHOWS
    sure = shows and found.margin >= SURE_MARGIN
    near = [each for each, hz in stated.items() if abs(found.hz / hz - 1) < 1.5 * SAME_SPEED]
    if near and not shows:
        return Shaft(stated[near[0]], STATED_ERROR, near[0]), []
    # Short of being sure, a guess needs a stated speed or a known bearing's line to hold on to.
    if sure or (shows and stated) or (found.by_bearing > SHOWS and "bpfo" in evidence.orders):
        shaft = _refined(found, tones, impacts, stated)
        if obstacle_to_orders(channel, shaft.hz) and not near:
            return None, []
        if sure or (near and found.by_bearing <= SHOWS):
            return shaft, []
        reason = f"The speed is likely {60 * shaft.hz:,.0f} rpm, but others fit the signal too."
        mend = "Check the rpm, or record a tachometer channel." if stated else ASK
        return shaft, [Doubt(Rule.SPEED_UNSURE, f"{reason} {mend}")]
    if source is None or hint is None:
        return None, []
    reason = f"The signal neither confirms {60 * hint:,.0f} rpm nor shows another speed."
    return Shaft(hint, HARMONIC_ERROR, source), [
        Doubt(Rule.SPEED_UNSURE, f"{reason} Check the rpm.")
    ]


def _refined(
    found: Estimate, tones: list[Lines], impacts: list[Lines], stated: dict[Source, float]
) -> Shaft:
    """The search may lean towards a bearing order beside the shaft's lines; its tones do not."""
    hz, error, numbers = found.hz, HARMONIC_ERROR, np.arange(1, 9)
    trials = hz * np.linspace(0.97, 1.03, 301)
    by_tones, by_impacts = (
        sum((lines.at(np.outer(trials, numbers)) for lines in each), np.zeros((301, 8)))
        for each in (tones, impacts)
    )
    # High harmonics have too many neighbours, and one line could be anything.
    support = np.sqrt(by_tones[:, :4]).sum(axis=1)
    rough = int(support.argmax())
    if support[rough] < support[150] + BETTER_PLACED:
        rough = 150
    if found.by_shaft > SHOWS or rough != 150:
        heights, first = by_tones + by_impacts, max(rough - 15, 0)
        best = first + int(heights[first : rough + 16].sum(axis=1).argmax())
        hz, error = float(trials[best]), 0 if heights[best, 0] > CONVINCING else error
    for source, hint in stated.items():
        if abs(hz / hint - 1) <= AS_STATED:
            return Shaft(hz, error, source)
    return Shaft(
        hz, error, "measured", next((round(60 * hint, 1) for hint in stated.values()), None)
    )


def _by_tachometer(
    recording: Recording, evidence: Evidence, channel: Spectral, spectra: Spectra
) -> tuple[Shaft, list[Doubt]]:
    assert recording.tachometer
    hz, doubts = float(tachometer_curve(recording).mean()), []
    stated = stated_speeds(recording, evidence)
    if not recording.tachometer.counted:
        other, _ = _by_signal(usable_speeds(stated, channel), evidence, channel, spectra)
        if other and (pulses := round(hz / other.hz)) > 1:
            hz /= pulses
            reason = f"The tachometer seems to give {pulses} pulses a turn. Give pulses_per_turn."
            doubts.append(Doubt(Rule.SPEED_UNSURE, reason))
    others = (round(60 * each, 1) for each in stated.values() if abs(hz / each - 1) > AS_STATED)
    return Shaft(hz, 0, "tachometer", next(others, None)), doubts


def tachometer_curve(recording: Recording) -> np.ndarray:
    """The speed in Hz at even times."""
    assert recording.tachometer
    times = np.linspace(0, len(recording.samples) / recording.rate, 4096)
    return np.interp(times, recording.tachometer.times, recording.tachometer.rpm / 60)
