"""Physical units, and the quantities they measure."""

import math
import re
from typing import NamedTuple

from casebase.cells.rates import unit_key
from casebase.cells.text import quoted
from casebase.errors import InputError

STANDARD_GRAVITY = 9.80665


class Unit(NamedTuple):
    """`factor` takes a value to the unit `name`."""

    name: str
    factor: float = 1.0
    quantity: str | None = None


_SPELLINGS: dict[tuple[str, str | None], dict[str, float]] = {
    ("m/s²", "vibration"): {
        "m/s2 ms-2 m/s/s m/sec2": 1,
        "g gs g's g-s gn": STANDARD_GRAVITY,
        "mg": STANDARD_GRAVITY / 1000,
        "mm/s2": 1e-3,
        "cm/s2": 1e-2,
        "in/s2": 0.0254,
        "ft/s2": 0.3048,
    },
    ("mm/s", "vibration"): {"mm/s mm/sec": 1, "m/s": 1e3, "um/s": 1e-3, "in/s ips in/sec": 25.4},
    ("µm", "vibration"): {"um micron microns": 1, "mm": 1e3, "m": 1e6, "mil mils": 25.4},
    ("Pa", "sound"): {"pa pascal pascals": 1, "kpa": 1e3},
    ("A", "current"): {"a amp amps ampere amperes": 1, "ma": 1e-3, "ka": 1e3},
    # Volts may come from any sensor.
    ("V", None): {"v volt volts": 1, "mv": 1e-3},
    ("N", None): {"n newton newtons": 1, "kn": 1e3},
}
_UNITS = {
    spelling: Unit(name, factor, quantity)
    for (name, quantity), factors in _SPELLINGS.items()
    for spellings, factor in factors.items()
    for spelling in spellings.split()
}
_NO_UNIT = {"", "none", "-", "eu", "unknown"}
_QUANTITIES = {
    **dict.fromkeys(("acceleration", "accel", "velocity", "displacement", "vib"), "vibration"),
    **dict.fromkeys(("audio", "acoustic", "noise", "microphone", "sound pressure"), "sound"),
    **dict.fromkeys(("motor current", "stator current", "phase current"), "current"),
}
QUANTITIES = frozenset(_QUANTITIES.values())


def unit_named(text: str | None) -> Unit | None:
    """An unfamiliar unit is kept as written."""
    if text is None or unit_key(text) in _NO_UNIT:
        return None
    return _UNITS.get(unit_key(text), Unit(text.strip()))


def differ(own: Unit | None, given: Unit | None) -> bool:
    if not own or not given:
        return False
    return own.name != given.name or not math.isclose(own.factor, given.factor)


def familiar_unit(text: str) -> bool:
    return unit_key(text) in _UNITS


def doubts_about(name: str, stated: str | None) -> list[str]:
    """A slip such as m/s3 would otherwise pass as a unit of its own, without any limits."""
    if not stated or not unit_named(stated) or familiar_unit(stated):
        return []
    return [
        f"{name}: the unit {quoted(stated)} is not known, so no level is held against a limit. "
        "For vibration give g, m/s2, mm/s or in/s."
    ]


def settle_quantity(name: str, stated: str | None, unit: Unit | None) -> str | None:
    quantity, implied = quantity_named(stated), unit.quantity if unit else None
    if unit and implied and quantity in QUANTITIES and quantity != implied:
        raise InputError(
            f"{name} is in {unit.name}, a unit of {implied}, but quantity says {stated}. "
            "Correct quantity or unit."
        )
    return quantity or implied


def quantity_named(text: str | None) -> str | None:
    name = " ".join((text or "").casefold().split())
    return _QUANTITIES.get(name, name) or None


def split_unit(title: str) -> tuple[str, str]:
    """The name and the bracketed end of "speed (mm/s)"."""
    parts = re.fullmatch(r"(.*?)\s?[(\[（]([^(\[（]*)[)\]）]", title)
    return (parts[1].strip(), parts[2].strip()) if parts else (title, "")


def unit_in(title: str) -> str | None:
    """The unit that a column's title states, as "x (g)" and "accel_g" do and "phase_a" does not."""
    if unit_key(unit := split_unit(title)[1]) in _UNITS:
        return None if re.match(r"phase|ch", title, re.IGNORECASE) and unit == "A" else unit
    found = re.fullmatch(r"(?:acc.*|vib.*|a_?[xyz])_(m?g)", title.lower())
    return found[1] if found else None
