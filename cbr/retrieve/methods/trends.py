"""A series as window means looking back from its end, and the distance between two such trends."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from casebase.logs.schema import Parameter
from casebase.model import Series
from cbr.features.series import sensor_key

USUAL_WINDOWS = 16
TAIL = 4  # readings in a row, by which one series is recognised in another


def ages(series: Series) -> np.ndarray:
    """How long before the case point, the last row, each row lies. Without times, in rows."""
    times = np.arange(len(series.values)) if series.times is None else series.times
    found: np.ndarray = times[-1] - times
    return found


def trend(series: Series, schema: Mapping[str, Parameter]) -> np.ndarray:
    """Each parameter's window means in turn, oldest first. An empty window is NaN."""
    columns = dict(zip(map(sensor_key, series.sensors), series.values.T, strict=True))
    before, parts = ages(series), []
    for name, parameter in schema.items():
        values, count = columns.get(name, np.full(len(before), np.nan)), parameter.windows
        window = parameter.window_of(before)
        used = (window < count) & ~np.isnan(values)
        sums, sizes = (np.bincount(window[used], each, count) for each in (values[used], None))
        parts.append((sums / np.where(sizes, sizes, np.nan))[::-1])
    return np.concatenate(parts)


def scaled(means: np.ndarray, parameter: Parameter) -> np.ndarray:
    """From 0 at the lower bound to 1 at the upper one; what lies outside is not yet clipped."""
    return (means - parameter.lower) / (parameter.upper - parameter.lower)


def segment_distances(query: np.ndarray, cases: np.ndarray, segments: int) -> np.ndarray:
    """The mean over segments of the root mean squared gap; NaN if no window is in both."""
    parts = np.array_split(np.arange(len(query)), min(segments, len(query)))
    starts, squares = [part[0] for part in parts], (cases - query) ** 2
    sums = np.add.reduceat(np.nan_to_num(squares), starts, axis=1)
    counts = np.add.reduceat(~np.isnan(squares), starts, axis=1, dtype=int)
    compared = np.count_nonzero(counts, axis=1)
    distances: np.ndarray = np.sqrt(sums / np.maximum(counts, 1)).sum(axis=1)
    return distances / np.where(compared, compared, np.nan)


def overlaps(stored: Sequence[Series]) -> Callable[[int], np.ndarray]:
    """For one series, a mask of those cut from the same stretch of a log: one has the other's end.

    This goes by the readings, since a log that counts steps gives its cases no dates.
    """
    firsts = [series.values[:, 0] for series in stored]
    readings = [values[~np.isnan(values)].tobytes() for values in firsts]
    ends = [each[-8 * TAIL :] or b"none" for each in readings]
    return lambda at: np.array(
        [ends[at] in its or end in readings[at] for its, end in zip(readings, ends, strict=True)]
    )


def derived_schema(stored: Sequence[Series]) -> dict[str, Parameter]:
    """For each sensor: the usual length of its series, and the range of its readings."""
    seen: dict[str, list[tuple[float, ...]]] = {}
    for series in stored:
        steps = len(series.values)
        length = ages(series)[0] * steps / (steps - 1)
        for sensor, values in zip(series.sensors, series.values.T, strict=True):
            if not np.isnan(values).all():
                facts = length, steps, np.nanmin(values), np.nanmax(values)
                seen.setdefault(sensor_key(sensor), []).append(facts)
    schema = {}
    for name, found in sorted(seen.items()):
        lengths, counts, lows, highs = np.transpose(found)
        look_back, low, high = float(np.median(lengths)), float(lows.min()), float(highs.max())
        interval = look_back / min(USUAL_WINDOWS, int(np.median(counts)))
        margin = 0.0 if high > low else abs(low) or 1.0
        schema[name] = Parameter(look_back, interval, low - margin, high + margin)
    return schema
