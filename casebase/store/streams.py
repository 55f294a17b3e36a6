"""Watched streams and their recent readings."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from casebase.store.connection import Store
from casebase.store.rows import to_json

ALIVE_SECONDS = 30
ROW_BYTES = 70  # what a reading takes besides its samples
_READING = "SELECT row, at, departure, probability, width, samples FROM judged_windows"


@dataclass(frozen=True)
class Stream:
    id: int
    name: str
    sensors: list[str]
    row: int
    seen_at: float  # when its monitor last gave a sign of life
    running: bool
    source: str = ""  # the monitor's name, which its streams share
    machine: str | None = None
    live: bool = False  # it is meant to go on, unlike a replay
    trouble: str | None = None  # why its monitor cannot do its work
    heard_at: float | None = None  # when its last usable row came


@dataclass(frozen=True, eq=False)
class JudgedWindow:
    row: int
    at: float
    departure: float | None  # from healthy running; above 1 is abnormal
    probability: float | None  # of a known fault
    samples: np.ndarray

    @property
    def size(self) -> int:
        return ROW_BYTES + 4 * self.samples.size


def list_streams(store: Store) -> list[Stream]:
    """The latest pass over each source, running ones first."""
    found = _streams(store, "id IN (SELECT max(id) FROM streams GROUP BY name) AND NOT split", [])
    return sorted(found, key=lambda each: (not each.running, 0 if each.running else -each.seen_at))


def get_stream(store: Store, stream_id: int) -> Stream:
    return _streams(store, "id = ?", [stream_id])[0]


def last_pass(store: Store, name: str) -> tuple[int, bytes | None] | None:
    """The number and saved state of the latest pass over a source."""
    sql = (
        "SELECT id, state FROM streams LEFT JOIN stream_states ON stream_id = id"
        " WHERE name = ? ORDER BY id DESC"
    )
    found: tuple[int, bytes | None] | None = store.execute(sql, [name]).fetchone()
    return found


def new_pass(store: Store, name: str) -> int:
    if earlier := last_pass(store, name):
        save_state(store, earlier[0], None)
    store.execute("UPDATE streams SET running = 0 WHERE name = ?", [name])
    sql = "INSERT INTO streams (name, seen_at) VALUES (?, ?) RETURNING id"
    return int(store.execute(sql, [name, time.time()]).fetchall()[0][0])


def mark_stream(store: Store, stream: Stream) -> None:
    """What a restarted monitor does not know yet stays as it was."""
    store.execute(
        """
        UPDATE streams SET sensors = iif(?2 = '[]', sensors, ?2), row = ?3, seen_at = ?4,
            running = ?5, source = ?6, machine = ?7, live = ?8, trouble = ?9,
            heard_at = coalesce(?10, heard_at), split = 0
        WHERE id = ?1
        """,
        [
            *(stream.id, to_json(stream.sensors), stream.row, stream.seen_at, stream.running),
            *(stream.source, stream.machine, stream.live, stream.trouble, stream.heard_at),
        ],
    )


def mark_split(store: Store, name: str) -> None:
    store.execute("UPDATE streams SET split = 1, running = 0, live = 0 WHERE name = ?", [name])


def save_state(store: Store, stream_id: int, state: bytes | None) -> None:
    """It holds all the lines that came before it."""
    store.execute("DELETE FROM stream_lines WHERE stream_id = ?", [stream_id])
    store.execute("DELETE FROM stream_states WHERE stream_id = ?", [stream_id])
    if state:
        store.execute("INSERT INTO stream_states VALUES (?, ?)", [stream_id, state])


def add_lines(store: Store, stream_id: int, lines: bytes) -> None:
    store.execute("INSERT INTO stream_lines VALUES (NULL, ?, ?)", [stream_id, lines])


def lines_since_state(store: Store, stream_id: int) -> list[bytes]:
    sql = "SELECT lines FROM stream_lines WHERE stream_id = ? ORDER BY id"
    return [lines for (lines,) in store.execute(sql, [stream_id])]


def subscription_of(store: Store, source: str) -> dict[str, Any] | None:
    saved = store.value("SELECT position FROM subscriptions WHERE source = ?", [source])
    return orjson.loads(saved) if saved else None


def save_subscription(store: Store, source: str, position: Mapping[str, Any]) -> None:
    saved = orjson.dumps(position).decode()
    store.execute("INSERT OR REPLACE INTO subscriptions VALUES (?, ?)", [source, saved])


def add_readings(store: Store, stream_id: int, readings: Iterable[JudgedWindow]) -> None:
    """Rows that are read again after a restart replace themselves."""
    store.db.conn.executemany(
        "INSERT OR REPLACE INTO judged_windows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                *(stream_id, each.row, each.at, each.departure, each.probability),
                *(each.samples.shape[1], each.samples.astype("<f4").tobytes()),
            )
            for each in readings
        ),
    )


def readings_between(
    store: Store, stream_id: int, first_row: int, last_row: int, most: int = -1
) -> list[JudgedWindow]:
    """Oldest first; with `most`, the latest that many."""
    rows = store.execute(
        f"{_READING} WHERE stream_id = ? AND row BETWEEN ? AND ? ORDER BY row DESC LIMIT ?",
        [stream_id, first_row, last_row, most],
    ).fetchall()
    return [
        JudgedWindow(row, at, departure, probability, np.frombuffer(data, "<f4").reshape(-1, width))
        for row, at, departure, probability, width, data in reversed(rows)
        if width == rows[0][4]
    ]


def _streams(store: Store, condition: str, values: Sequence[object]) -> list[Stream]:
    rows = store.execute(
        "SELECT id, name, sensors, row, seen_at, running AND seen_at > ?, source, machine, live,"
        f" trouble, heard_at FROM streams WHERE {condition} ORDER BY name",
        [time.time() - ALIVE_SECONDS, *values],
    )
    return [
        Stream(number, name, orjson.loads(sensors), row, seen, bool(on), by, of, bool(live), *rest)
        for number, name, sensors, row, seen, on, by, of, live, *rest in rows
    ]
