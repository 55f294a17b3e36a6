"""Fault frequencies of a rolling bearing with a fixed outer ring."""

import math

from casebase.errors import InputError


def bearing_orders(
    balls: int, ball_diameter: float, pitch_diameter: float, contact_angle: float = 0.0
) -> dict[str, float]:
    """bpfo, bpfi, bsf and ftf as multiples of shaft speed; the angle is in degrees."""
    if not (balls >= 3 and balls % 1 == 0):
        raise InputError(f"A bearing cannot have {balls:g} rolling elements; count those of a row.")
    if not 0 < ball_diameter < pitch_diameter < math.inf:
        raise InputError(
            f"The ball diameter ({ball_diameter:g}) must lie between 0 and the pitch diameter"
            f" ({pitch_diameter:g}); give both in the same unit."
        )
    if not 0 <= contact_angle <= 90:
        raise InputError(f"The contact angle ({contact_angle:g}) must be 0 to 90 degrees.")
    ratio = ball_diameter / pitch_diameter * math.cos(math.radians(contact_angle))
    return {
        "bpfo": balls * (1 - ratio) / 2,
        "bpfi": balls * (1 + ratio) / 2,
        "bsf": pitch_diameter * (1 - ratio**2) / (2 * ball_diameter),
        "ftf": (1 - ratio) / 2,
    }
