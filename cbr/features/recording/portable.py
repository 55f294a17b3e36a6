"""The features that carry over to another machine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from casebase.bearing import estimated_orders
from casebase.model import Evidence
from cbr.features.doubts import Doubt, Rule
from cbr.features.recording import catalogue
from cbr.features.recording.bearing import LOWEST_ORDER, FaultLine, fault_lines, likeliest_orders
from cbr.features.recording.broadband import broadband_features
from cbr.features.recording.catalogue import DEPTH, KNOCK, NOTICEABLE, has_clear_line
from cbr.features.recording.families import HARMONICS, Families, above_chance
from cbr.features.recording.lines import Lines, low_lines
from cbr.features.recording.motor import hum_orders, motor_features
from cbr.features.recording.running import Running
from cbr.features.recording.shaft import ASK, Shaft, obstacle_to_orders
from cbr.features.recording.spectra import COMMON_TOP, USABLE, Channel, Spectral, decibels
from cbr.features.recording.tones import Tones, forcing_features, shaft_features

RINGING_HZ = 4000  # a bearing's first damage rings up to here and beyond

Features = Mapping[str, float | None]


def portable_features(
    as_recorded: list[Channel], running: Running, evidence: Evidence, quantity: str | None
) -> tuple[dict[str, float], list[FaultLine], list[Doubt]]:
    """Each feature as the channel that shows it most has it; bearing lines; and blind spots."""
    found: list[Features] = [*map(broadband_features, as_recorded, running.envelopes)]
    shaft, lines = running.shaft if running.spectra else None, []
    if shaft:
        found += tone_features(running.spectra, shaft.hz, evidence)
        if running.impacts:
            impacts, ringing = Lines.highest(running.impacts), max(map(_ringing, as_recorded))
            lines = bearing_lines(impacts, shaft, evidence, ringing, running.curve is None)
    if line := evidence.line_frequency:
        for channel in as_recorded:
            tones, hz = Tones(low_lines(channel, channel.seconds)), shaft.hz if shaft else None
            found.append(motor_features(tones, line, evidence.poles, hz, quantity == "current"))
    channel = running.channels[0]
    doubts = _narrow_band(channel) + without_orders(channel, running.shaft)
    return highest(found), lines, [] if quantity == "current" else doubts


def tone_features(spectra: list[Lines], shaft: float, evidence: Evidence) -> list[Features]:
    return [
        shaft_features(tones, shaft) | forcing_features(tones, shaft, evidence.orders)
        for tones in map(Tones, spectra)
    ]


def bearing_lines(
    impacts: Lines, shaft: Shaft, evidence: Evidence, level: float, steady: bool = True
) -> list[FaultLine]:
    """`level` is that of the band whose envelope this is, in dB."""
    families, orders, guessed = _families(impacts, shaft.hz, evidence, steady), evidence.orders, []
    part = next((each.bearing for each in evidence.signals if each.bearing), None)
    if part and orders.keys().isdisjoint({"bpfo", "bpfi"}) and (some := estimated_orders(part)):
        orders = likeliest_orders(families, some, shaft.error)
        reason = (
            f"The frequencies of bearing {part} are an estimate from its designation: bpfo"
            f" {orders['bpfo']:.2f} and bpfi {orders['bpfi']:.2f}, for"
            f" {orders['bpfo'] + orders['bpfi']:.0f} rolling elements. Import the maker's with"
            " `cbr bearings import` to be sure."
        )
        guessed = [Doubt(Rule.ESTIMATED_BEARING, reason)]
    knocks, lines = _knock_features(families), []
    for line in fault_lines(families, orders, shaft.error):
        features, doubts = line.features | knocks, line.doubts + guessed
        if line.height > NOTICEABLE and not has_clear_line(features):
            reason = (
                f"A bearing line shows, {line.height:.0f} dB above the noise but faint. Sound"
                " machines have such lines too, so watch it: it is a fault if it outgrows the"
                " healthy readings."
            )
            doubts.append(Doubt(Rule.FAINT_LINE, reason))
        # The depth is the square of the share of the band's power that the impacts hold.
        strength = level + features[DEPTH] / 2
        lines.append(
            replace(line, features=features, doubts=doubts, strength=strength, orders=orders)
        )
    return lines


def without_orders(channel: Spectral, shaft: Shaft | None) -> list[Doubt]:
    unseen = "Faults that show at shaft orders or bearing lines could not be sought"
    if shaft is None:
        return [Doubt(Rule.NO_SPEED, f"{unseen}: the signal does not tell the speed. {ASK}")]
    obstacle = obstacle_to_orders(channel, shaft.hz)
    return [Doubt(Rule.NO_SPEED, f"{unseen}: {obstacle}")] if obstacle else []


def highest(found: Sequence[Features]) -> dict[str, float]:
    features: dict[str, float] = {}
    for name, value in (item for part in found for item in part.items()):
        if value is not None:
            features[name] = max(value, features.get(name, value))
    return features


def _ringing(channel: Channel) -> float:
    hz, power = channel.power_per_hertz
    band = hz >= min(COMMON_TOP, USABLE * channel.rate) / 5
    return float(decibels(channel.rms**2 * power[band].sum()))


def _narrow_band(channel: Channel) -> list[Doubt]:
    if (top := USABLE * channel.rate) >= RINGING_HZ:
        return []
    reason = (
        f"This recording reaches only {top:,.0f} Hz. Early bearing damage, poor lubrication and"
        " cavitation ring higher, and could not have shown. Record at 12 kHz or more to rule"
        " them out."
    )
    return [Doubt(Rule.NARROW_BAND, reason)]


def _families(lines: Lines, shaft: float, evidence: Evidence, steady: bool) -> Families:
    """Blind to the mains and to the machine's own forcing frequencies."""
    forcing = [order for key, order in evidence.orders.items() if key.startswith("order_")]
    hum = hum_orders(evidence.line_frequency, shaft) if steady else np.zeros(0)
    explained, odd_hum = np.outer([*forcing, *hum], HARMONICS), np.outer(hum, HARMONICS - 0.5)
    return Families(lines, shaft, explained.ravel(), odd_hum.ravel())


def _knock_features(families: Families) -> dict[str, float]:
    """Impacts in step with the shaft, and slower ones: a cage, a belt or another shaft."""
    by_shaft = families.shaft_heights()
    slow = families.out_of_step.strongest(0.1, LOWEST_ORDER, needs_first=True)
    return {
        catalogue.ONCE_A_TURN: above_chance(by_shaft[0]),
        KNOCK: above_chance(float(np.median(by_shaft[1:8]))),
        catalogue.SLOW_IMPACTS: above_chance(slow.height),
    }
