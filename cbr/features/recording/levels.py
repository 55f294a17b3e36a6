"""How strong a channel and its tones are, in absolute units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from casebase.model import DIRECTIONS, Evidence, Recording, Spectrum, spelling_key
from cbr.features.place import Place, worst_of
from cbr.features.recording.bearing import FaultLine
from cbr.features.recording.catalogue import LINE
from cbr.features.recording.lines import Lines, noise_floor
from cbr.features.recording.motor import hum_orders
from cbr.features.recording.signature import levels_for_the_speed
from cbr.features.recording.spectra import USABLE, Spectral
from cbr.features.recording.tones import FORCING_TOLERANCE, TOLERANCE
from cbr.features.recording.velocity import TO_ACCELERATION, velocity_of

SLOWEST_HZ = 4.0  # below this, integrating a sensor's drift gives any velocity
_DIRECTIONS = {name: each for each in DIRECTIONS for name in (each, each[0])}


@dataclass(frozen=True, eq=False)
class Measured:
    """One channel as it was recorded, as acceleration, and the lines of that if they are known."""

    number: int
    recorded: Spectral
    acceleration: Spectral
    tones: Lines | None


def scaled_levels(channel: Measured, unit: str | None, shaft: float | None) -> dict[str, float]:
    """Without a unit the gain is unknown, and they would only mislead."""
    if not (unit and shaft and channel.tones):
        return {}
    return levels_for_the_speed(channel.acceleration, channel.tones, shaft)


def places_of(
    channels: Sequence[Measured],
    signal: Recording | Spectrum,
    evidence: Evidence,
    shaft: float | None,
    lines: Sequence[FaultLine],
) -> list[Place]:
    """One for all the channels, unless they are named by their directions."""
    said = next((each.direction for each in evidence.signals), None)
    named = [_DIRECTIONS.get(spelling_key(name)) for name in signal.channel_names]
    heights = {
        part: round(max(each.features[key] for each in lines), 1)
        for part, key in (LINE.items() if lines else ())
    }
    where = Place(evidence.point, said, signal.quantity, unit=signal.unit, fault_lines=heights)
    found = [_levels(where, channel, evidence, shaft) for channel in channels]
    if len(named) == len(found) > 1 and all(named):
        return [replace(each, direction=name) for each, name in zip(found, named, strict=True)]
    return [worst_of(found)]


def _levels(where: Place, channel: Measured, evidence: Evidence, shaft: float | None) -> Place:
    scaled, acceleration = where.unit in TO_ACCELERATION, channel.acceleration
    place = replace(
        where,
        rms=_rounded(channel.recorded.rms),
        velocity_rms=_rounded(velocity_of(channel.recorded, where.unit)) if scaled else None,
        rpm=shaft and round(60 * shaft, 1),
        noise=_rounded(acceleration.rms * np.sqrt(noise_floor(acceleration)[2].sum())),
    )
    if not (shaft and (lines := channel.tones)):
        return place
    top = min(lines.top, USABLE * acceleration.rate)

    def tone(hz: float, tolerance: float = TOLERANCE) -> float:
        """What stands out of the noise. Without a scale, velocity is known up to a factor."""
        near = lines.near(hz, tolerance * hz)
        powers = lines.power[near] * (1 - 10 ** (-lines.height[near].clip(0) / 10))
        if not (powers.size and hz < top):
            return 0.0
        hz = max((near.start + int(powers.argmax())) * lines.step, lines.step)
        weight = 1000 / (2 * np.pi * hz) if scaled else (shaft / hz) ** where.vibrates
        return _rounded(acceleration.rms * np.sqrt(powers.max()) * weight)

    tones = {f"{k}×": tone(k * shaft) for k in (1, 2)}
    for key, order in evidence.orders.items():
        if key.startswith("order_") and order * shaft < top:
            reach = min(FORCING_TOLERANCE, 1 / (3 * order))
            tones[key.removeprefix("order_").replace("_", " ")] = tone(order * shaft, reach)
    harmonics = [tone(k * shaft) for k in range(4, 13)]
    # A line spreads, and the shaft's own must not count as one below it.
    low, high = max(0.15 * shaft, SLOWEST_HZ, 2 * lines.width), 0.95 * shaft - 2 * lines.width
    hum = hum_orders(evidence.line_frequency, shaft)
    apart = shaft * hum[shaft * np.abs(hum - np.rint(hum)) > 1.5 * lines.width]
    minor = {
        "3×": tone(3 * shaft),
        "highest of 4–12×": max(harmonics),
        "median of 4–12×": float(np.median(harmonics)),
        "half orders": max(tone(k * shaft) for k in np.arange(0.5, 4) if k > 1 or k * shaft > low),
        "below 1×": tone((low + high) / 2, (high - low) / (high + low)) if low < high else 0.0,
        "twice line frequency": max((tone(hz, 0) for hz in apart), default=0.0),
    }
    unit = "mm/s" if scaled else (where.unit or "as recorded") + " ÷ order" * where.vibrates
    return replace(place, tones=tones, minor_tones=minor, tone_unit=unit)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
