"""The features that carry over to another machine."""

from collections.abc import Mapping

import numpy as np

from casebase.model import Evidence
from cbr.features.doubts import Doubt, Rule
from cbr.features.recording import catalogue
from cbr.features.recording.bearing import LOWEST_ORDER, bearing_features
from cbr.features.recording.broadband import broadband_features
from cbr.features.recording.catalogue import KNOCK, NOTICEABLE, STRONGEST, has_clear_line
from cbr.features.recording.families import HARMONICS, Families, above_chance
from cbr.features.recording.lines import Lines, low_lines
from cbr.features.recording.motor import hum_orders, motor_features
from cbr.features.recording.running import Running
from cbr.features.recording.shaft import ASK, obstacle_to_orders
from cbr.features.recording.spectra import USABLE, Channel
from cbr.features.recording.tones import Tones, forcing_features, shaft_features

RINGING_HZ = 4000  # a bearing's first damage rings up to here and beyond


def portable_features(
    as_recorded: list[Channel], running: Running, evidence: Evidence, quantity: str | None
) -> tuple[dict[str, float], list[Doubt]]:
    """Each feature as the channel that shows it most has it, and doubts."""
    found: list[Mapping[str, float | None]] = [
        *map(broadband_features, as_recorded, running.envelopes)
    ]
    doubts = [] if quantity == "current" else _blind_spots(running)
    shaft = running.shaft if running.spectra else None
    if shaft:
        for tones in map(Tones, running.spectra):
            found.append(shaft_features(tones, shaft.hz))
            found.append(forcing_features(tones, shaft.hz, evidence.orders))
        if running.impacts:
            steady = running.curve is None
            families = _families(Lines.highest(running.impacts), shaft.hz, evidence, steady)
            lines, more = bearing_features(families, evidence.orders, shaft.error)
            found += [lines, _knock_features(families)]
            doubts += more
    if line := evidence.line_frequency:
        for channel in as_recorded:
            tones, hz = Tones(low_lines(channel, channel.seconds)), shaft.hz if shaft else None
            found.append(motor_features(tones, line, evidence.poles, hz, quantity == "current"))
    features = _highest(found)
    if (height := features.get(STRONGEST, 0)) > NOTICEABLE and not has_clear_line(features):
        reason = (
            f"A bearing line shows, {height:.0f} dB above the noise but faint. Sound machines have"
            " such lines too, so watch it: it is a fault if it outgrows the healthy readings."
        )
        doubts.append(Doubt(Rule.FAINT_LINE, reason))
    return features, doubts


def _blind_spots(running: Running) -> list[Doubt]:
    channel, doubts = running.channels[0], []
    if (top := USABLE * channel.rate) < RINGING_HZ:
        reason = (
            f"This recording reaches only {top:,.0f} Hz. Early bearing damage, poor lubrication and"
            " cavitation ring higher, and could not have shown. Record at 12 kHz or more to rule"
            " them out."
        )
        doubts.append(Doubt(Rule.NARROW_BAND, reason))
    unseen = "Faults that show at shaft orders or bearing lines could not be sought"
    if running.shaft is None:
        doubts.append(Doubt(Rule.NO_SPEED, f"{unseen}: the signal does not tell the speed. {ASK}"))
    elif obstacle := obstacle_to_orders(channel, running.shaft.hz):
        doubts.append(Doubt(Rule.NO_SPEED, f"{unseen}: {obstacle}"))
    return doubts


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


def _highest(found: list[Mapping[str, float | None]]) -> dict[str, float]:
    features: dict[str, float] = {}
    for name, value in (item for part in found for item in part.items()):
        if value is not None:
            features[name] = max(value, features.get(name, value))
    return features
