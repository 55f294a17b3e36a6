"""Overall vibration severity, as alarm limits state it."""

import numpy as np

from casebase.model import Recording
from cbr.features.recording.spectra import Channel, Spectral

LOW_HZ, HIGH_HZ = 10.0, 1000.0
ACCELERATION = "m/s²"
# Per unit: how many derivatives give acceleration, and the factor to metres.
TO_ACCELERATION: dict[str | None, tuple[int, float]] = {
    ACCELERATION: (0, 1.0),
    "mm/s": (1, 1e-3),
    "µm": (2, 1e-6),
}


def velocity_rms(recording: Recording) -> float | None:
    """Velocity RMS in mm/s over 10–1000 Hz on the worst channel; None if the unit is unknown.

    Parameters
    ----------
    recording
        Of acceleration, velocity or displacement.
    """
    if recording.unit not in TO_ACCELERATION:
        return None
    live = (each for each in recording.samples.T if np.isfinite(each[0]))
    return max(
        (velocity_of(Channel.of(x, recording.rate), recording.unit) for x in live), default=None
    )


def velocity_of(channel: Spectral, unit: str | None) -> float:
    """In mm/s, of a channel in one of the units of vibration."""
    times, factor = TO_ACCELERATION[unit]
    hz, power = channel.power(4.0) if isinstance(channel, Channel) else channel.power_per_hertz
    band = (hz >= LOW_HZ) & (hz <= HIGH_HZ)
    square = power[band] @ (2 * np.pi * hz[band]) ** (2 * times - 2)
    return float(1000 * factor * channel.rms * np.sqrt(square))
