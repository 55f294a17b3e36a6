"""The events of a monitor's alerts, and which of them each receiver still lacks."""

from collections.abc import Collection, Mapping
from typing import Any

import orjson

from casebase.store.connection import Store
from casebase.store.rows import to_json

_OF_RECEIVER = "FROM deliveries WHERE stream = ?1 AND receiver = ?2"


def add_event(store: Store, source: str, line: Mapping[str, Any]) -> None:
    store.execute("INSERT INTO alert_events VALUES (NULL, ?, ?)", [source, to_json(line)])


def enrol(store: Store, source: str, kinds: Mapping[str, str]) -> None:
    """`kinds` has each receiver's. A new one is told of open alerts and of all from now on.

    If others of its kind are gone, it is one of them at a new address, and takes on their debts.
    """
    with store.writing():
        rows = store.execute(
            "SELECT receiver, kind, event_id FROM deliveries WHERE stream = ?", [source]
        ).fetchall()
        latest = store.value("SELECT coalesce(max(id), 0) FROM alert_events")
        replaced: set[str] = set()
        for receiver in kinds.keys() - {row[0] for row in rows}:
            gone = {
                other
                for other, kind, _ in rows
                if other not in kinds and kind in ("", kinds[receiver])
            }
            owed = {number for other in gone for number, _ in undelivered(store, source, other)}
            held = sorted(owed if gone else _of_open_alerts(store, source))
            store.execute(
                "INSERT INTO deliveries VALUES (?, ?, ?, ?, ?)",
                [source, receiver, latest, kinds[receiver], to_json(held)],
            )
            replaced |= gone
        for receiver in replaced:
            store.execute(f"DELETE {_OF_RECEIVER}", [source, receiver])


def undelivered(store: Store, source: str, receiver: str) -> list[tuple[int, dict[str, Any]]]:
    rows = store.execute(
        f"""
        SELECT id, line FROM alert_events
        WHERE id IN (SELECT value FROM json_each((SELECT held {_OF_RECEIVER})))
            OR stream = ?1 AND id > (SELECT event_id {_OF_RECEIVER})
        ORDER BY id
        """,
        [source, receiver],
    )
    return [(number, orjson.loads(line)) for number, line in rows.fetchall()]


def mark_delivered(
    store: Store, source: str, receiver: str, event_id: int, passed_over: Collection[int]
) -> None:
    """It has every event up to this one, but for those `passed_over`."""
    with store.writing():
        held = orjson.loads(store.value(f"SELECT held {_OF_RECEIVER}", [source, receiver]))
        store.execute(
            "UPDATE deliveries SET event_id = max(event_id, ?3), held = ?4"
            " WHERE stream = ?1 AND receiver = ?2",
            [source, receiver, event_id, to_json(sorted({*held, *passed_over} - {event_id}))],
        )


def _of_open_alerts(store: Store, source: str) -> set[int]:
    rows = store.execute(
        "SELECT alert_events.id FROM alert_events JOIN alerts"
        " ON alerts.id = json_extract(line, '$.episode') WHERE stream = ? AND state = 'open'",
        [source],
    )
    return {number for (number,) in rows}
