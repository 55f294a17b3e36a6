"""A machine cycle or telemetry window as named numbers, per sensor."""

import math

import numpy as np

from casebase.model import Evidence, Series
from casebase.read import read_series

SEGMENTS = 16
# Each band's fewest swings in the whole series, and where the last ends: not in steps, which
# would depend on the sample rate.
SWINGS, MOST_SWINGS = {"slow": 1, "medium": 3, "fast": 6, "very fast": 11}, 20
STEPS_FOR_SWINGS = 32
# For the same reason, a step is never less than this part of the series.
MOST_STEPS = 64


def series_features(series: Series) -> dict[str, float]:
    values = evenly_spaced(series)
    level = values.mean(axis=0)
    found = {
        "mean": level,
        "median": np.median(values, axis=0),
        "lowest": values.min(axis=0),
        "highest": values.max(axis=0),
        "RMS": np.sqrt((values**2).mean(axis=0)),
    }
    if len(values) > 1:
        # Rounding error alone would give a constant sensor some spread.
        varies = np.ptp(values, axis=0) != 0
        centred = np.where(varies, values - level, 0)
        steps = np.subtract(*_a_step_apart(values))
        spread, time = centred.std(axis=0), np.linspace(-0.5, 0.5, len(values))
        lagged = np.multiply(*_a_step_apart(centred)).mean(axis=0)
        found |= {
            "spread": spread,
            "range": np.ptp(values, axis=0),
            "rise from start to end": time @ centred / (time @ time),
            "step-to-step spread": steps.std(axis=0),
            "usual step": np.median(np.abs(steps), axis=0),
            "largest step": np.abs(steps).max(axis=0),
            "smoothness": np.divide(lagged, spread**2, out=np.ones_like(level), where=spread != 0),
        }
        if len(values) >= STEPS_FOR_SWINGS:
            found |= _swings(centred - np.outer(time, found["rise from start to end"]))
        for number, means in enumerate(_segment_means(centred, SEGMENTS), 1):
            found[f"level in part {number} of {SEGMENTS}"] = level + means
    return {
        f"{sensor_key(sensor)}: {name}": value
        for name, column in found.items()
        for sensor, value in zip(series.sensors, column.tolist(), strict=True)
        if math.isfinite(value)
    }


def sensor_key(name: str) -> str:
    """Sensors match by name, without regard to case or spacing."""
    return " ".join(name.casefold().split())


def sensor_of(feature: str) -> str:
    return feature.rpartition(": ")[0]


def evenly_spaced(series: Series) -> np.ndarray:
    """The values at equal time steps, with gaps bridged. A sensor with no value stays NaN."""
    values = series.values
    if series.times is None and not np.isnan(values).any():
        return values
    times = np.arange(len(values)) if series.times is None else series.times
    even = np.linspace(times[0], times[-1], len(times))
    filled = np.full(values.shape, np.nan)
    for sensor, column in enumerate(values.T):
        if (known := ~np.isnan(column)).any():
            filled[:, sensor] = np.interp(even, times[known], column[known])
    return filled


def _a_step_apart(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values a step later, which may lie between two samples, and those that they follow."""
    if len(values) <= MOST_STEPS:
        return values[1:], values[:-1]
    whole, part = divmod(len(values), MOST_STEPS)
    later = values[whole:-1] + part / MOST_STEPS * np.diff(values[whole:], axis=0)
    return later, values[: len(later)]


def _swings(detrended: np.ndarray) -> dict[str, np.ndarray]:
    """The spread about the trend, whole and by speed, which shows a control loop that hunts."""
    steps = len(detrended)
    power = 2 * np.abs(np.fft.rfft(detrended, axis=0) / steps) ** 2
    bands = np.sqrt(np.add.reduceat(power[: MOST_SWINGS + 1], list(SWINGS.values())))
    named = {f"{speed} swings": band for speed, band in zip(SWINGS, bands, strict=True)}
    if steps > MOST_STEPS:  # noise and chatter; the taper keeps the slow swings from leaking in
        taper = np.hanning(steps)[:, None]
        fine = np.abs(np.fft.rfft(detrended * taper, axis=0)[MOST_SWINGS + 1 :]) ** 2
        named["finer swings"] = np.sqrt(2 * fine.sum(axis=0) / steps / np.sum(taper**2))
    return named | {"spread about the trend": detrended.std(axis=0)}


def _segment_means(values: np.ndarray, count: int) -> np.ndarray:
    """Means over equal stretches of time, which need not hold whole samples."""
    edges = np.linspace(0, len(values), count + 1)[:, None]
    starts = np.arange(len(values))
    overlap = np.clip(np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts), 0, None)
    means: np.ndarray = overlap @ values / overlap.sum(axis=1, keepdims=True)
    return means


def series_of(evidence: Evidence) -> Series:
    assert evidence.series
    return read_series(evidence.series)
