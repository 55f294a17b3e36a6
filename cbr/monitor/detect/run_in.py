"""What a stream's first rows show to be usual for it, beyond the healthy cases."""

from dataclasses import dataclass, field

import numpy as np

ROWS = 512
FIRST_SPANS = 2
LENIENCE = 2.0


@dataclass
class RunIn:
    """The cases are older than the stream, whose patterns and settings may have moved a little.

    The lists have an entry per sensor. Pattern distances pass through `recent` and `earlier` before
    they are `usual`, so that the onset of a fault is not taken for usual.
    """

    rows: int = 0
    settings: list[float] = field(default_factory=list)  # of sensors that never move when healthy
    usual: list[float] = field(default_factory=list)
    earlier: list[float] = field(default_factory=list)
    recent: list[float] = field(default_factory=list)
    resting: list[float] = field(default_factory=list)  # the levels, while the machine is at rest

    def limits(self, limit: float, margin: float, sensors: int) -> np.ndarray:
        if len(self.usual) != sensors:
            self.usual = self.earlier = self.recent = [0.0] * sensors
        limits = np.maximum(limit, margin * np.array(self.usual))
        return LENIENCE * limits if self.rows <= ROWS else limits

    def is_beginning(self, span: int) -> bool:
        return self.rows <= FIRST_SPANS * span

    def learn(self, distances: np.ndarray, new: int, span: int, abnormal: bool) -> None:
        if self.rows > ROWS:
            return
        if self.is_beginning(span):
            self.usual = np.maximum(self.usual, distances).tolist()
        if abnormal or self.is_beginning(span):
            self.earlier = self.recent = self.usual
        if not abnormal:
            self.recent = np.maximum(self.recent, distances).tolist()
        if self.rows // span > (self.rows - new) // span:
            self.usual, self.earlier = self.earlier, self.recent
