"""Alerts and their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import orjson

from casebase.errors import NotFoundError
from casebase.model import Evidence, diagnosis_key, name_key
from casebase.store.cases import LARGEST_ID, select_rows
from casebase.store.changes import Change, now
from casebase.store.connection import Store
from casebase.store.queries import get_query, keep_query, replace_query
from casebase.store.renames import machine_names
from casebase.store.rows import to_json

LEAD_READINGS, MOST_LEAD_READINGS, LEAD_SECONDS = 60, 2000, 300
_SELECT = """
    SELECT alerts.*, streams.name AS stream, cases.id AS case_id, cases.diagnosis AS found,
        readings.machine, streams.machine AS watched
    FROM alerts JOIN streams ON streams.id = stream_id
    LEFT JOIN queries ON queries.id = query_id
    LEFT JOIN readings ON readings.id = reading_id
    LEFT JOIN cases ON cases.id = queries.case_id AND cases.state != 'removed'
"""
_STANDS = "(acknowledged_by IS NULL OR alerts.state = 'open')"
_MOST_PRESSING = (
    "acknowledged_by NOT NULL, finding ->> 'kind' NOT IN ('known fault', 'novel anomaly'),"
    " alerts.state != 'open', alerts.id DESC"
)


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
    machine: str | None


class AlertCounts(NamedTuple):
    standing: int
    unacknowledged: int
    open: int
    latest: int  # the number of the last unacknowledged one


def get_alert(store: Store, episode: int) -> Alert:
    if found := _alerts(store, "WHERE alerts.id = ?", min(max(episode, 0), LARGEST_ID)):
        return found[0]
    raise NotFoundError(f"{store.path.name} has no alert {episode}. `cbr alerts list` shows them.")


def list_alerts(store: Store, limit: int = -1, offset: int = 0) -> list[Alert]:
    """Unacknowledged ones first, then open ones, then the newest."""
    order = "ORDER BY acknowledged_by NOT NULL, state != 'open', id DESC"
    page = f"SELECT id FROM alerts {order} LIMIT ? OFFSET ?"
    found = _alerts(store, f"WHERE alerts.id IN ({page}) ORDER BY alerts.id DESC", limit, offset)
    return sorted(found, key=lambda each: (bool(each.acknowledged_by), each.state != "open"))


def standing_alerts(store: Store, limit: int = -1) -> list[Alert]:
    """Those that are unacknowledged or open. A machine's fault comes before a sensor's."""
    first = f"SELECT id FROM alerts WHERE {_STANDS} ORDER BY {_MOST_PRESSING} LIMIT ?"
    return _alerts(store, f"WHERE alerts.id IN ({first}) ORDER BY {_MOST_PRESSING}", limit)


def count_alerts(store: Store) -> AlertCounts:
    row = store.execute(
        "SELECT count(*), total(acknowledged_by IS NULL), total(state = 'open'),"
        f" max(iif(acknowledged_by IS NULL, id, 0)) FROM alerts WHERE {_STANDS}"
    ).fetchone()
    return AlertCounts(*(int(each or 0) for each in row))


def alerts_of_pass(store: Store, stream_id: int, from_row: int) -> list[Alert]:
    """Those that reach this row or a later one."""
    which = "WHERE stream_id = ? AND (alerts.row >= ? OR alerts.state = 'open')"
    return _alerts(store, which, stream_id, from_row)


def alert_of_investigation(store: Store, investigation: int) -> Alert | None:
    its = "WHERE query_id IN (SELECT id FROM queries WHERE investigation = ?)"
    return next(iter(_alerts(store, its, investigation)), None)


def alerts_without_reading(store: Store, machine: str) -> list[Alert]:
    """Those that are of this machine by their stream alone, as a silent sensor's is."""
    names, rows = machine_names(store), store.execute("SELECT DISTINCT machine FROM streams")
    its = [name for (name,) in rows if name_key(names.machine(name)) == name_key(machine)]
    streams = "SELECT id FROM streams WHERE machine IN (SELECT value FROM json_each(?))"
    return _alerts(
        store, f"WHERE stream_id IN ({streams}) AND readings.machine IS NULL", to_json(its)
    )


def confirmed_alerts(store: Store) -> list[Alert]:
    return _alerts(store, "WHERE cases.id NOT NULL ORDER BY alerts.id")


def open_alert(
    store: Store, stream_id: int, fingerprint: str, row: int, finding: AlertDetails
) -> int:
    """An alert that a replay raises again keeps its number, and its finding if it has one."""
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
    if known and not get_alert(store, known).case_id:
        raise_again(store, known)
    opened = store.execute(
        """
        INSERT INTO alerts (
            id, stream_id, fingerprint, state, opened_at, finding,
            start_row, row, first_row, last_row
        ) VALUES (?1, ?2, ?3, 'open', ?4, ?5, ?6, ?6, ?7, ?6)
        ON CONFLICT (id) DO UPDATE SET stream_id = ?2, state = 'open', closed_at = NULL,
            finding = ?5, row = ?6, first_row = ?7, last_row = ?6
        RETURNING id
        """,
        [known, stream_id, fingerprint, now(), to_json(finding), row, first_row],
    )
    return int(opened.fetchall()[0][0])


def update_alert(
    store: Store, episode: int, stream_id: int, row: int, last_row: int, finding: AlertDetails
) -> None:
    """The rows of a later pass over the source say nothing about where an alert began.

    An alert that ended when its stream was retired is open again.
    """
    before = get_alert(store, episode)
    if _is_news(finding, before):
        raise_again(store, episode)
    store.execute(
        "UPDATE alerts SET finding = ?5, row = iif(stream_id = ?2, ?3, row),"
        " last_row = iif(stream_id = ?2, ?4, last_row) WHERE id = ?1",
        [episode, stream_id, row, last_row, to_json(finding)],
    )
    if before.state == "ended":
        store.execute("UPDATE alerts SET state = 'open', closed_at = NULL WHERE id = ?", [episode])


def _is_news(finding: AlertDetails, before: Alert) -> bool:
    """Whoever acknowledged an anomaly has not seen a leak, nor that a further sensor is silent."""
    was = before.finding
    if finding.kind == "silent sensor":
        return bool(was.sensors) and not (finding.sensors and {*finding.sensors} <= {*was.sensors})
    known = {diagnosis_key(name) for name in (*was.faults, before.found or "")}
    return not known.issuperset(map(diagnosis_key, finding.faults))


def raise_again(store: Store, episode: int) -> None:
    sql = "UPDATE alerts SET acknowledged_by = NULL, acknowledged_in = NULL WHERE id = ?"
    store.execute(sql, [episode])


def close_alert(store: Store, episode: int) -> None:
    sql = "UPDATE alerts SET state = 'closed', closed_at = ? WHERE id = ?"
    store.execute(sql, [now(), episode])


def end_alerts(store: Store, stream: str) -> None:
    store.execute(
        "UPDATE alerts SET state = 'ended', closed_at = ? WHERE state = 'open'"
        " AND stream_id IN (SELECT id FROM streams WHERE name = ?)",
        [now(), stream],
    )


def acknowledge_alerts(change: Change, episodes: Sequence[int]) -> None:
    """The first to acknowledge one stays on record."""
    change.store.execute(
        "UPDATE alerts SET acknowledged_in = ?1,"
        " acknowledged_by = (SELECT author FROM changes WHERE id = ?1)"
        " WHERE acknowledged_by IS NULL AND id IN (SELECT value FROM json_each(?2))",
        [change.id, to_json(episodes)],
    )


def restore_alarms(store: Store, change_id: int) -> None:
    """Those that this change acknowledged."""
    sql = "SELECT id FROM alerts WHERE acknowledged_in = ?"
    for (episode,) in store.execute(sql, [change_id]).fetchall():
        raise_again(store, episode)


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
    found, names = [], machine_names(store)
    for row in select_rows(store, f"{_SELECT} {rest}", values):
        del row["fingerprint"], row["acknowledged_in"]
        watched = names.machine(row.pop("watched"))
        row["machine"] = row["machine"] or watched
        row["finding"] = AlertDetails.from_json(orjson.loads(row["finding"]))
        row["query_id"] = row["query_id"] and f"q{row['query_id']}"
        found.append(Alert(row.pop("id"), **row))
    return found
