"""The features that carry over to another machine."""

from collections.abc import Mapping

import numpy as np

from casebase.model import Evidence
from cbr.features.recording.bearing import HIGHEST_ORDER, LOWEST_ORDER, STRONGEST, bearing_features
from cbr.features.recording.broadband import IMPULSIVENESS, RINGING, broadband_features
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.families import HARMONICS, Families
from cbr.features.recording.lines import Lines
from cbr.features.recording.motor import hum_orders, motor_features
from cbr.features.recording.spectra import COMMON_TOP, USABLE, Channel
from cbr.features.recording.speed import Speed, find_speed
from cbr.features.recording.tones import Tones, forcing_features, shaft_features

TURNS = 64  # per segment, so that lines are equally sharp in orders at any speed
MIN_TURNS = 8
TOP_ORDER = HIGHEST_ORDER * len(HARMONICS)
DAMAGE_SIGNS = (STRONGEST, RINGING, IMPULSIVENESS)


def portable_features(
    channels: list[Channel], evidence: Evidence, is_current: bool
) -> tuple[dict[str, float], list[str]]:
    """Each feature as the channel that shows it most has it, and warnings."""
    envelopes = [Envelope.of(channel) for channel in channels]
    found: list[Mapping[str, float | None]] = list(map(broadband_features, channels, envelopes))
    warnings = []
    shaft = None
    if not evidence.rpm:
        if evidence.orders:
            warnings.append("The fault orders were not used, since no rpm was given.")
    elif obstacle := obstacle_to_orders(channels[0], evidence.rpm):
        warnings.append(f"Shaft orders and bearing lines were not measured: {obstacle}")
    else:
        stated = evidence.rpm / 60
        spectra, impacts = order_spectra(channels, envelopes, stated)
        speed = Speed(stated) if is_current else find_speed(spectra + impacts, stated)
        shaft = speed.hz
        for tones in map(Tones, spectra):
            found += [shaft_features(tones, shaft), forcing_features(tones, shaft, evidence.orders)]
        if impacts:
            families = _families(Lines.highest(impacts), shaft, evidence)
            lines, warnings = bearing_features(families, evidence.orders, speed.error)
            found += [lines, _knock_features(families)]
    if line := evidence.line_frequency:
        for channel in channels:
            tones = Tones(_low_lines(channel, channel.seconds))
            found.append(motor_features(tones, line, evidence.poles, shaft, is_current))
    features = _highest(found)
    # Damage may show as any one of these, but health only as the lack of them all.
    if all(sign in features for sign in DAMAGE_SIGNS):
        features["fault line, ringing and impulsiveness together [dB]"] = sum(
            features[sign] for sign in DAMAGE_SIGNS
        )
    return features, warnings


def obstacle_to_orders(channel: Channel, rpm: float) -> str | None:
    """Why the channel cannot be read in orders of this speed, if it cannot."""
    if (turns := channel.seconds * rpm / 60) < MIN_TURNS:
        return f"at {rpm:g} rpm only {turns:.2g} turns were seen. Check the rpm or record longer."
    if rpm / 60 > min(USABLE * channel.rate, COMMON_TOP):
        return f"{rpm:g} rpm is too fast for this recording. Check the rpm and the sample rate."
    return None


def order_spectra(
    channels: list[Channel], envelopes: list[Envelope], shaft: float
) -> tuple[list[Lines], list[Lines]]:
    """The channels' spectra and envelope spectra, sharp enough to tell orders apart."""
    seconds, top = TURNS / shaft, min(TOP_ORDER * shaft, COMMON_TOP)
    return (
        [_low_lines(channel, seconds) for channel in channels],
        [envelope.lines(top, seconds) for envelope in envelopes if envelope.bands],
    )


def _low_lines(channel: Channel, seconds: float) -> Lines:
    blocks = channel.resampled(min(channel.rate, 2.2 * COMMON_TOP), 1.1 * COMMON_TOP)
    return Lines.of(blocks, blocks.shape[1] / channel.seconds, seconds)


def _families(lines: Lines, shaft: float, evidence: Evidence) -> Families:
    """Blind to the mains and to the machine's own forcing frequencies."""
    forcing = [order for key, order in evidence.orders.items() if key.startswith("order_")]
    sources = np.append(forcing, hum_orders(evidence.line_frequency, shaft))
    return Families(lines, shaft, np.outer(sources, HARMONICS).ravel())


def _knock_features(families: Families) -> dict[str, float]:
    """Impacts in step with the shaft, and slower ones: a cage, a belt or another shaft."""
    by_shaft = families.shaft_heights()
    slow = families.out_of_step.strongest(0.1, LOWEST_ORDER, needs_first=True)
    return {
        "envelope level at shaft speed [dB]": float(by_shaft[0]),
        "envelope level at 2–8× shaft speed [dB]": float(np.median(by_shaft[1:8])),
        "envelope level of slow impacts [dB]": slow.height,
    }


def _highest(found: list[Mapping[str, float | None]]) -> dict[str, float]:
    features: dict[str, float] = {}
    for name, value in (item for part in found for item in part.items()):
        if value is not None:
            features[name] = max(value, features.get(name, value))
    return features
