"""The distinct stretches of a long recording, so that a passing fault is not averaged away."""

import numpy as np

from casebase.model import Recording
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.spectra import USABLE, Channel, block_length, decibels
from cbr.features.stretch import Stretch

WINDOWS_PER_BLOCK = 6
DISTINCT_DB = 8.0  # in an octave's level, or in the tallest envelope line of an octave
MOST_STRETCHES = 6
OCTAVES = 8 * 2.0 ** np.arange(13)
TOP_HZ = 1000.0
DROPOUT_DB, FRAME_SECONDS = 25.0, 0.02
LONG_SILENCE, SHORTEST_SAMPLES = 0.2, 256  # a share of the recording; the fewest to judge


def distinct_stretches(recording: Recording, rpm: float | None) -> list[Stretch]:
    """The most usual one first. Each is judged on one block, from its longest unbroken part."""
    length, block = len(recording.samples), block_length(recording.rate, rpm)
    if length <= block:
        return _live_and_dead(recording)
    edges = np.linspace(0, length, length * WINDOWS_PER_BLOCK // block + 1).astype(int)
    size = np.diff(edges).min()
    profiles = np.array([_profile(recording, start, size) for start in edges[:-1]])
    # From the most usual window on, take the one that is least like those already taken.
    gaps = [_gaps(profiles, profiles[_gaps(profiles, np.median(profiles, axis=0)).argmin()])]
    while len(gaps) < MOST_STRETCHES and (apart := np.min(gaps, axis=0)).max() > DISTINCT_DB:
        gaps.append(_gaps(profiles, profiles[apart.argmax()]))
    nearest, found = np.argmin(gaps, axis=0), []
    for number in range(len(gaps)):
        changes = np.diff(nearest == number, prepend=False, append=False)
        runs = edges[changes].reshape(-1, 2)
        start, end = runs[np.ptp(runs, axis=1).argmax()].tolist()
        start += max(end - start - block, 0) // 2
        during = tuple((a, b) for a, b in (runs / recording.rate).round(1).tolist())
        found.append(Stretch(start, min(start + block, end), during))
    return found


def frame_levels(samples: np.ndarray, rate: float) -> np.ndarray:
    """In dB, of the loudest channel, in short frames."""
    size = min(max(round(FRAME_SECONDS * rate), 32), len(samples))
    frames = samples[: len(samples) // size * size].reshape(-1, size, samples.shape[1])
    return decibels(np.nan_to_num(frames.var(axis=1)).max(axis=1))


def _live_and_dead(recording: Recording) -> list[Stretch]:
    """A short recording is one stretch, unless it begins or ends with a long silence."""
    levels, length = frame_levels(recording.samples, recording.rate), len(recording.samples)
    live = np.flatnonzero(levels >= np.quantile(levels, 0.75) - DROPOUT_DB)
    start, stop = (round(at / len(levels) * length) for at in (live[0], live[-1] + 1))
    dead = [span for span in ((0, start), (stop, length)) if np.ptp(span) > LONG_SILENCE * length]
    if not dead or length * LONG_SILENCE < SHORTEST_SAMPLES:
        return [Stretch(0, length)]
    spans = [(start, stop), *dead]
    return [
        Stretch(a, b, ((round(a / recording.rate, 1), round(b / recording.rate, 1)),))
        for a, b in spans
    ]


def _gaps(profiles: np.ndarray, other: np.ndarray) -> np.ndarray:
    gaps: np.ndarray = np.abs(profiles - other).max(axis=1)
    return gaps


def _profile(recording: Recording, start: int, size: int) -> np.ndarray:
    """Per channel and octave, in dB: the level, and the tallest envelope line."""
    found = []
    for samples in recording.samples[start : start + size].T:
        channel = Channel.whole(np.nan_to_num(samples), recording.rate)
        power = np.abs(channel.lines[0]) ** 2
        bounds = (OCTAVES[USABLE * channel.rate > OCTAVES] * channel.seconds).astype(int)
        found += [decibels(np.add.reduceat(power, bounds) * channel.rms**2), np.zeros(len(OCTAVES))]
        if (envelope := Envelope.of(channel)).bands:
            lines = envelope.lines(TOP_HZ, channel.seconds)
            bounds = (OCTAVES[lines.top > OCTAVES] / lines.step).astype(int)
            found[-1][: len(bounds)] = np.maximum.reduceat(lines.height.clip(2), bounds)
    return np.concatenate(found)
