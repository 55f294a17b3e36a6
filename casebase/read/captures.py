"""A channel that was recorded several times, or at several rates, as captures to choose from."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from casebase.counting import counted
from casebase.errors import ChoiceError, InputError
from casebase.limits import MIN_SAMPLES
from casebase.read.axes import rises
from casebase.read.channels import choose
from casebase.read.rate import MOST_LOST, is_even, rate_in_file, unrounded
from casebase.read.signal import Signal

_CHOICE = re.compile(r"(?i)\bcapture ?(\d{1,6})\b[/;, ]*")
_OTHER_RATE = 1.15  # the times of a closer one are followed by resampling


class Block(NamedTuple):
    """Samples that were written in one go. Without a `start`, they follow those before."""

    length: int
    step: float
    start: float | None


def with_blocks(signal: Signal, blocks: list[Block]) -> Signal:
    """With one step if the blocks join up, and else with the time of each sample."""
    shifts, due = [], None
    for length, step, start in blocks:
        shifts.append(0.0 if start is None or due is None else start - due)
        start = due if start is None else start
        due = None if start is None else start + length * step
    lengths, steps = np.array([block[:2] for block in blocks]).T
    # No block begins before the last has ended, so a small overlap shows how exact the clock is.
    shift, spans = np.array(shifts), np.roll(lengths * steps, 1)
    jitter = -shift[shift > -spans / 2].min(initial=0)
    shift[np.abs(shift) <= np.maximum(2 * jitter, steps / 2 + signal.rounding * spans)] = 0
    firsts = np.r_[0, np.cumsum(lengths[:-1])].astype(int)
    breaks = firsts[1:][~np.isclose(steps[1:], steps[:-1], 1e-3, 0)]
    if not (shift.any() or len(breaks)):
        return replace(signal, step=float(steps[0]))
    starts = np.r_[0, np.cumsum(lengths * steps)[:-1]] + np.cumsum(shift)
    times = [
        at + np.arange(each.length) * each.step for at, each in zip(starts, blocks, strict=True)
    ]
    return replace(signal, times=np.concatenate(times), breaks=tuple(breaks.tolist()))


def as_captures(name: str, signals: list[Signal]) -> list[Signal]:
    """Each waveform in time order, and in its place its unbroken parts if it has several."""
    found = []
    for signal in signals:
        timed = signal.times is not None and not signal.unusable
        found += _split(name, _in_order(name, signal)) if timed else [signal]
    return found


def _part(signal: Signal, rows: slice | np.ndarray) -> Signal:
    key = signal.key and replace(signal.key, samples=signal.key.samples[rows])
    times = np.asarray(signal.times)[rows]
    return replace(signal, samples=signal.samples[rows], times=times, key=key)


def _in_order(name: str, signal: Signal) -> Signal:
    timed = np.isfinite(times := np.asarray(signal.times))
    if not (timed.any() and np.ptp(times[timed])):
        return replace(signal, times=None)  # the day, say
    # A channel beside a longer one ends in rows that hold neither time nor value.
    lost = int(np.sum(~timed & ~np.isnan(signal.samples)))
    if not timed.all() and lost <= MOST_LOST * len(times):
        rows = counted(lost, "row without a time was", "rows without a time were")
        warnings = signal.warnings + (f"{name}: {rows} left out.",) * bool(lost)
        signal, times = replace(_part(signal, timed), warnings=warnings), times[timed]
    return _part(signal, slice(None, None, -1)) if rises(times[::-1]) else signal


def _split(name: str, signal: Signal) -> list[Signal]:
    if signal.times is None:
        return [signal]
    times = signal.times if signal.breaks else unrounded(signal.times)
    signal = replace(signal, times=times)
    if not signal.breaks and is_even(times):
        return [signal]
    stated = pairwise((0, *signal.breaks, len(times)))
    parts = [_part(signal, span) for start, end in stated for span in _unbroken(times, start, end)]
    long = [part for part in parts if len(part.samples) >= MIN_SAMPLES]
    lost = len(times) - sum(len(part.samples) for part in long)
    if len(parts) == 1 or lost > len(times) / 2:
        return [signal]
    warnings = signal.warnings
    if lost:
        strays = counted(lost, "sample stands", "samples stand")
        warnings += (f"{name}: {strays} apart from the rest in time, and went unused.",)
    long = [replace(part, times=unrounded(np.asarray(part.times))) for part in long]
    rates = [rate_in_file(replace(part, rate=None)) or 1 for part in long]
    rate = signal.rate if max(rates) < _OTHER_RATE * min(rates) else None  # else true of only one
    numbered = enumerate(long, 1 if long[1:] else 0)
    return [replace(part, capture=n, rate=rate, warnings=warnings) for n, part in numbered]


def _unbroken(times: np.ndarray, start: int, end: int) -> Iterator[slice]:
    spans = [(start, end)]
    while spans:
        start, end = spans.pop()
        if cuts := _cuts(np.diff(times[start:end])):
            spans += reversed(list(pairwise((start, *(start + at for at in cuts), end))))
        else:
            yield slice(start, end)


def _cuts(steps: np.ndarray) -> list[int]:
    """Where time starts again; else at gaps too long to fill; else where the rate changes."""
    if len(steps) < MIN_SAMPLES or not np.isfinite(steps).all():
        return []
    longest = 1.5 * np.quantile(steps[:: len(steps) // 100_000 + 1], 0.99)
    if not longest > 0:
        return []
    usual = np.minimum(steps, longest)
    lost = steps - usual
    if (restarts := steps < -MIN_SAMPLES / 8 * longest).any():
        return list(np.flatnonzero(restarts) + 1)
    if lost.sum() > MOST_LOST * steps.sum() > 0:
        return list(np.flatnonzero(lost >= lost.max() / 2) + 1)
    at = int(np.abs(np.cumsum(usual - usual.mean())).argmax()) + 1
    if min(at, len(steps) - at) < MIN_SAMPLES / 2:
        return []
    slow, fast = sorted((usual[:at].mean(), usual[at:].mean()), reverse=True)
    return [at + bool(lost[at])] if slow > _OTHER_RATE * fast else []


def one_capture(signals: list[Signal], channel: str | None) -> tuple[list[Signal], str | None, int]:
    """Those of the capture that `channel` names, or of the first; the rest of it; that number."""
    named = {int(each) for each in _CHOICE.findall(channel or "")}
    numbers = {signal.capture for signal in signals} - {0}
    number = named.pop() if len(named) == 1 and named <= numbers else 0
    if numbers and channel:
        channel = _CHOICE.sub("", channel).strip("/;, ") or None
    return [each for each in signals if each.capture in (0, number or 1)], channel, number


def which_capture(
    name: str, signals: list[Signal], chosen: Signal, wanted: str | None
) -> InputError:
    rates = {each.capture: rate_in_file(each) for each in signals if each.name == chosen.name}
    choices = [f"capture {number}/{wanted or ''}".rstrip("/") for number in rates]
    shown = [f"'capture {n}'" + (f" ({rate:g} Hz)" if rate else "") for n, rate in rates.items()]
    message = (
        f"{name} holds {len(rates)} captures, set apart by a pause, a new start or another rate:"
        f" {', '.join(shown[:6])}{' and more' * (len(shown) > 6)}. {choose(choices[0])}"
    )
    return ChoiceError(message, "channel", choices)
