"""Fault frequencies estimated from a standard part number. These are formulas, not a catalogue."""

import math

from casebase.bearing import designation as types
from casebase.bearing.designation import parse_designation
from casebase.bearing.orders import bearing_orders

# Outside diameter = slope x bore + offset, in mm: a line through each diameter series of ISO 15.
_OUTSIDE = {
    8: (1.19, 7),
    9: (1.3, 9),
    0: (1.4, 12),
    1: (1.6, 8),
    2: (1.66, 11),
    3: (2.0, 12),
    4: (2.15, 26),
}
# An element's diameter over (outside - bore), and the share of the pitch circle that the elements
# fill. They are round figures near those of the published bearings, where there is one of the type.
_PROPORTIONS = {
    types.DEEP_GROOVE: (0.30, 0.59),  # no more can be put in between eccentric rings
    types.ANGULAR: (0.31, 0.86),
    types.DOUBLE_ROW: (0.29, 0.70),
    types.SELF_ALIGNING: (0.25, 0.72),
    types.CYLINDRICAL: (0.27, 0.79),
    types.SPHERICAL: (0.24, 0.84),
    types.TAPERED: (0.22, 0.83),
}
_SPREAD = 0.15  # of the count, for makers' designs and for the error of the outside diameter
_FEWEST = 6


def estimated_orders(designation: str) -> list[dict[str, float]]:
    """bpfo, bpfi, bsf and ftf for each likely number of rolling elements, the likeliest first.

    Empty if `designation` is no standard number.
    """
    size = parse_designation(designation).size
    if size is None:
        return []
    slope, offset = _OUTSIDE[size.diameter_series]
    outside = slope * size.bore + offset
    share, fill = _PROPORTIONS[size.type]
    pitch, element = (outside + size.bore) / 2, share * (outside - size.bore)
    likeliest = max(fill * math.pi * pitch / element, _FEWEST)
    spread = max(_SPREAD * likeliest, 1.5)
    counts = range(max(math.ceil(likeliest - spread), _FEWEST), int(likeliest + spread) + 1)
    # The fill varies less than the size does: a maker who fits more elements makes them smaller.
    return [
        bearing_orders(count, fill * math.pi * pitch / count, pitch, size.contact_angle)
        for count in sorted(counts, key=lambda count: abs(count - likeliest))
    ]
