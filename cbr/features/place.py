"""What was measured at one point of a machine, in one direction."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Place:
    """The levels at one point and direction, on its worst channel. What is unknown is None.

    Attributes
    ----------
    point, direction
        Where, if that was said.
    quantity, rms, unit
        What was recorded, and its overall level in its own unit.
    velocity_rms
        In mm/s, over 10–1000 Hz.
    rpm
        The shaft speed at which it was read.
    tones, tone_unit
        The RMS of 1×, 2× and each forcing frequency: in mm/s if it can be had, else in `unit`.
    fault_lines
        Each bearing part's line in the envelope, in dB above the noise.
    """

    point: str | None = None
    direction: str | None = None
    quantity: str | None = None
    rms: float | None = None
    unit: str | None = None
    velocity_rms: float | None = None
    rpm: float | None = None
    tones: dict[str, float] = field(default_factory=dict)
    tone_unit: str | None = None
    fault_lines: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """Such as "DE horizontal"; empty if nothing was said."""
        return " ".join(filter(None, [self.point, self.direction]))
