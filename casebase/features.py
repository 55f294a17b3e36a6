"""Features as the base caches them: named values, packed into an array."""

import hashlib
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from casebase.model import Measurement, spelling_key

# What a method has learned: JSON values and numeric arrays, so that loading it runs no code.
Learned = dict[str, Any]


class Sensors(NamedTuple):
    """What decides whether two recordings can be compared."""

    quantity: str | None = None
    channel_count: int = 0
    channel_names: tuple[str, ...] = ()
    unit: str | None = None

    @classmethod
    def from_list(cls, saved: list[Any]) -> "Sensors":
        """As it comes back from JSON."""
        quantity, count, names, unit = saved
        return cls(quantity, count, tuple(names), unit)


NO_SENSORS = Sensors()


@dataclass(frozen=True, slots=True)
class FeatureValues:
    """One kind of evidence as named values. What is unknown is left out."""

    values: Mapping[str, Measurement] = field(default_factory=dict)
    sensors: Sensors = NO_SENSORS


class Layout(NamedTuple):
    """The meaning of a packed array."""

    kind: str
    names: tuple[str, ...]
    categories: tuple[str, ...]
    sensors: Sensors


class Packed(NamedTuple):
    layout: Layout
    data: bytes


def category_code(value: str) -> float:
    """A number that stands for a category: 48 bits of hash, which a float holds exactly."""
    return float(int.from_bytes(hashlib.sha256(spelling_key(value).encode()).digest()[:6]))


def pack(kind: str, features: FeatureValues) -> Packed:
    values = features.values
    categories: tuple[str, ...] = ()
    if str in map(type, values.values()):
        categories = tuple(name for name, value in values.items() if isinstance(value, str))
        values = {**values, **{name: category_code(str(values[name])) for name in categories}}
    numbers = array("d", list(values.values()))  # type: ignore[type-var]
    return Packed(Layout(kind, tuple(values), categories, features.sensors), numbers.tobytes())
