"""Whether each stream is watched, and retiring those that are no longer meant to be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from casebase.store.changes import Change
from casebase.store.connection import Store
from casebase.store.renames import machine_names
from casebase.store.rows import to_json
from casebase.store.streams import Stream, list_streams

# The worst first. A replay is `finished`, where a live stream is `stopped`.
StreamState = Literal["stopped", "trouble", "silent", "waiting", "watching", "finished", "retired"]
STATES: tuple[StreamState, ...] = get_args(StreamState)
BLIND = STATES[:4]
RETIRED = "(retired_at >= coalesce(heard_at, 0)) IS TRUE"
_ASKED = "(SELECT value FROM json_each(?1))"
_OF_RETIRED = (
    "stream_id IN (SELECT id FROM streams"
    " WHERE name IN (SELECT name FROM streams WHERE retired_in = ?1))"
)


class _Marks(NamedTuple):
    is_retired: bool  # and not heard since
    has_judged: bool


@dataclass(frozen=True, kw_only=True)
class StreamStatus(Stream):
    """A stream, with the number of its alerts that are unacknowledged, and of those still open."""

    state: StreamState
    unacknowledged: int
    open_alerts: int

    @property
    def is_blind(self) -> bool:
        return self.state in BLIND

    @property
    def has_alerts(self) -> bool:
        return bool(self.unacknowledged or self.open_alerts)

    @property
    def can_retire(self) -> bool:
        if self.state == "silent":  # its monitor goes on for the other machines
            return self.name != self.source
        return self.state == "stopped" or (self.state in STATES[-2:] and self.open_alerts > 0)

    @property
    def is_past(self) -> bool:
        return self.state in STATES[-2:] and not self.has_alerts


def stream_statuses(store: Store) -> list[StreamStatus]:
    """The worst first, each with the name that its machine has today."""
    with store.reading():
        streams, names = list_streams(store), machine_names(store)
        rows = store.execute(
            f"SELECT id, {RETIRED}, EXISTS (SELECT 1 FROM judged_windows"
            " WHERE stream_id = streams.id AND departure NOT NULL)"
            f" FROM streams WHERE id IN {_ASKED}",
            [to_json([each.id for each in streams])],
        )
        marks = {number: _Marks(*rest) for number, *rest in rows}
        rows = store.execute(
            "SELECT name, sum(acknowledged_by IS NULL), sum(alerts.state = 'open'),"
            " max(alerts.state = 'open' AND finding ->> 'kind' = 'silent sensor'"
            " AND json_array_length(finding, '$.sensors') IN (0, json_array_length(sensors)))"
            " FROM alerts CROSS JOIN streams ON streams.id = stream_id"
            " WHERE acknowledged_by IS NULL OR alerts.state = 'open' GROUP BY name"
        )
        counts = {name: rest for name, *rest in rows}
    found = []
    wanted = {each.source for each in streams if each.running and not marks[each.id].is_retired}
    for each in streams:
        unacknowledged, open_alerts, is_silent = counts.get(each.name, (0, 0, False))
        found.append(
            StreamStatus(
                **vars(replace(each, machine=names.machine(each.machine))),
                state=_state(each, marks[each.id], is_silent, each.source in wanted),
                unacknowledged=unacknowledged,
                open_alerts=open_alerts,
            )
        )
    return sorted(found, key=_gravity)


def retire_streams(change: Change, streams: Sequence[Stream]) -> None:
    """Nothing will tell whether their machines recovered, so their open alerts end."""
    ids = to_json([each.id for each in streams])
    change.store.execute(
        f"UPDATE streams SET retired_in = ?2, retired_at = seen_at WHERE id IN {_ASKED}",
        [ids, change.id],
    )
    change.store.execute(
        "UPDATE alerts SET state = 'ended', closed_at = (SELECT at FROM changes WHERE id = ?1)"
        f" WHERE state = 'open' AND {_OF_RETIRED}",
        [change.id],
    )


def restore_streams(store: Store, change_id: int) -> None:
    """Those that this change retired, with the alerts that it ended."""
    store.execute(
        "UPDATE alerts SET state = 'open', closed_at = NULL WHERE state = 'ended'"
        f" AND closed_at = (SELECT at FROM changes WHERE id = ?1) AND {_OF_RETIRED}",
        [change_id],
    )
    sql = "UPDATE streams SET retired_in = NULL, retired_at = NULL WHERE retired_in = ?"
    store.execute(sql, [change_id])


def _state(stream: Stream, marks: _Marks, is_silent: bool, has_siblings: bool) -> StreamState:
    """A retired stream is back when it is heard, or when its monitor runs for nothing else."""
    if marks.is_retired and (has_siblings or not stream.running):
        return "retired"
    if not stream.running:
        return "stopped" if stream.live else "finished"
    if stream.trouble or is_silent:
        return "trouble" if stream.trouble else "silent"
    return "watching" if marks.has_judged and not marks.is_retired else "waiting"


def _gravity(stream: StreamStatus) -> tuple[object, ...]:
    alerts = -stream.unacknowledged, -stream.open_alerts
    latest = -stream.seen_at if stream.is_past else 0
    return *alerts, STATES.index(stream.state), latest, (stream.machine or stream.name).casefold()
