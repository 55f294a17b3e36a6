"""What the monitors say of the plant: their streams, and the alerts that stand."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from casebase.cells.text import listed, quoted
from casebase.errors import ConflictError, NotFoundError
from casebase.model import name_key
from casebase.store import stream_status
from casebase.store.alerts import Alert, AlertCounts, count_alerts, standing_alerts
from casebase.store.stream_status import StreamStatus, stream_statuses
from cbr.engine.open_base import OpenBase

MOST_PRESSING = 5
Level = Literal["alarm", "warning", "ok", "idle"]


@dataclass(frozen=True)
class Overview:
    """The state of the watch.

    Attributes
    ----------
    level
        "alarm" while an alert is unacknowledged. Else "warning" while one is open, or a stream
        is stopped, in trouble or has judged nothing. Else "ok", or "idle" if no monitor runs.
    standing, unacknowledged, open_alerts
        How many alerts are either, and how many are each.
    latest
        The number of the last unacknowledged alert; 0 if there is none.
    alerts
        The most pressing of them all.
    streams
        The worst first.
    """

    level: Level
    standing: int
    unacknowledged: int
    open_alerts: int
    latest: int
    alerts: list[Alert]
    streams: list[StreamStatus]


class Watch(NamedTuple):
    """All that a machine's condition takes from the monitors."""

    alerts: list[Alert]
    streams: set[str]  # their states

    @property
    def gist(self) -> tuple[object, ...]:
        """Without what changes with every window."""
        said = (
            (a.episode, a.acknowledged_by, a.finding.kind, *a.finding.faults) for a in self.alerts
        )
        return frozenset(self.streams), *said


def overview_of(base: OpenBase, machine: str | None = None) -> Overview:
    """The state of every stream and standing alert.

    Parameters
    ----------
    base
        From `cbr.open`.
    machine
        Only this machine's.
    """
    with base.store.reading():
        streams = stream_statuses(base.store)
        if machine is None:
            alerts, counts = standing_alerts(base.store, MOST_PRESSING), count_alerts(base.store)
        else:
            key = name_key(machine)
            streams = [each for each in streams if name_key(each.machine) == key]
            alerts = [each for each in standing_alerts(base.store) if name_key(each.machine) == key]
            new = [each.episode for each in alerts if not each.acknowledged_by]
            still = sum(each.state == "open" for each in alerts)
            counts = AlertCounts(len(alerts), len(new), still, max(new, default=0))
    level: Level = "ok" if any(each.state == "watching" for each in streams) else "idle"
    if counts.unacknowledged:
        level = "alarm"
    elif counts.open or any(each.is_blind for each in streams):
        level = "warning"
    return Overview(level, *counts, alerts[:MOST_PRESSING], streams)


def watches(base: OpenBase) -> dict[str, Watch]:
    """By the machine's `name_key`."""
    found: dict[str, Watch] = defaultdict(lambda: Watch([], set()))
    for alert in standing_alerts(base.store):
        found[name_key(alert.machine)].alerts.append(alert)
    for stream in stream_statuses(base.store):
        if stream.live and stream.state != "retired":
            found[name_key(stream.machine)].streams.add(stream.state)
    return {key: each for key, each in found.items() if key}


def retire(base: OpenBase, names: Sequence[str]) -> list[StreamStatus]:
    """Say that stopped or silent streams need no watching. One that is heard again is back.

    Parameters
    ----------
    base
        From `cbr.open`.
    names
        Of streams. A monitor's name stands for all of its streams.
    """
    with base.store.writing():
        streams, chosen = stream_statuses(base.store), dict[str, StreamStatus]()
        for name in names:
            if not (its := [each for each in streams if name in (each.name, each.source)]):
                raise NotFoundError(
                    f"No stream is called {quoted(name)}. `cbr alerts streams` shows them."
                )
            if all(each.running and not (each.can_retire or each.is_past) for each in its):
                raise ConflictError(f"A monitor is watching {quoted(name)}. Stop it first.")
            chosen |= {each.name: each for each in its if each.can_retire}
        if chosen:
            summary = f"retired the stream{'s' * (len(chosen) > 1)} {listed([*chosen])}"
            with base.changing("retire", summary) as change:
                stream_status.retire_streams(change, [*chosen.values()])
    return [*chosen.values()]
