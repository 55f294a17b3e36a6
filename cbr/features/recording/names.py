"""What the name of a recording's feature says about it."""

from collections.abc import Mapping

STRONGEST = "strongest bearing fault line [dB]"
DEPTH = "depth of the fault line [dB]"
KNOCK = "envelope level at 2–8× shaft speed [dB]"
# Heights of a fault line. Sound bearings reach both in a long recording, but stay shallow.
NOTICEABLE, CLEAR = 4.0, 8.0
DEEP = -10.0  # the line holds a tenth of the envelope's squared mean


def has_clear_line(features: Mapping[str, float | str]) -> bool:
    """Whether a defect line is tall and deep, and not just the flank of a knocking shaft's."""
    height, depth, knock = (float(features.get(name, -99)) for name in (STRONGEST, DEPTH, KNOCK))
    return height >= max(CLEAR, knock) and depth >= DEEP


def is_portable(name: str) -> bool:
    """Whether the feature means the same on another machine, sensor and speed."""
    return not name.startswith(("channel ", "channels "))


def is_fault_line(name: str) -> bool:
    """Whether a high value, in dB above the floor, means that a defect is ringing."""
    return name.startswith("envelope peak ")
