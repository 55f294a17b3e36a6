"""Named JSON values that are part of the base: settings, machines and bearings."""

from typing import Any

import orjson

from casebase.store.connection import Store

SETTINGS = "settings"
MACHINES = "machines"
MACHINE_NAMES = "machine names"  # what renamed machines and points were called, by `name_key`
REMOVED_MACHINES = "removed machines"  # by `name_key`
BEARINGS = "bearings"
COMPARED = "compared"  # measurements such as a cost, which a user made evidence on purpose


def documents(store: Store, collection: str) -> dict[str, Any]:
    rows = store.execute(
        "SELECT name, value FROM documents WHERE collection = ? ORDER BY name", [collection]
    )
    return {name: orjson.loads(value) for name, value in rows}


def document(store: Store, collection: str, name: str) -> Any:
    sql = "SELECT value FROM documents WHERE collection = ? AND name = ?"
    return orjson.loads(store.value(sql, [collection, name]) or "null")


def setting(store: Store, name: str, default: Any = None) -> Any:
    return documents(store, SETTINGS).get(name, default)
