"""What one sensor gave, as the fields of one row: its signals, its direction and its bearing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from casebase.cells.text import cell_text
from casebase.model import (
    DIRECTIONS,
    MEASUREMENTS,
    SIGNALS,
    Attachment,
    Observation,
    RecordingFile,
)
from casebase.names import OF_SENSOR, RECORDING_DETAILS

SENSED = (*SIGNALS, MEASUREMENTS)  # the kinds that have a direction
# Makes observations of a row's files, by kind, and its RECORDING_DETAILS.
Signals = Callable[[Mapping[str, Attachment], Mapping[str, Any]], list[Observation]]


def as_named(files: Mapping[str, Attachment], details: Mapping[str, Any]) -> list[Observation]:
    """Without a look into the files. The details describe the first."""
    return [
        Observation(kind, RecordingFile(file, **({} if at else details)))
        for at, (kind, file) in enumerate(files.items())
    ]


def sensed(
    files: dict[str, Attachment],
    measurements: Mapping[str, object],
    values: Mapping[str, Any],
    meta: dict[str, str],
    signals: Signals,
) -> list[Observation]:
    """The signals, from their `files` by kind, and the measurements.

    A field that describes nothing is not thrown away, but goes to `meta`.
    """
    details = {field: values[field] for field in RECORDING_DETAILS if field in values}
    observations = signals(files, details) if files else []
    if measurements:
        observations.append(Observation(MEASUREMENTS, measurements))
    for field in (*(() if files else RECORDING_DETAILS), *(() if observations else OF_SENSOR)):
        if (value := values.get(field)) is not None:
            meta[field] = ";".join(value) if isinstance(value, tuple) else cell_text(value)
    return _on_sensor(observations, *map(values.get, OF_SENSOR))


def _on_sensor(
    observations: list[Observation], direction: str | None, bearing: str | None
) -> list[Observation]:
    """The bearing goes on the signals, or for want of any on the measurements."""
    if not (direction or bearing):
        return observations
    alone = len(observations) == 1
    return [
        replace(
            each, direction=direction, bearing=bearing if alone or each.kind in SIGNALS else None
        )
        for each in observations
    ]


def fit_one_row(observations: Iterable[Observation]) -> bool:
    """Whether `sensed` gives these very signals and measurements from the fields of one row."""
    seen = list(observations)
    if any(each.direction not in (None, *DIRECTIONS) for each in seen):
        return False
    signals = [each.content for each in seen if each.kind in SIGNALS]
    fields = sensor_fields(seen)
    bare = [Observation(each.kind, each.content) for each in seen]
    return (
        len({each.kind for each in seen}) == len(seen)
        and (len(signals) < 2 or all(each == RecordingFile(each.attachment) for each in signals))
        and _on_sensor(bare, *map(fields.get, OF_SENSOR)) == seen
    )


def sensor_fields(observations: Iterable[Observation]) -> dict[str, Any]:
    """Of signals and measurements that fit one row: all but the measurements' own values."""
    fields: dict[str, Any] = {}
    for each in observations:
        fields |= {field: value for field in OF_SENSOR if (value := getattr(each, field))}
        if each.kind in SIGNALS:
            fields[each.kind] = each.attachment
            fields |= {field: getattr(each.content, field) for field in RECORDING_DETAILS}
    return fields
