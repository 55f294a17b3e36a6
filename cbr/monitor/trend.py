"""A stream's readings, thinned out for a chart."""

from dataclasses import dataclass

import numpy as np

from casebase.store.alerts import Alert, alerts_of_pass, get_alert
from casebase.store.stream_status import StreamStatus, stream_statuses
from casebase.store.streams import JudgedWindow, Stream, get_stream, readings_between
from cbr.engine.base import Base

LIVE_READINGS = 240
MOST_POINTS = 600
MOST_SENSORS = 8


@dataclass(frozen=True)
class Trace:
    sensor: str
    departed: bool
    rows: list[float]
    values: list[float | None]


@dataclass(frozen=True)
class StreamTrend:
    """`rows`, `times`, `departure` and `probability` have an entry for each judged window.

    `episodes` are the rows from and to which an alert stood; None is the end.
    """

    sensors: list[str]
    rows: list[int]
    times: list[float]
    departure: list[float | None]
    probability: list[float | None]
    traces: list[Trace]
    episodes: list[tuple[int, int | None]]


def stream_named(streams: list[StreamStatus], name: str) -> StreamStatus | None:
    """Without a name, the first."""
    return next((each for each in streams if name in ("", each.name)), None)


def live_trend(base: Base, name: str, chosen: str = "") -> StreamTrend:
    """Without a name, of the worst stream."""
    stream = stream_named(stream_statuses(base.store), name) or Stream(0, name, [], 0, 0, False)
    readings = readings_between(base.store, stream.id, 0, stream.row, LIVE_READINGS)
    alerts = alerts_of_pass(base.store, stream.id, readings[0].row) if readings else []
    departed = [name for each in alerts if each.state == "open" for name in each.finding.sensors]
    return _trend(stream.sensors, readings, departed, chosen, alerts)


def trend_around(base: Base, episode: int, chosen: str = "") -> StreamTrend:
    alert = get_alert(base.store, episode)
    readings = readings_between(base.store, alert.stream_id, alert.first_row, alert.last_row)
    sensors = get_stream(base.store, alert.stream_id).sensors
    return _trend(sensors, readings, alert.finding.sensors, chosen, [alert])


def _trend(
    sensors: list[str],
    readings: list[JudgedWindow],
    departed: list[str],
    chosen: str,
    alerts: list[Alert],
) -> StreamTrend:
    """The chosen sensor is drawn first, then those that departed."""
    traces = []
    if readings and readings[0].samples.shape[1] == len(sensors):
        samples = np.concatenate([each.samples for each in readings])
        ends = np.cumsum([len(each.samples) for each in readings])
        last_rows = [each.row for each in readings]
        rows = np.interp(
            np.arange(len(samples)) + 1, [0, *ends], [last_rows[0] - ends[0], *last_rows]
        )
        shown = [name for name in dict.fromkeys([chosen, *departed, *sensors]) if name in sensors]
        for name in shown[:MOST_SENSORS]:
            values = samples[:, sensors.index(name)]
            kept = _extremes(values)
            points = [float(f"{v:.6g}") if np.isfinite(v) else None for v in values[kept]]
            traces.append(Trace(name, name in departed, rows[kept].round(1).tolist(), points))
    return StreamTrend(
        sensors,
        [each.row for each in readings],
        [each.at for each in readings],
        [each.departure for each in readings],
        [each.probability for each in readings],
        traces,
        [(each.start_row, each.row if each.state == "closed" else None) for each in alerts],
    )


def _extremes(values: np.ndarray) -> np.ndarray:
    """The position of each stretch's lowest and highest value, so that no spike is lost."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    parts = np.array_split(np.arange(len(values)), MOST_POINTS // 2)
    return np.unique(
        [part[pick(values[part])] for part in parts for pick in (np.argmin, np.argmax)]
    )
