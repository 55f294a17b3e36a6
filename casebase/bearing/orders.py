"""Fault frequencies of a rolling bearing."""

import math
from collections.abc import Mapping

from casebase.errors import InputError

HIGHEST_USUAL_ORDER = 25  # some fifty rolling elements in a row
WIDEST_GAP = 2 * math.pi  # twice what fits, for those who count both rows or use a rule of thumb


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


def check_orders(orders: Mapping[str, float], rpm: float | None) -> None:
    """Refuses bearing orders that no bearing has, as when they were typed in Hz."""
    outer, inner = orders.get("bpfo", 0), orders.get("bpfi", 0)
    if outer and inner and outer > inner:
        raise InputError(
            f"bpfo ({outer:g}) is above bpfi ({inner:g}), but the inner race is always struck more"
            " often. Swap them."
        )
    # The two differ by the elements' summed diameters over the pitch diameter, at most π.
    fits = outer and inner and inner - outer < WIDEST_GAP
    highest = math.inf if fits else HIGHEST_USUAL_ORDER
    wrong = [key for key in ("bpfo", "bpfi") if orders.get(key, 0) > highest]
    wrong += ["bpfi"] * bool(outer and inner and not fits)
    wrong += ["bsf"] * (orders.get("bsf", 0) > max(HIGHEST_USUAL_ORDER, outer + inner))
    wrong += ["ftf"] * (orders.get("ftf", 0) >= 1)
    if wrong:
        key, value = wrong[0], orders[wrong[0]]
        example = "divide each by the rpm over 60"
        if rpm and rpm > 0:
            example = f"at {rpm:g} rpm, {value:g} Hz is {key}={60 * value / rpm:.4g}"
        large = " If the bearing really is that large, give both bpfo and bpfi."
        raise InputError(
            f"{key} is {value:g}, which is too high for a bearing. Give bearing frequencies as"
            f" multiples of shaft speed, not in Hz: {example}."
            + large
            * (key != "ftf" and not (outer and inner))
        )
