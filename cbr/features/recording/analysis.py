"""What a waveform, a spectrum or a whole inspection shows."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from casebase.model import Recording
from cbr.features.doubts import Doubt
from cbr.features.place import Place
from cbr.features.recording.bearing import FaultLine
from cbr.features.recording.order_tracking import at_steady_speed
from cbr.features.recording.shaft import Shaft
from cbr.features.recording.spectra import fast_length
from cbr.features.speed import Speed
from cbr.features.stretch import Stretch


@dataclass(frozen=True, eq=False)
class Analysis:
    """Of one stretch. `curve` is its relative speed, if that varied.

    `lines` has the strongest bearing line first, and only that one is among the `features`.
    """

    stretch: Stretch = field(default_factory=Stretch)
    other_features: dict[str, float] = field(default_factory=dict)
    other_doubts: list[Doubt] = field(default_factory=list)
    lines: list[FaultLine] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    shaft: Shaft | None = None
    curve: np.ndarray | None = None

    @property
    def features(self) -> dict[str, float]:
        found = self.other_features | (self.lines[0].features if self.lines else {})
        return {name: value for name, value in found.items() if math.isfinite(value)}

    @property
    def doubts(self) -> list[Doubt]:
        return self.other_doubts + (self.lines[0].doubts if self.lines else [])

    @property
    def speed(self) -> Speed | None:
        return self.shaft.speed(self.curve) if self.shaft else None

    def steady(self, recording: Recording) -> Recording:
        """The stretch as the features saw it: resampled to its mean speed."""
        part = recording.part(self.stretch.samples)
        if self.curve is None:
            return part
        rows = part.samples[: fast_length(len(part.samples))].T
        return replace(part, samples=at_steady_speed(rows, self.curve).T, tachometer=None)
