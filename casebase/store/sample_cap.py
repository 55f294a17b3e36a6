"""Keeping the raw samples that monitors store within a size."""

from casebase.store.columns import DIGEST, files
from casebase.store.connection import Store
from casebase.store.queries import drop_queries
from casebase.store.streams import ROW_BYTES

_SIZE = f"length(samples) + {ROW_BYTES}"
_NEAR_ALERT = (
    "alerts.stream_id = judged_windows.stream_id"
    " AND judged_windows.row BETWEEN first_row AND last_row"
)
_UNCONFIRMED = "alerts JOIN queries ON queries.id = query_id AND case_id IS NULL"
_SPARE = "case_id IS NULL AND (acknowledged_by NOT NULL OR ?1)"
_FILE = f"(SELECT {DIGEST} FROM readings, {files()} AND readings.id = reading_id)"


def stored_bytes(store: Store) -> int:
    """Readings, and the evidence of alerts that have not become cases."""
    return int(
        store.value(f"SELECT total({_SIZE}) FROM judged_windows")
        + store.value(
            "SELECT total(length(data)) FROM attachments"
            f" WHERE digest IN (SELECT {_FILE} FROM {_UNCONFIRMED})"
        )
    )


def cap_samples(store: Store, most: int) -> None:
    """Drop the oldest readings first, and last the evidence of alerts that nobody has seen.

    The alerts themselves stay, and so does each running stream's latest reading.
    """
    # A fifth is left to the latest readings, or old alerts would crowd out the next one's lead-in.
    _drop_readings(store, stored_bytes(store) - most, spare=most // 5)
    for unseen_too in (False, True):
        if (excess := stored_bytes(store) - most) <= 0:
            return
        _drop_past_alerts(store, excess, unseen_too)
    _drop_readings(store, stored_bytes(store) - most, spare=0, near_alerts=True)


def _drop_past_alerts(store: Store, excess: int, unseen_too: bool) -> None:
    past = store.execute(
        f"""
        SELECT alerts.id, iif({_SPARE}, query_id, NULL), iif({_SPARE},
            (SELECT length(data) FROM attachments WHERE digest = {_FILE}), 0)
        FROM alerts LEFT JOIN queries ON queries.id = query_id
        WHERE state != 'open' AND (first_row <= last_row OR query_id NOT NULL AND {_SPARE})
        ORDER BY acknowledged_by IS NULL, case_id NOT NULL, alerts.id
        """,
        [unseen_too],
    ).fetchall()
    for episode, query, file_size in past:
        sizes = store.execute(
            "DELETE FROM judged_windows WHERE id IN (SELECT judged_windows.id FROM alerts"
            f" JOIN judged_windows ON {_NEAR_ALERT} WHERE alerts.id = ?) RETURNING {_SIZE}",
            [episode],
        ).fetchall()
        store.execute("UPDATE alerts SET first_row = last_row + 1 WHERE id = ?", [episode])
        if query:
            drop_queries(store, [query])
        excess -= sum(size for (size,) in sizes) + (file_size or 0)
        if excess <= 0:
            return


def _drop_readings(store: Store, excess: int, spare: int, near_alerts: bool = False) -> None:
    if excess > 0:
        store.execute(
            f"""
            DELETE FROM judged_windows WHERE id IN (SELECT id FROM (
                SELECT id, {_SIZE} AS size, sum({_SIZE}) OVER (ORDER BY id) AS so_far,
                    sum({_SIZE}) OVER () AS total
                FROM judged_windows WHERE ?3 OR id NOT IN
                    (SELECT judged_windows.id
                    FROM alerts CROSS JOIN judged_windows ON {_NEAR_ALERT})
            ) WHERE so_far - size < ?1 AND total - so_far >= ?2) AND (stream_id, row) NOT IN (
                SELECT id, (SELECT coalesce(max(row), 0) FROM judged_windows
                    WHERE stream_id = streams.id) FROM streams WHERE running)
            """,
            [excess, spare, near_alerts],
        )
