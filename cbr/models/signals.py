"""Recordings and series in one shape: row, channel, sample."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from casebase.errors import InputError
from casebase.features import Sensors
from casebase.model import RECORDING, SERIES, Evidence, Recording
from casebase.read import read_recording, read_series
from cbr.features.channels import channels_pair_up, same_quantity, sensors_of
from cbr.features.series import evenly_spaced, sensor_key
from cbr.library import Library

ALL_WINDOWS, MOST_WINDOWS = 3000, 32  # of all cases together, and of one
LOOKED_AT = 50  # cases, to settle the shape


@dataclass(frozen=True)
class RecordingWindows:
    """Windows spread evenly over a recording, at one sample rate."""

    length: int
    count: int
    rate: float
    quantity: str | None
    channels: list[str]
    named: bool
    unit: str | None = None

    @classmethod
    def fit(cls, recordings: list[Evidence], longest: int, cases: int) -> Self:
        seen = []
        for each in (read_recording(each.recording) for each in recordings if each.recording):
            seen.append((sensors_of(each), each.rate, len(each.samples) / each.rate))
        sensors = Counter(sensors for sensors, _, _ in seen).most_common(1)[0][0]
        # Low, so that no diagnosis gives itself away by its bandwidth.
        rate, seconds = np.quantile([each[1:] for each in seen], 0.05, axis=0, method="lower")
        numbers = [f"channel {n}" for n in range(1, sensors.channel_count + 1)]
        return cls(
            min(longest, round(rate * seconds)),
            int(np.clip(ALL_WINDOWS // cases, 1, MOST_WINDOWS)),
            float(rate),
            sensors.quantity,
            list(sensors.channel_names) or numbers,
            bool(sensors.channel_names),
            sensors.unit,
        )

    def read(self, evidence: Evidence, decoded: Recording | None = None) -> np.ndarray:
        """Of an inspection, from all the recordings that are of the kind that it was fitted to."""
        files = [each.content for each in evidence.signals if each.kind == RECORDING]
        if decoded and len(files) < 2:
            return self._windows(decoded)
        found, problem = [], InputError("it needs a recording")
        for file in files:
            try:
                found.append(self._windows(read_recording(file)))
            except InputError as error:
                problem = error
        if not found:
            raise problem
        windows = np.concatenate(found)
        count = min(max(self.count, len(found)), len(windows))
        spread: np.ndarray = windows[np.linspace(0, len(windows) - 1, count).round().astype(int)]
        return spread

    def _windows(self, recording: Recording) -> np.ndarray:
        samples = self._paired(recording)
        if (ratio := Fraction(self.rate / recording.rate).limit_denominator(1000)) != 1:
            from scipy.signal import resample_poly

            samples = resample_poly(samples, ratio.numerator, ratio.denominator, padtype="mean")
        if len(samples) < self.length:
            raise InputError(f"it needs a recording of {self.length / self.rate:.3g} s or more")
        count = min(self.count, len(samples) // self.length)
        starts = np.linspace(0, len(samples) - self.length, count).astype(int)
        return np.array([samples[at : at + self.length].T for at in starts], np.float32)

    def _paired(self, recording: Recording) -> np.ndarray:
        names = tuple(self.channels) if self.named else ()
        ours, theirs = (
            Sensors(self.quantity, len(self.channels), names, self.unit),
            sensors_of(recording),
        )
        if not same_quantity(ours, theirs):
            raise InputError(
                f"it needs a recording of {self.quantity} in {self.unit or 'any unit'}"
            )
        if not channels_pair_up(ours, theirs):
            raise InputError(f"it needs these channels: {', '.join(self.channels)}")
        given = theirs.channel_names if names and theirs.channel_names else self.channels
        return _in_order(dict(zip(given, recording.samples.T, strict=True)), self.channels).T


@dataclass(frozen=True)
class WholeSeries:
    """A series is one row, stretched to the usual length."""

    length: int
    channels: list[str]

    @classmethod
    def fit(cls, series: list[Evidence], longest: int, cases: int) -> Self:
        read = [read_series(each.series) for each in series if each.series]
        counts = Counter(sensor_key(sensor) for each in read for sensor in each.sensors)
        usual = [name for name, count in counts.items() if 2 * count >= max(counts.values())]
        return cls(min(longest, int(np.median([len(each.values) for each in read]))), usual)

    def read(self, evidence: Evidence, decoded: Recording | None = None) -> np.ndarray:
        if not evidence.series:
            raise InputError("it needs a series")
        series = read_series(evidence.series)
        columns = dict(zip(map(sensor_key, series.sensors), evenly_spaced(series).T, strict=True))
        steps = np.arange(len(series.values))
        wanted = np.linspace(0, steps[-1], self.length)
        stretched = [np.interp(wanted, steps, each) for each in _in_order(columns, self.channels)]
        return np.array([stretched], np.float32)


SignalReader = RecordingWindows | WholeSeries


def signal_reader(library: Library, longest: int) -> SignalReader | None:
    """For the kind of signal that most cases have, if half of them do."""
    kind = max((RECORDING, SERIES), key=lambda kind: len(library.tables[kind].rows))
    rows = library.tables[kind].rows
    if 2 * len(rows) < len(library):
        return None
    some = np.random.default_rng(0).permutation(rows)[:LOOKED_AT]
    reader = RecordingWindows if kind == RECORDING else WholeSeries
    # Spectra have a recording's features, but no samples.
    signals = [each for each in map(library.evidence, some) if each.content(kind)]
    if 2 * len(rows) * len(signals) < len(library) * len(some):
        return None
    return reader.fit(signals, longest, len(rows))


def _in_order(columns: dict[str, np.ndarray], names: list[str]) -> np.ndarray:
    """NaN for those that are absent; too many absent is an error."""
    absent = np.full(len(next(iter(columns.values()))), np.nan)
    found = np.array([columns.get(name, absent) for name in names])
    if 2 * np.isfinite(found[:, 0]).sum() < len(names):
        raise InputError(f"it needs at least half of these sensors: {', '.join(names)}")
    return found
