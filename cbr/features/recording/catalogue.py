"""The features of a recording: each one's key, label, unit and role."""

from collections.abc import Mapping
from functools import lru_cache

from cbr.features.feature import Feature, Role

_DECLARED: dict[str, Feature] = {}


def _feature(
    key: str, role: Role = Role.OTHER, short: str | None = None, portable: bool = True
) -> str:
    """`{}` stands for any name. A key is its first label, with the unit in brackets."""
    label, _, unit = key.removesuffix("]").partition(" [")
    _DECLARED[key] = Feature(key, label, unit or None, role, portable, short)
    return key


PARTS = OUTER, INNER, ELEMENT = "outer-race", "inner-race", "rolling-element"
LINE = {p: _feature(f"envelope peak at {p} frequency [dB]", Role.FAULT_LINE, p) for p in PARTS}
SHARE = {part: _feature(f"{part} share of the fault lines [%]") for part in PARTS}
STRONGEST = _feature("strongest bearing fault line [dB]")
DEPTH = _feature("depth of the fault line [dB]")
SHAFT_SIDEBANDS = _feature("shaft-speed sidebands of the fault line [dB]", Role.LEVEL)
CAGE_SIDEBANDS = _feature("cage sidebands of the fault line [dB]")
ONCE_A_TURN = _feature("envelope level at shaft speed [dB]", Role.LEVEL)
KNOCK = _feature("envelope level at 2–8× shaft speed [dB]", Role.LEVEL)
SLOW_IMPACTS = _feature("envelope level of slow impacts [dB]", Role.LEVEL)

ORDER = {k: _feature(f"level at {k}× shaft speed [dB]", Role.SHAFT_ORDER, f"{k}×") for k in (1, 2)}
ORDER[3] = _feature("level at 3× shaft speed [dB]", Role.SHAFT_ORDER)
HALF_ORDERS = _feature("level at half orders of shaft speed [dB]", Role.SHAFT_ORDER)
HIGHEST_HARMONIC = _feature("highest level at 4–10× shaft speed [dB]")
TYPICAL_HARMONIC = _feature("typical level at 4–10× shaft speed [dB]")
SLOW_TONE = _feature("strongest tone below shaft speed [dB]")
HIGH_TONE_SIDEBANDS = _feature("shaft-speed sidebands of the loudest high tone [dB]", Role.LEVEL)
FORCING_HARMONICS = _feature("level at 2–3× {} frequency [dB]", Role.SHAFT_ORDER)
FORCING = _feature("level at {} frequency [dB]", Role.SHAFT_ORDER, "{}")
FORCING_SIDEBANDS = _feature("shaft-speed sidebands of {} frequency [dB]", Role.LEVEL)

TWICE_LINE = _feature("level at twice line frequency [dB]", Role.LEVEL)
POLE_PASS = _feature("pole-pass sidebands [dB]", Role.LEVEL)
OTHER_TONES = (HIGHEST_HARMONIC, TYPICAL_HARMONIC, SLOW_TONE, TWICE_LINE)
CURRENT_UNBALANCE = _feature("current unbalance [%]")
HISS = _feature("noise above 2 kHz against noise below 1 kHz [dB]", Role.LEVEL)
RINGING = _feature("ringing above 1 kHz against noise below 300 Hz [dB]")
IMPULSIVENESS = _feature("impulsiveness [dB]", Role.LEVEL)

# What the size of a rotor's vibration is told by: each tone's name, and its place in a label.
TONES = {
    "1×": "at 1× shaft speed",
    "2×": "at 2× shaft speed",
    "3×": "at 3× shaft speed",
    "highest of 4–12×": "of the highest of 4–12× shaft speed",
    "median of 4–12×": "of the median of 4–12× shaft speed",
    "half orders": "at half orders of shaft speed",
    "below 1×": "below shaft speed",
    "twice line frequency": "at twice line frequency",
}
VELOCITY_RMS = _feature("velocity RMS [mm/s]", Role.SIZE)
LARGEST_TONE = _feature("velocity of the largest tone [mm/s]", Role.SIZE)
VELOCITY_SHARE = {k: _feature(f"share {at} [%]", Role.SIZE) for k, at in TONES.items()}
AXIAL = {k: _feature(f"axial against radial at {k} [dB]", Role.SIZE) for k in ("1×", "2×")}
COUPLING = _feature("quieter side of the coupling against the louder [dB]", Role.SIZE)
OVERALL_RISE = _feature("rise of the velocity RMS since healthy [dB]", Role.RISE)
TONE_RISE = _feature("largest rise of a tone since healthy [dB]", Role.RISE)

# The signature, which describes one machine and one mounting.
for _name in ("overall level [dB]", "kurtosis", "crest factor"):
    _feature(f"channel {{}}: {_name}", Role.SHAPE, portable=False)
for _unit in (" [dB]", " [°]", " [%]"):
    _feature(f"channels {{}}{_unit}", Role.BALANCE, portable=False)
for _unit in (" [dB]", ""):
    _feature(f"channel {{}}{_unit}", portable=False)

# Heights of a fault line. Sound bearings reach both in a long recording, but stay shallow.
NOTICEABLE, CLEAR = 4.0, 8.0
DEEP = -10.0  # the line holds a tenth of the envelope's squared mean


@lru_cache(maxsize=4096)
def describe(key: str) -> Feature:
    """The feature with this key."""
    if key in _DECLARED:
        return _DECLARED[key]
    for pattern, each in _DECLARED.items():
        start, varies, end = pattern.partition("{}")
        if varies and key.startswith(start) and key.endswith(end):
            name = key[len(start) : len(key) - len(end)]
            label, short = each.label.format(name), each.short and each.short.format(name)
            return Feature(key, label, each.unit, each.role, each.portable, short)
    raise KeyError(key)


def is_portable(key: str) -> bool:
    return describe(key).portable


def is_pattern(key: str) -> bool:
    """Portable, and the same whatever the gain."""
    return is_portable(key) and describe(key).role not in (Role.SIZE, Role.RISE)


def is_fault_line(key: str) -> bool:
    return describe(key).role is Role.FAULT_LINE


def has_clear_line(features: Mapping[str, float | str]) -> bool:
    """Whether a defect line is tall and deep, and not just the flank of a knocking shaft's."""
    height, depth, knock = (float(features.get(key, -99)) for key in (STRONGEST, DEPTH, KNOCK))
    return height >= max(CLEAR, knock) and depth >= DEEP
