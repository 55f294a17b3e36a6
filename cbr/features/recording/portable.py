"""The features that carry over to another machine."""

from collections.abc import Mapping

import numpy as np

from casebase.model import Evidence
from cbr.features.recording.bearing import HIGHEST_ORDER, LOWEST_ORDER, bearing_features
from cbr.features.recording.broadband import broadband_features
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.families import HARMONICS, Families
from cbr.features.recording.lines import Lines
from cbr.features.recording.motor import hum_orders, motor_features
from cbr.features.recording.spectra import COMMON_TOP, Channel
from cbr.features.recording.speed import SPEED_ERROR, find_speed
from cbr.features.recording.tones import Tones, forcing_features, shaft_features

TURNS = 64  # per segment, so that lines are equally sharp in orders at any speed
MIN_TURNS = 8
TOP_ORDER = HIGHEST_ORDER * len(HARMONICS)


def portable_features(
    channels: list[Channel], evidence: Evidence, is_current: bool
) -> tuple[dict[str, float], list[str]]:
    """Each feature as the channel that shows it most has it, and warnings."""
    envelopes = [Envelope.of(channel) for channel in channels]
    found: list[Mapping[str, float | None]] = list(map(broadband_features, channels, envelopes))
    warnings = []
    shaft = None
    if evidence.rpm and (turns := channels[0].seconds * evidence.rpm / 60) < MIN_TURNS:
        warnings.append(
            f"The recording covers only {turns:.2g} turns at {evidence.rpm:g} rpm, so shaft orders"
            " and bearing lines were not measured; check the rpm or record for longer."
        )
    elif evidence.rpm:
        stated = evidence.rpm / 60
        spectra, impacts = order_spectra(channels, envelopes, stated)
        seen = None if is_current else find_speed(spectra + impacts, stated)
        shaft = seen or stated
        for tones in map(Tones, spectra):
            found += [shaft_features(tones, shaft), forcing_features(tones, shaft, evidence.orders)]
        if impacts:
            merged = Lines.highest(impacts)
            found.append(_impact_features(merged, shaft, evidence, 0 if seen else SPEED_ERROR))
    if evidence.line_frequency:
        for channel in channels:
            tones = Tones(_low_lines(channel, channel.seconds))
            found.append(
                motor_features(tones, evidence.line_frequency, evidence.poles, shaft, is_current)
            )
    features: dict[str, float] = {}
    for name, value in (item for part in found for item in part.items()):
        if value is not None:
            features[name] = max(value, features.get(name, value))
    return features, warnings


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
    blocks = channel.resampled(min(channel.rate, 2.2 * COMMON_TOP), COMMON_TOP * 1.1)
    return Lines.of(blocks, blocks.shape[1] / channel.seconds, seconds)


def _impact_features(
    lines: Lines, shaft: float, evidence: Evidence, speed_error: float
) -> dict[str, float]:
    forcing = [order for key, order in evidence.orders.items() if key.startswith("order_")]
    sources = np.append(forcing, hum_orders(evidence.line_frequency, shaft))
    families = Families(lines, shaft, np.outer(sources, HARMONICS).ravel())
    by_shaft = families.shaft_heights()
    slow = families.out_of_step.strongest(0.1, LOWEST_ORDER, needs_first=True)
    return bearing_features(families, evidence.orders, speed_error) | {
        "envelope level at shaft speed [dB]": float(by_shaft[0]),
        "envelope level at 2–8× shaft speed [dB]": float(np.median(by_shaft[1:8])),
        "envelope level of slow impacts out of step with the shaft [dB]": slow.height,
    }
