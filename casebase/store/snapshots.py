"""Learned state in the base: JSON and plain arrays, so that opening a base runs no code."""

import io
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import orjson

from casebase.features import Learned
from casebase.store.changes import purged_since
from casebase.store.connection import CACHE_PATIENCE_SECONDS, Store

# Nested dicts and lists of numbers, text and numeric arrays. Tuples come back as lists.
_ARRAY = "$array"
_CHECKSUM_BYTES = 4
_PART = "{} / {}"


@dataclass(frozen=True)
class Stamp:
    """As of which change a snapshot was learned, and from how many cases."""

    change_id: int
    case_count: int


# Per open base, the snapshots that were found whole. Checking one means reading all of it.
_whole: WeakKeyDictionary[Store, dict[str, Stamp]] = WeakKeyDictionary()


def to_bytes(learned: Learned) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"{type(value).__name__} is not plain data")
        name = f"a{len(arrays)}"
        arrays[name] = value
        return {_ARRAY: name}

    outline = np.frombuffer(orjson.dumps(learned, default=set_aside), np.uint8)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, outline=outline, **arrays)
    return file.getvalue()


def from_bytes(data: bytes) -> Learned:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:

        def put_back(value: Any) -> Any:
            if isinstance(value, list):
                return [put_back(item) for item in value]
            if isinstance(value, dict):
                if _ARRAY in value:
                    return arrays[value[_ARRAY]]
                return {key: put_back(item) for key, item in value.items()}
            return value

        learned: Learned = put_back(orjson.loads(arrays["outline"].tobytes()))
    return learned


def snapshot_stamp(store: Store, name: str, version: str) -> Stamp | None:
    """None also for a damaged snapshot, which is then learned again."""
    with store.reading():
        row = store.execute(
            "SELECT change_id, case_count FROM snapshots WHERE name = ? AND version = ?",
            [name, version],
        ).fetchone()
        if row is None:
            return None
        stamp, whole = Stamp(*row), _whole.setdefault(store, {})
        if whole.get(name) != stamp:
            sealed = _sealed(store, name)
            if _checksum(memoryview(sealed)[_CHECKSUM_BYTES:]) != sealed[:_CHECKSUM_BYTES]:
                return None
            whole[name] = stamp
    return stamp


def load_snapshot(store: Store, name: str) -> Learned:
    return from_bytes(_sealed(store, name)[_CHECKSUM_BYTES:])


def save_snapshot(
    store: Store,
    name: str,
    version: str,
    stamp: Stamp,
    learned: Learned,
    parts: Mapping[str, bytes] | None = None,
) -> bool:
    """Whether it was saved. Its `parts` are read one by one, and last as long as its stamp."""
    whole = {name: to_bytes(learned)}
    whole |= {_PART.format(name, part): data for part, data in (parts or {}).items()}
    with store.best_effort(), store.writing(CACHE_PATIENCE_SECONDS):
        if purged_since(store, stamp.change_id):
            return False
        if parts is not None:
            store.execute(
                "DELETE FROM snapshots WHERE instr(name, ?) = 1 AND (version, change_id) != (?, ?)",
                [_PART.format(name, ""), version, stamp.change_id],
            )
        for its_name, data in whole.items():
            store.execute(
                "INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?)",
                [its_name, version, stamp.change_id, stamp.case_count, _checksum(data) + data],
            )
        return True
    return False


def load_part(store: Store, name: str, version: str, stamp: Stamp, part: str) -> memoryview | None:
    """None if it is gone or damaged."""
    sealed = store.value(
        "SELECT CAST(arrays AS BLOB) FROM snapshots"
        " WHERE name = ? AND version = ? AND change_id = ?",
        [_PART.format(name, part), version, stamp.change_id],
    )
    data = memoryview(sealed or b"")[_CHECKSUM_BYTES:]
    return data if sealed and _checksum(data) == sealed[:_CHECKSUM_BYTES] else None


def drop_snapshot(store: Store, name: str) -> None:
    """With its parts."""
    with store.best_effort(), store.writing(CACHE_PATIENCE_SECONDS):
        sql = "DELETE FROM snapshots WHERE name = ? OR instr(name, ?) = 1"
        store.execute(sql, [name, _PART.format(name, "")])


def _sealed(store: Store, name: str) -> bytes:
    """A snapshot's checksum, followed by its bytes."""
    sealed: bytes = store.value("SELECT CAST(arrays AS BLOB) FROM snapshots WHERE name = ?", [name])
    return sealed


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, 1).to_bytes(_CHECKSUM_BYTES)
