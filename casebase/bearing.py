"""Fault frequencies of a rolling bearing."""

import math

from casebase.errors import InputError


def bearing_orders(
    balls: float, ball_diameter: float, pitch_diameter: float, contact_angle: float = 0.0
) -> dict[str, float]:
    """bpfo, bpfi, bsf and ftf as multiples of shaft speed, for a fixed outer race.

    The diameters share any one unit; the angle is in degrees.
    """
    if balls < 3 or balls != int(balls):
        raise InputError(f"balls is {balls:g}. Give the number of rolling elements in one row.")
    if not 0 < ball_diameter < pitch_diameter:
        raise InputError(
            f"ball_diameter ({ball_diameter:g}) must lie between 0 and pitch_diameter "
            f"({pitch_diameter:g}). Give both in the same unit."
        )
    if not 0 <= contact_angle <= 90:
        raise InputError(f"contact_angle is {contact_angle:g}. Give it in degrees, from 0 to 90.")
    ratio = ball_diameter / pitch_diameter * math.cos(math.radians(contact_angle))
    return {
        "bpfo": balls * (1 - ratio) / 2,
        "bpfi": balls * (1 + ratio) / 2,
        "bsf": pitch_diameter * (1 - ratio**2) / (2 * ball_diameter),
        "ftf": (1 - ratio) / 2,
    }
