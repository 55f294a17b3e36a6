"""The feature cache: a packed array per case and kind of evidence."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

import orjson

from casebase.errors import InputError
from casebase.features import Layout, Packed, Sensors
from casebase.store.connection import Store
from casebase.store.documents import BEARINGS, MACHINES, documents
from casebase.store.loading import Which, condition_of
from casebase.store.rows import to_json

_LAYOUT = "SELECT layout FROM layouts WHERE id = ? AND json_valid(layout)"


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


def load_features(store: Store, version: int, which: Which) -> Iterator[tuple[int, Packed]]:
    """Those that are current."""
    condition, parameter = condition_of(which)
    layouts: dict[int, Layout] = {}
    for case_id, shape, data in store.execute(
        "SELECT case_id, layout_id, packed FROM cases CROSS JOIN features ON case_id = id"
        f" WHERE {condition} AND state != 'removed' AND version = ?",
        [parameter, version],
    ):
        if shape not in layouts and (text := store.value(_LAYOUT, [shape])):
            layouts[shape] = _layout(text)
        layout = layouts.get(shape)
        if layout is None or len(data) != 8 * len(layout.names):
            raise InputError(f"{store.path} has a damaged cache. Run `cbr check --clear-cache`.")
        yield case_id, Packed(layout, data)


def cache_key(store: Store) -> object:
    """What features depend on besides their evidence.

    If another writer changed it while they were computed, they must not be cached.
    """
    channels = [names for names in channel_names_seen(store) if names]
    return documents(store, MACHINES), documents(store, BEARINGS), channels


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
