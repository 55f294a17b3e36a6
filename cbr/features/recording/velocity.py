"""Overall vibration severity, as alarm limits state it."""

import numpy as np

from casebase.model import Recording
from cbr.features.recording.spectra import Channel

LOW_HZ, HIGH_HZ = 10.0, 1000.0
# Per unit: the factor to millimetres, and the power of angular frequency that gives velocity.
TO_VELOCITY = {"m/s²": (1000.0, -1), "mm/s": (1.0, 0), "µm": (0.001, 1)}


def velocity_rms(recording: Recording) -> float | None:
    """Velocity RMS in mm/s over 10–1000 Hz on the worst channel; None if the unit is unknown.

    Parameters
    ----------
    recording
        Of acceleration, velocity or displacement.
    """
    if recording.unit not in TO_VELOCITY:
        return None
    factor, exponent = TO_VELOCITY[recording.unit]
    levels = []
    for samples in recording.samples.T:
        if np.isfinite(samples[0]):
            channel = Channel.of(samples, recording.rate)
            hz, power = channel.power(4.0)
            band = (hz >= LOW_HZ) & (hz <= HIGH_HZ)
            square = power[band] @ (2 * np.pi * hz[band]) ** (2 * exponent)
            levels.append(float(factor * channel.rms * np.sqrt(square)))
    return max(levels, default=None)
