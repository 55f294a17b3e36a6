"""What every file format is read into."""

from dataclasses import dataclass

import numpy as np

SPECTRUM = "a spectrum, not a waveform"
WAVEFORM = "a waveform, not a spectrum"
EITHER = "what may be a spectrum or a waveform"


@dataclass(frozen=True, eq=False)
class Axis:
    """The frequencies of a spectrum. Without a `unit`, the file does not say that they are."""

    values: np.ndarray
    unit: str | None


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
    axis: Axis | None = None
    label: str = ""  # its title and unit as the file words them
    notes: tuple[str, ...] = ()  # what else the file says about it
