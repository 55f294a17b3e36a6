"""Alerts and their evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from casebase.errors import NotFoundError
from casebase.model import Evidence
from casebase.store.cases import LARGEST_ID, select_rows
from casebase.store.changes import now
from casebase.store.connection import Store
from casebase.store.queries import get_query, keep_query, replace_query
from casebase.store.rows import to_json

LEAD_READINGS, MOST_LEAD_READINGS, LEAD_SECONDS = 60, 2000, 300
_SELECT = """
    SELECT alerts.*, streams.name AS stream, cases.id AS case_id, cases.diagnosis AS found
    FROM alerts JOIN streams ON streams.id = stream_id
    LEFT JOIN queries ON queries.id = query_id
    LEFT JOIN cases ON cases.id = queries.case_id AND cases.state != 'removed'
"""


@dataclass(frozen=True)
class AlertDetails:
    """What an alert says at present."""

    kind: Literal["novel anomaly", "known fault", "silent sensor", "sensor fault", "lost data"]
    sensors: list[str]
    status: Literal["match", "uncertain", "unknown"] = "unknown"
    diagnosis: str | None = None
    confidence: float | None = None
    repair: str | None = None
    cases: tuple[int, ...] = ()
    also: tuple[str, ...] = ()  # further faults, found together with the diagnosis
    problem: str | None = None  # of a faulty sensor

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "AlertDetails":
        return cls(**{**saved, **{name: tuple(saved.get(name, ())) for name in ("cases", "also")}})

    @property
    def faults(self) -> list[str]:
        return [self.diagnosis, *self.also] if self.diagnosis else []


@dataclass(frozen=True)
class Alert:
    episode: int
    stream: str
    stream_id: int
    state: Literal["open", "closed", "ended"]  # ended: the stream did, before the machine recovered
    opened_at: str
    closed_at: str | None
    finding: AlertDetails
    start_row: int
    row: int
    first_row: int
    last_row: int
    query_id: str | None
    acknowledged_by: str | None
    case_id: int | None  # the case that it became
    found: str | None  # that case's diagnosis


def get_alert(store: Store, episode: int) -> Alert:
    if found := _alerts(store, "WHERE alerts.id = ?", min(max(episode, 0), LARGEST_ID)):
        return found[0]
    raise NotFoundError(f"{store.path.name} has no alert {episode}. `cbr alerts list` shows them.")


def list_alerts(store: Store, limit: int = -1, offset: int = 0) -> list[Alert]:
    """Open ones first, then the newest."""
    order = "ORDER BY alerts.state != 'open', alerts.id DESC LIMIT ? OFFSET ?"
    return _alerts(store, order, limit, offset)


def confirmed_alerts(store: Store) -> list[Alert]:
    return _alerts(store, "WHERE cases.id NOT NULL ORDER BY alerts.id")


def open_alert(
    store: Store, stream_id: int, fingerprint: str, row: int, finding: AlertDetails
) -> int:
    """An alert that a replay raises again keeps its number."""
    first_row = store.value(
        """
        SELECT coalesce(min(row), ?2) FROM (
            SELECT row, max(at) OVER () - at AS age, row_number() OVER (ORDER BY row DESC) AS back
            FROM (SELECT row, at FROM judged_windows WHERE stream_id = ?1 AND row <= ?2
                  ORDER BY row DESC LIMIT ?3)
        ) WHERE back <= ?4 OR age <= ?5
        """,
        [stream_id, row, MOST_LEAD_READINGS, LEAD_READINGS, LEAD_SECONDS],
    )
    known = store.value("SELECT id FROM alerts WHERE fingerprint = ?", [fingerprint])
    opened = store.execute(
        """
        INSERT INTO alerts VALUES (?1, ?2, ?3, 'open', ?4, NULL, ?5, ?6, ?6, ?7, ?6, NULL, NULL)
        ON CONFLICT (id) DO UPDATE SET stream_id = ?2, state = 'open', closed_at = NULL,
            finding = ?5, row = ?6, first_row = ?7, last_row = ?6, acknowledged_by = NULL
        RETURNING id
        """,
        [known, stream_id, fingerprint, now(), to_json(finding), row, first_row],
    )
    return int(opened.fetchall()[0][0])


def update_alert(
    store: Store, episode: int, stream_id: int, row: int, last_row: int, finding: AlertDetails
) -> None:
    """The rows of a later pass over the source say nothing about where an alert began."""
    store.execute(
        "UPDATE alerts SET finding = ?5, row = iif(stream_id = ?2, ?3, row),"
        " last_row = iif(stream_id = ?2, ?4, last_row) WHERE id = ?1",
        [episode, stream_id, row, last_row, to_json(finding)],
    )


def close_alert(store: Store, episode: int) -> None:
    sql = "UPDATE alerts SET state = 'closed', closed_at = ? WHERE id = ?"
    store.execute(sql, [now(), episode])


def end_alerts(store: Store, stream: str) -> None:
    store.execute(
        "UPDATE alerts SET state = 'ended', closed_at = ? WHERE state = 'open'"
        " AND stream_id IN (SELECT id FROM streams WHERE name = ?)",
        [now(), stream],
    )


def acknowledge_alert(store: Store, episode: int, author: str) -> None:
    with store.writing():
        get_alert(store, episode)
        store.execute("UPDATE alerts SET acknowledged_by = ? WHERE id = ?", [author, episode])


def keep_evidence(
    store: Store, episode: int, author: str, evidence: Evidence, answer: Mapping[str, Any]
) -> None:
    """As a kept query, whose number stays when better evidence comes, until it is confirmed."""
    alert = get_alert(store, episode)
    votes = {case["id"]: case["vote"] for case in answer["cases"]}
    if alert.query_id is None:
        kept = get_query(store, keep_query(store, author, evidence, answer, votes))
        store.execute("UPDATE alerts SET query_id = ? WHERE id = ?", [kept.number, episode])
    elif alert.case_id is None:
        replace_query(store, get_query(store, alert.query_id), evidence, answer, votes)


def _alerts(store: Store, rest: str, *values: object) -> list[Alert]:
    found = []
    for row in select_rows(store, f"{_SELECT} {rest}", values):
        del row["fingerprint"]
        row["finding"] = AlertDetails.from_json(orjson.loads(row["finding"]))
        row["query_id"] = row["query_id"] and f"q{row['query_id']}"
        found.append(Alert(row.pop("id"), **row))
    return found
