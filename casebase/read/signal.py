"""What every file format is read into."""

from dataclasses import dataclass

import numpy as np

SPECTRUM = "a spectrum, not a waveform"


@dataclass(frozen=True, eq=False)
class Signal:
    """One channel of a file. The channels of a `group` were recorded together."""

    name: str
    samples: np.ndarray
    group: str = ""
    rate: float | None = None
    times: np.ndarray | None = None  # seconds, where the file has a time axis in place of a rate
    unit: str | None = None
    unusable: str | None = None  # what it is, if it is no waveform
    warnings: tuple[str, ...] = ()
    rpm: float | None = None  # as the file's settings state it
