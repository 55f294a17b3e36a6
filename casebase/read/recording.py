"""A waveform file as a checked Recording."""

from dataclasses import replace

import numpy as np

from casebase.cells.text import listed, quoted
from casebase.counting import counted
from casebase.errors import InputError
from casebase.limits import MIN_SAMPLES
from casebase.model import Recording, RecordingFile, Tachometer
from casebase.read.axes import rises
from casebase.read.captures import one_capture, which_capture
from casebase.read.channels import (
    channel_names,
    choose_channels,
    choose_tachometer,
    holds,
    left_out,
)
from casebase.read.formats import waveforms_in
from casebase.read.rate import MOST_LOST, even_times, may_be_spectrum, rate_in_file, settle_rate
from casebase.read.signal import EITHER, OVERLOAD, Signal
from casebase.read.speed import read_tachometer, rpm_in_name
from casebase.read.units import Unit, differ, doubts_about, settle_quantity, unit_named

_FEWEST_LEVELS = 32


@np.errstate(all="ignore")
def read_recording(file: RecordingFile) -> Recording:
    name = file.attachment.name
    in_file = waveforms_in(file.attachment)
    everything, wanted, capture = one_capture(in_file, file.channel)
    pickup = choose_tachometer(name, everything, file.tachometer) if everything else None
    signals = choose_channels(name, everything, wanted, tachometer=pickup)
    if not capture and (broken := next((each for each in signals if each.capture), None)):
        raise which_capture(name, in_file, broken, wanted)
    length = min(len(signal.samples) for signal in signals)
    if length < MIN_SAMPLES:
        raise InputError(
            f"{name} is too short to diagnose: {counted(length, 'sample')}, where at least "
            f"{MIN_SAMPLES} are needed. Record for a second or more."
        )
    names = _names(file, everything, signals, pickup)
    units = [_unit(name, signal, file.unit) for signal in signals]
    quantity = settle_quantity(name, file.quantity, units[0])
    warnings = list(dict.fromkeys(text for signal in signals for text in signal.warnings))
    warnings += doubts_about(name, file.unit)
    warnings += [] if wanted else left_out(name, everything, [*signals, pickup])
    if capture:
        warnings.append(f"{name} holds several captures; only capture {capture} was read.")
    rate = settle_rate(name, signals[0], file.sample_rate, quantity, warnings)
    if all(may_be_spectrum(each, rate) for each in signals):
        raise holds(name, EITHER)
    if any(len(signal.samples) > length for signal in signals):
        warnings.append(f"{name}: its channels differ in length and were cut to the shortest.")
    times = [None if each.times is None else each.times[:length] for each in signals]
    even = even_times(name, times, rate, warnings)

    samples = np.empty((length if even is None else len(even), len(signals)), np.float32, "F")
    for at, (signal, unit) in enumerate(zip(signals, units, strict=True)):
        channel = samples[:, at] if even is None else np.empty(length, np.float32)
        channel[:] = signal.samples[:length]
        title = names[at] if names else signal.name
        label = f"{name}: channel {quoted(title)}" if len(signals) > 1 else name
        if problem := _mend(channel, label, warnings):
            if len(signals) == 1:
                raise InputError(f"{name} {problem}. Check the sensor and record again.")
            warnings.append(f"{label} {problem}; it is treated as a dead sensor, and as missing.")
            channel[:] = np.nan
        if unit:
            channel *= unit.factor
        if even is not None and (own := times[at]) is not None:
            samples[:, at] = np.interp(even, own - own[0], channel)
    if np.isnan(samples[0]).all():
        raise InputError(
            f"{name} is silent or all NaN on every channel: {listed([s.name for s in signals])} "
            "are empty or flat. Check the sensors and record again."
        )
    unit_name = units[0].name if units[0] else None
    tachometer = _tachometer(file, pickup, signals, rate, warnings)
    rpm = signals[0].rpm or rpm_in_name(name)
    return Recording(samples, rate, quantity, unit_name, names, tuple(warnings), rpm, tachometer)


def _tachometer(
    file: RecordingFile,
    pickup: Signal | None,
    signals: list[Signal],
    rate: float,
    warnings: list[str],
) -> Tachometer | None:
    name = file.attachment.name
    if pickup is None or (pickup in signals and not file.tachometer):
        if file.pulses_per_turn:
            warnings.append(f"{name}: pulses_per_turn was not used. Name the tachometer channel.")
        return None
    if pickup in signals:
        raise InputError(f"{name}: the tachometer is the only channel chosen. Give another one.")
    # A channel with a length of its own covers the same time at another rate.
    own_rate = rate_in_file(pickup) or rate * len(pickup.samples) / len(signals[0].samples)
    try:
        return read_tachometer(name, pickup, own_rate, file.pulses_per_turn)
    except InputError as error:
        warnings.append(f"{error} It was left out, and the speed is sought in the signal.")
        return None


def _names(
    file: RecordingFile, everything: list[Signal], chosen: list[Signal], pickup: Signal | None
) -> tuple[str, ...]:
    names, count = file.channel_names, len(chosen)
    if pickup and len(names) == count + 1:  # the tachometer was given a name too
        read = [signal for signal in everything if signal is pickup or signal in chosen]
        names = tuple(n for n, signal in zip(names, read, strict=False) if signal is not pickup)
    return channel_names(replace(file, channel_names=names), count)


def _unit(name: str, signal: Signal, stated: str | None) -> Unit | None:
    own, given = unit_named(signal.unit), unit_named(stated)
    if differ(own, given) and not signal.unit_in_doubt:
        raise InputError(
            f"{name} is in {signal.unit}, but unit says {stated}. Correct unit, or leave it empty."
        )
    return given or own


def _mend(channel: np.ndarray, label: str, warnings: list[str]) -> str | None:
    """Fills gaps in place and warns of clipping. Returns what is wrong with a dead channel."""
    if not -OVERLOAD < channel.min() <= channel.max() < OVERLOAD:
        missing = ~(np.abs(channel) < OVERLOAD)
        if missing.all():
            return "holds no numbers (all NaN)"
        if missing.mean() > MOST_LOST:
            return f"lacks {missing.mean():.0%} of its samples (NaN)"
        gaps = np.flatnonzero(missing)
        edges = np.union1d(gaps - 1, gaps + 1).clip(0, len(channel) - 1)
        edges = edges[~missing[edges]]
        channel[gaps] = np.interp(gaps, edges, channel[edges])
        warnings.append(
            f"{label} lacks {counted(len(gaps), 'sample')}, filled in from the neighbours."
        )
    if channel.min() == channel.max():
        return "is silent: every sample is the same"
    if rises(channel[:1000]) and rises(channel):
        return "only ever rises, as times do and no waveform does"
    if not is_coarse(channel) and (share := clipped_share(channel)):
        warnings.append(
            f"{label} is clipped: {100 * share:.2g}% of its samples sit at the limit, so peaks "
            "read too low. Record again with less gain."
        )
    return None


def is_coarse(channel: np.ndarray) -> bool:
    """Whether the channel spans only the last few bits of its converter."""
    if len(np.unique(channel[:4096])) >= _FEWEST_LEVELS:  # as nearly always, and quick to tell
        return False
    levels = np.unique(channel)
    if len(levels) > _FEWEST_LEVELS:
        return False
    # A tone may repeat a few values too, but then each has at most two successors.
    some = levels.searchsorted(channel[:4096])
    steps = np.unique(some[1:] * len(levels) + some[:-1])
    return len(levels) == 2 or len(steps) > 2 * len(levels)


def clipped_share(channel: np.ndarray) -> float:
    """Clipping piles samples up at an extreme, more of them than lie just short of it."""
    low, high = channel.min(), channel.max()
    margin = 0.02 * (high - low)
    clipped = 0
    for at_limit, near in (
        (channel == high, np.count_nonzero(channel >= high - margin)),
        (channel == low, np.count_nonzero(channel <= low + margin)),
    ):
        count = np.count_nonzero(at_limit)
        if count < max(8, len(channel) // 10_000) or 2 * count <= near:
            continue
        # A pure tone also returns to the same peak, but has few values and no flat tops.
        flat_tops = (at_limit[2:] & at_limit[1:-1] & at_limit[:-2]).any()
        if flat_tops or 4 * len(np.unique(channel[:4096])) > len(channel[:4096]):
            clipped += int(count)
    return clipped / len(channel)
