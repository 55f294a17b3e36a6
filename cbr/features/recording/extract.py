"""All the features of a recording."""

import math

import numpy as np

from casebase.errors import InputError
from casebase.model import Evidence, Recording
from cbr.features.recording.balance import balance
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.portable import obstacle_to_orders, order_spectra, portable_features
from cbr.features.recording.signature import signature
from cbr.features.recording.spectra import Channel
from cbr.features.recording.speed import find_speed

MIN_SAMPLES, MIN_SECONDS = 256, 0.02
DERIVATIVES_TO_ACCELERATION: dict[str | None, int] = {"mm/s": 1, "µm": 2}


def recording_features(
    recording: Recording, evidence: Evidence
) -> tuple[dict[str, float], list[str]]:
    """Features by name, and warnings. A feature that cannot be measured is left out."""
    channels = _live_channels(recording, evidence.rpm)
    times = DERIVATIVES_TO_ACCELERATION.get(recording.unit, 0)
    is_current = recording.quantity == "current"
    features, warnings = portable_features(
        [channel.differentiated(times) for channel in channels.values()],
        evidence,
        is_current,
    )
    for number, channel in channels.items():
        features |= {f"channel {number}: {name}": v for name, v in signature(channel).items()}
    features |= balance(channels, is_current)
    return {name: value for name, value in features.items() if math.isfinite(value)}, warnings


def refine_rpm(recording: Recording, rpm: float) -> float:
    """The shaft speed that the recording shows within 5% of `rpm`, else `rpm` itself."""
    channels = list(_live_channels(recording, rpm).values())
    if recording.quantity == "current" or obstacle_to_orders(channels[0], rpm):
        return rpm
    spectra, impacts = order_spectra(channels, list(map(Envelope.of, channels)), rpm / 60)
    return 60 * find_speed(spectra + impacts, rpm / 60).hz


def _live_channels(recording: Recording, rpm: float | None) -> dict[int, Channel]:
    """The channels that carry a signal, by their number from 1."""
    needed = max(MIN_SAMPLES, math.ceil(MIN_SECONDS * recording.rate))
    if len(recording.samples) < needed:
        raise InputError(
            f"The recording is too short: {len(recording.samples)} samples, where at least"
            f" {needed} are needed. Record for a second or more."
        )
    channels = {
        number: Channel.of(samples, recording.rate, rpm)
        for number, samples in enumerate(recording.samples.T, 1)
        if np.isfinite(samples[0])
    }
    if live := {number: channel for number, channel in channels.items() if channel.rms > 0}:
        return live
    raise InputError("The recording is silent; check the sensor and record again.")
