"""What the register can know about a machine or one of its points."""

import math
from collections.abc import Mapping
from typing import Any

from casebase.bearing import bearing_orders, check_orders
from casebase.errors import InputError
from casebase.names import BEARING_ORDERS, GEOMETRY, is_order

Facts = Mapping[str, Any]

# Parts that are counted on the measured shaft, and the forcing frequency that each count gives.
COUNTS = {
    "gear_teeth": "order_gear_mesh",
    "vanes": "order_vane_pass",
    "blades": "order_vane_pass",
    "rotor_bars": "order_rotor_bar",
}
BELT = ("pulley_diameter", "belt_length")
LIMITS = ("alarm", "trip")  # velocity RMS in mm/s
_AS_STATED = ("rpm", "poles", "line_frequency", "power", *LIMITS)  # power in kW
NUMBERS = ("rpm", *BEARING_ORDERS, *GEOMETRY, *COUNTS, *BELT, *_AS_STATED[1:])
WORDS = ("bearing", "foundation", "side")
OF_A_BEARING = ("bearing", *BEARING_ORDERS, *GEOMETRY[:3])
RIGID, FLEXIBLE = "rigid", "flexible"


def derived(facts: Facts) -> dict[str, float]:
    """Speed, limits and orders. An order that is stated wins over one that is worked out."""
    found = {order: facts[part] for part, order in COUNTS.items() if part in facts}
    if _has_all(facts, GEOMETRY[:3]):
        found |= bearing_orders(*(facts.get(name, 0.0) for name in GEOMETRY))
    if _has_all(facts, BELT):
        found["order_belt"] = math.pi * facts["pulley_diameter"] / facts["belt_length"]
    stated = {name: facts[name] for name in facts if name in _AS_STATED or is_order(name)}
    return {name: round(value, 4) for name, value in found.items()} | stated


def states_a_bearing(facts: Facts) -> bool:
    return not facts.keys().isdisjoint(OF_A_BEARING)


def at_point(whole: Facts, own: Facts) -> dict[str, float]:
    """A point's facts laid over its machine's."""
    inherited, found = derived(whole), derived(own)
    if states_a_bearing(own):  # another bearing
        inherited = {name: v for name, v in inherited.items() if name not in BEARING_ORDERS}
    if "rpm" in inherited and (ratio := inherited["rpm"] / found.get("rpm", inherited["rpm"])) != 1:
        # On another shaft the same tones are other multiples, and slip cannot be told.
        inherited.pop("poles", None)
        inherited |= {
            n: round(v * ratio, 4) for n, v in inherited.items() if n.startswith("order_")
        }
    return inherited | found


def check(facts: Facts) -> None:
    for name, value in facts.items():
        if isinstance(value, str) or name == "contact_angle":
            continue
        if not 0 < value < math.inf:
            raise InputError(f"{name} is {value:g}. Give a value above 0, or leave it empty.")
        if name in COUNTS and value % 1:
            raise InputError(f"{name} is {value:g}. Give a whole number.")
    found = derived(facts)
    if found.get("poles", 0) % 2:
        raise InputError(f"poles is {found['poles']:g}. Give the number of poles: 2, 4, 6...")
    check_orders(found, found.get("rpm"))
    if found.get("order_belt", 0) >= 1:
        raise InputError("The belt is shorter than its pulley's rim. Give both in the same unit.")
    if facts.keys() >= {"vanes", "blades"}:
        raise InputError("A rotor has vanes or blades. Leave one of the two empty.")


def check_limits(found: Facts) -> None:
    if found.get("alarm", 0) > found.get("trip", math.inf):
        raise InputError(
            f"alarm ({found['alarm']:g}) is above trip ({found['trip']:g}). Alarm is the lower one."
        )


def _has_all(facts: Facts, names: tuple[str, ...]) -> bool:
    absent = [name for name in names if name not in facts]
    if 0 < len(absent) < len(names):
        given = next(name for name in names if name in facts)
        raise InputError(f"{given} is of no use alone. Add {' and '.join(absent)}.")
    return not absent
