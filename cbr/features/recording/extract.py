"""All the features of a recording."""

import numpy as np

from casebase.errors import InputError
from casebase.model import Evidence, Recording
from cbr.features.recording.balance import balance
from cbr.features.recording.envelope import envelope_lines
from cbr.features.recording.signature import signature
from cbr.features.recording.spectra import Channel

MIN_SAMPLES = 256


def recording_features(
    recording: Recording, evidence: Evidence
) -> tuple[dict[str, float], list[str]]:
    """Features by name, and warnings. A feature that cannot be measured is left out."""
    if len(recording.samples) < MIN_SAMPLES:
        raise InputError("The recording is too short; record for at least a second.")
    channels = {
        number: Channel.of(samples, recording.rate, evidence.rpm)
        for number, samples in enumerate(recording.samples.T, 1)
        if np.isfinite(samples[0])
    }
    features = balance(channels)
    for number, channel in channels.items():
        features |= {f"channel {number}: {k}": v for k, v in signature(channel).items()}
        shaft = (evidence.rpm or 0) / 60
        if shaft and (lines := envelope_lines(channel, 45 * shaft, 50 / shaft)):
            for key, part in (("bpfo", "outer-race"), ("bpfi", "inner-race")):
                if hz := evidence.orders.get(key, 0) * shaft:
                    name = f"envelope peak at {part} frequency [dB]"
                    features[name] = max(features.get(name, 0), lines.peak(hz, 0.02 * hz))
    return features, []


def refine_rpm(recording: Recording, rpm: float) -> float:
    return rpm
