"""The feature cache: a packed array per case and kind of evidence."""

import hashlib
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from casebase.errors import InputError
from casebase.model import Measurement, spelling_key
from casebase.store.connection import Store
from casebase.store.documents import MACHINES, documents
from casebase.store.rows import to_json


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
_LAYOUT = "SELECT layout FROM layouts WHERE id = ? AND json_valid(layout)"


@dataclass(frozen=True, slots=True)
class Features:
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


def pack(kind: str, features: Features) -> Packed:
    values = features.values
    categories: tuple[str, ...] = ()
    if str in map(type, values.values()):
        categories = tuple(name for name, value in values.items() if isinstance(value, str))
        values = {**values, **{name: category_code(str(values[name])) for name in categories}}
    numbers = array("d", list(values.values()))  # type: ignore[type-var]
    return Packed(Layout(kind, tuple(values), categories, features.sensors), numbers.tobytes())


@lru_cache(maxsize=1024)
def layout_id(layout: Layout) -> int:
    return int.from_bytes(hashlib.sha256(_layout_json(layout).encode()).digest()[:7])


def save_layout(store: Store, layout: Layout, table: str = "layouts") -> None:
    store.execute(
        f"INSERT OR IGNORE INTO {table} (id, kind, layout) VALUES (?, ?, ?)",
        [layout_id(layout), layout.kind, _layout_json(layout)],
    )


def save_features(store: Store, case_id: int, version: int, packs: list[Packed]) -> None:
    store.execute("DELETE FROM features WHERE case_id = ?", [case_id])
    for layout, data in packs:
        save_layout(store, layout)
        store.execute(
            "INSERT INTO features VALUES (?, ?, ?, ?, ?)",
            [case_id, layout.kind, version, layout_id(layout), data],
        )


def load_features(store: Store, version: int, since: int) -> Iterator[tuple[int, Packed]]:
    """The current features of the cases that changed after a given change."""
    layouts: dict[int, Layout] = {}
    for case_id, shape, data in store.execute(
        "SELECT case_id, layout_id, packed FROM cases CROSS JOIN features ON case_id = id"
        " WHERE changed_in > ? AND state != 'removed' AND version = ?",
        [since, version],
    ):
        if shape not in layouts and (text := store.value(_LAYOUT, [shape])):
            layouts[shape] = _layout(text)
        layout = layouts.get(shape)
        if layout is None or len(data) != 8 * len(layout.names):
            raise InputError(f"{store.path} has a damaged cache. Run `cbr check --clear-cache`.")
        yield case_id, Packed(layout, data)


def steering(store: Store) -> object:
    """What features depend on besides their evidence.

    If another writer changed it while they were computed, they must not be cached.
    """
    return documents(store, MACHINES), [names for names in channel_names_seen(store) if names]


def channel_names_seen(store: Store) -> list[tuple[str, ...]]:
    """Each recording layout's channel names, oldest first."""
    rows = store.execute(
        "SELECT layout ->> '$[3][2]' FROM layouts WHERE kind = 'recording' ORDER BY position"
    )
    return [tuple(orjson.loads(names)) for (names,) in rows]


def _layout_json(layout: Layout) -> str:
    return to_json([*layout[:3], list(layout.sensors)])


def _layout(text: str) -> Layout:
    kind, names, categories, sensors = orjson.loads(text)
    return Layout(kind, tuple(names), tuple(categories), Sensors.from_list(sensors))
