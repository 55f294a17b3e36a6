"""The one route from a time axis, a file's settings and the user's word to a sample rate."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from casebase.cells.rates import seconds_in
from casebase.cells.text import quoted
from casebase.counting import counted
from casebase.errors import InputError
from casebase.limits import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE, MIN_SAMPLES
from casebase.read.axes import SAMPLES, rises
from casebase.read.frequency_axis import like_amplitudes
from casebase.read.signal import Signal

MOST_LOST = 0.1  # beyond this share, filling the gaps would invent a spectrum
_TOLERANCE = 0.005  # files round the step: 0.000977 s for 1,024 Hz
_UNSTATED_UNITS = (1, 1e-3, 1e-6, 1e-9, 60)  # what a bare "time" may be in
# Slower ones show no shaft at ordinary speeds, no mains, or nothing that one hears. They come
# from milliseconds taken for seconds, or kHz for Hz. No converter for these is faster.
_LOWEST = {"vibration": 50.0, "current": 100.0, "sound": 1000.0}
_HIGHEST = 5e7
_FEWEST_STAMPS = 8  # with fewer, a late one cannot be told from lost samples


def rate_in_file(signal: Signal) -> float | None:
    return _tidy(signal.rate) or _rate_of_axis(signal)


def settle_rate(
    name: str, signal: Signal, given: float | None, quantity: str | None, warnings: list[str]
) -> float:
    if given is not None and 0 < given < MIN_SAMPLE_RATE:
        raise InputError(
            f"{name}: sample_rate is {given:g}, which looks like the interval between samples in "
            f"seconds. Give samples per second: {1 / given:g}."
        )
    if signal.times is not None and not (np.isfinite(signal.times).all() and rises(signal.times)):
        raise InputError(
            f"{name}: its time column has many empty cells, or runs backwards. Mend the column, "
            "or remove it and give sample_rate."
        )
    if signal.rates:
        borne_out = next((each for each in signal.rates if _axis_allows(signal, each)), None)
        if not (given or borne_out):
            raise InputError(f"{name} {two_rates(signal)}. Give the true one as sample_rate.")
        signal = replace(signal, rate=borne_out or given)
    own, along = rate_in_file(signal), _rate_of_axis(signal)
    if own and along and not given and not _axis_allows(signal, own):
        raise InputError(
            f"{name} states a rate of {own:g} Hz, but its times give {along:g} Hz. Give the true "
            "one as sample_rate."
        )
    if own and not given and signal.rounding > _TOLERANCE:
        warnings.append(
            f"{name} gives its time step with so few digits that {own:g} Hz may be "
            f"{signal.rounding:.1%} off. If you know the rate, give sample_rate."
        )
    rate = own if given is None else given
    if rate is None:
        unit = signal.time_unit
        unknown = f": its time axis is in {quoted(unit)}" if unit not in ("", SAMPLES) else ""
        raise InputError(
            f"{name} does not state its sample rate{unknown * (not seconds_in(unit))}. Give it in "
            "samples per second, in a sample_rate column or as --set sample_rate=12000."
        )
    timed = ' If its time column is not in seconds, name the unit: "time (ms)".'
    timed *= signal.times is not None and not signal.time_unit
    agreed = bool(own and given and _close(signal, own, given))
    if own and given and not agreed and (signal.rate or not _axis_allows(signal, given)):
        if makes_sense(own, quantity or "vibration") and not _axis_allows(signal, given):
            raise InputError(
                f"{name} was sampled at {own:g} Hz, but sample_rate says {given:g}. Correct "
                f"sample_rate, or leave it empty.{timed}"
            )
        warnings.append(f"{name} gives a rate of {own:g} Hz; sample_rate was used instead.")
    possible = MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE
    doubt = f"{name}: a sample rate of {rate:g} Hz makes no sense for {quantity or 'a machine'}."
    if not (possible and makes_sense(rate, quantity or (None if given else "vibration"))):
        if not (possible and agreed):
            raise InputError(
                f"{doubt} A unit may be wrong, as with ms for s or kHz for Hz. Give the true "
                f"sample_rate in samples per second, or give slow readings as a series.{timed}"
            )
        warnings.append(f"{doubt} It was used, since the file and sample_rate agree.")
    elif not (given or makes_sense(rate / 2, quantity or "vibration")):
        warnings.append(f"{name} gives a rate of only {rate:g} Hz. Check that kHz is not meant.")
    return float(rate)


def two_rates(signal: Signal) -> str:
    low, high = min(signal.rates), max(signal.rates)
    return f"gives two sample rates, stated or by decimation: {low:g} and {high:g} Hz"


def may_be_spectrum(signal: Signal, rate: float) -> bool:
    """Unless the file bears out the rate, an untitled axis or its look leaves that open."""
    if signal.rate or signal.rates or _axis_allows(signal, rate):
        return False
    if signal.time_unit != SAMPLES and _axis_allows(replace(signal, time_unit=""), rate):
        return False
    return bool(signal.axis and signal.time_unit != SAMPLES) or like_amplitudes(signal.samples)


def _axis_allows(signal: Signal, rate: float) -> bool:
    """Whether the time axis gives this rate, in some unit if it names none."""
    if not (along := _rate_of_axis(signal)):
        return False
    if signal.time_unit:
        return _close(signal, along, rate)
    return along == 1 or any(_close(signal, along / unit, rate) for unit in _UNSTATED_UNITS)


def _close(signal: Signal, one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=max(_TOLERANCE, signal.rounding))


def makes_sense(rate: float, quantity: str | None) -> bool:
    return quantity not in _LOWEST or _LOWEST[quantity] <= rate <= _HIGHEST


def _rate_of_axis(signal: Signal) -> float | None:
    seconds, step = seconds_in(signal.time_unit or "s"), signal.step
    if signal.times is not None and rises(signal.times):
        step = _usual_step(signal.times)
    elif step == 1 == seconds:  # LabVIEW writes this where it was given none
        return None
    return _tidy(1 / step / seconds) if step and seconds else None


def _tidy(rate: float | None) -> float | None:
    if rate is None or not 0 < rate < math.inf:
        return None
    return float(round(rate) if math.isclose(rate, round(rate), rel_tol=2e-5) else rate)


def even_times(
    name: str, axes: list[np.ndarray | None], rate: float, warnings: list[str]
) -> np.ndarray | None:
    """The times since the start to resample at, if those of a channel are uneven."""
    times = next((each for each in axes if each is not None and not is_even(each)), None)
    if times is None:
        counts = np.diff(np.flatnonzero(np.diff([] if axes[0] is None else axes[0])))
        if 1 < len(counts) < _FEWEST_STAMPS and np.ptp(counts) > 1 + 0.02 * counts.max():
            warnings.append(
                f"{name}: its few time stamps hold from {counts.min():,} to {counts.max():,} "
                f"samples each, so some may be lost and {rate:g} Hz too low. Export finer times."
            )
        return None
    if np.mean(np.diff(times) == 0) > MOST_LOST:
        raise InputError(
            f"{name}: its samples share time stamps, which are too uneven to show where samples "
            "were lost. Export finer times, or save an unbroken part."
        )
    step = _usual_step(times)
    count = (times[-1] - times[0]) / step + 1
    if any(each is None for each in axes) or not abs(len(times) / count - 1) <= MOST_LOST:
        raise InputError(
            f"{name}: its time column has long gaps, so it is not one waveform. Save an unbroken "
            "part, or give the file as a series."
        )
    lost = round(count) - len(times)
    flaw = counted(lost, "sample is", "samples are") + " missing" if lost > 0 else "steps differ"
    warnings.append(f"{name} has uneven times ({flaw}), and was resampled at {rate:g} Hz.")
    return np.arange(round(count)) * step


def unrounded(times: np.ndarray) -> np.ndarray:
    """Where stamps only round a steady clock, its own times: even steps, and whole lost samples."""
    if len(times) < MIN_SAMPLES or not rises(times) or np.isnan(times).any():
        return times
    firsts = np.r_[0, np.flatnonzero(np.diff(times)) + 1]  # of the samples that share a stamp
    shared, even = len(times) - len(firsts) > 3, is_even(times)
    if even and not (shared and len(firsts) > _FEWEST_STAMPS):
        return times
    if shared and not even and (line := _line_within_digits(times)) is not None:
        return line
    stamps = times[firsts] - times[0]
    ticks, counts = np.diff(stamps), np.diff(firsts)
    usual = ~_are_gaps(ticks)
    step = ticks[usual].sum() / counts[usual].sum()
    late = ticks - counts * step  # the earliest stamp shows how exact they are
    gaps = np.r_[True, late > step / (1 if shared else 2) - 2 * late.min()]
    # The stamp after a gap may have lost its first samples, and then the next one only seems late.
    runs = np.cumsum(gaps & ~np.r_[False, gaps[:-1] & usual]) - 1
    weights = np.where(np.diff(runs, prepend=-1), 1e-9, 1)
    means = [np.bincount(runs, weights * v) / np.bincount(runs, weights) for v in (firsts, stamps)]
    x, y = firsts - means[0][runs], stamps - means[1][runs]
    step = np.sum(weights * x * y) / np.sum(weights * x * x)
    off = np.abs(y - x * step)[weights == 1].max(initial=0)
    lost = np.r_[0, np.rint(np.diff(means[1] / step - means[0])).clip(0).cumsum()]
    steady = off <= np.median(ticks) if shared else 0.05 < off / step < 0.55
    if not steady or (even and lost[-1] <= 1 + 5 * off / step):
        return times
    skipped = np.repeat(lost[runs], np.diff(firsts, append=len(times)))
    return times[0] + (np.arange(len(times)) + skipped) * step


def _line_within_digits(times: np.ndarray) -> np.ndarray | None:
    """Times written as 1.234E+00, or in single precision, grow coarser as they grow."""
    size = 10 ** np.floor(np.log10(np.abs(times) + (times == 0) * 1e-9))
    single = np.abs(np.spacing(times.astype(np.float32)))
    places = chain((size / 10**digits for digits in range(1, 7)), [single])
    last = next((p for p in places if np.allclose(times / p, np.rint(times / p), 1e-14, 0)), 0)
    at = np.arange(len(times))
    slack = last / 2 + np.full(len(at), np.ptp(times) / len(at) / 4)
    line = np.polyval(np.polyfit(at, times, 1, w=1 / slack), at)
    return line if (np.abs(times - line) <= slack).all() else None


def _usual_step(times: np.ndarray) -> float:
    """Gaps must not lower the rate, nor a clock that ticks more slowly than the samples come."""
    steps = np.diff(times)
    if not is_even(times):
        return float(steps[~_are_gaps(steps)].mean())
    ticks = np.flatnonzero(steps) + 1
    first, last = ticks[[0, -1]] if 1 < len(ticks) < len(steps) / 2 else (0, len(steps))
    return float((times[last] - times[first]) / (last - first))


def _are_gaps(steps: np.ndarray) -> np.ndarray:
    some = steps[:: len(steps) // 100_000 + 1]
    return steps > 1.6 * max(np.quantile(some, 0.9), steps[steps > 0].min(initial=np.inf))


def is_even(times: np.ndarray) -> bool:
    """Even but for rounding, which may be coarser than the step itself."""
    steps, mean = np.diff(times), (times[-1] - times[0]) / (len(times) - 1)
    slack = max(mean, steps[steps > 0].min(initial=np.inf))
    off = np.abs(times - times[0] - np.arange(len(times)) * mean).max()
    # Rounding doubles steps at regular intervals. Just a few such are lost samples.
    return bool(off <= 1.01 * slack and not 0 < _are_gaps(steps).sum() <= 3)
