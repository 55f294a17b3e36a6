"""The sample rate: from the file, from its time column, or from the user."""

import math

import numpy as np

from casebase.errors import InputError
from casebase.limits import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from casebase.read.axes import rises
from casebase.read.signal import Signal

_TOLERANCE = 0.005  # files round the step: 0.000977 s for 1,024 Hz
_MOST_LOST = 0.1


def rate_in_file(signal: Signal) -> float | None:
    rate = signal.rate
    if rate is None and signal.times is not None and rises(signal.times):
        step = _mean_step(signal.times)
        if not _is_even(signal.times):  # gaps must not lower the rate
            steps = np.diff(signal.times)
            usual = steps[steps < 1.75 * np.median(steps)]
            step = float(usual.mean()) if usual.any() else step
        rate = 1 / step
    if rate is None or not math.isfinite(rate):
        return None
    return float(round(rate) if math.isclose(rate, round(rate), rel_tol=2e-5) else rate)


def settle_rate(name: str, signal: Signal, stated: float | None) -> float:
    if stated is not None and 0 < stated < MIN_SAMPLE_RATE:
        raise InputError(
            f"{name}: sample_rate is {stated:g}, which looks like the interval between samples in "
            f"seconds. Give samples per second: {1 / stated:g}."
        )
    if signal.times is not None and not (np.isfinite(signal.times).all() and rises(signal.times)):
        raise InputError(
            f"{name}: its time column has gaps, stands still or runs backwards. Mend the column, "
            "or remove it and give sample_rate."
        )
    own = rate_in_file(signal)
    timed = ' If its time column is not in seconds, name the unit: "time (ms)".'
    timed = timed if signal.times is not None else ""
    if own and stated is not None and not math.isclose(own, stated, rel_tol=_TOLERANCE):
        raise InputError(
            f"{name} was sampled at {own:g} Hz, but sample_rate says {stated:g}. Correct "
            f"sample_rate, or leave it empty.{timed}"
        )
    rate = own if stated is None else stated
    if rate is None:
        raise InputError(
            f"{name} does not state its sample rate. Give it in samples per second, in a "
            "sample_rate column or as --set sample_rate=12000."
        )
    if not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
        raise InputError(
            f"{name}: a sample rate of {rate:g} Hz is not that of a waveform. Correct it, or give "
            f"slow readings as a series.{timed}"
        )
    return float(rate)


def even_times(name: str, times: np.ndarray | None, rate: float) -> np.ndarray | None:
    """The times to resample at, if the file's own are uneven."""
    if times is None or _is_even(times):
        return None
    count = (times[-1] - times[0]) * rate + 1
    if not 1 - _MOST_LOST <= len(times) / count <= 1 + _MOST_LOST:
        raise InputError(
            f"{name}: its time column has long gaps, so it is not one waveform. Save an unbroken "
            "part, or give the file as a series."
        )
    return times[0] + np.arange(round(count)) / rate


def _mean_step(times: np.ndarray) -> float:
    return (float(times[-1]) - float(times[0])) / (len(times) - 1)


def _is_even(times: np.ndarray) -> bool:
    """Even but for rounding, which may be coarser than the step itself."""
    steps = np.diff(times[:100_000])
    slack = max(_mean_step(times), steps[steps > 0].min(initial=np.inf))
    probe = np.arange(0, len(times), len(times) // 100_000 + 1)
    return bool(np.abs(times[probe] - times[0] - probe * _mean_step(times)).max() <= 1.01 * slack)
