"""What a feature is, beyond its value."""

from dataclasses import dataclass
from enum import Enum, auto


class Role(Enum):
    MEASUREMENT = auto()  # the user's own value
    FAULT_LINE = auto()  # high when a defect rings
    SHAFT_ORDER = auto()  # the level of a tone that follows the shaft
    LEVEL = auto()  # any other level that rises with a fault
    SIZE = auto()  # of the tones, in absolute units
    RISE = auto()  # of the tones, since the machine was healthy
    SHAPE = auto()  # of a waveform
    BALANCE = auto()  # between channels
    OTHER = auto()


@dataclass(frozen=True)
class Feature:
    """`key` never changes, since caches, models and users' weights hold it.

    `label` is for people, as is `short` in a legend. A `portable` feature means the same on
    another machine, sensor and speed.
    """

    key: str
    label: str
    unit: str | None = None
    role: Role = Role.OTHER
    portable: bool = False
    short: str | None = None
