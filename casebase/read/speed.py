"""The shaft speed that a file gives: in its name, in a setting, or as a tachometer channel."""

import re

import numpy as np

from casebase.cells.numbers import to_number
from casebase.cells.text import quoted, words_of
from casebase.errors import InputError
from casebase.model import Tachometer
from casebase.read.signal import Signal
from casebase.read.units import split_unit

_TO_RPM = {"rpm": 1, "r/min": 1, "1/min": 1, "rev/min": 1, "cpm": 1, "hz": 60, "rps": 60}
_SPEED = r"((shaft|motor|running|rotor|machine|rotation(al)?|rotating) )?(speed|rpm)"
_TACHOMETER = re.compile(r"(.* )?(tach(o|ometer)?|key ?phasor)( .*)?")
_NUMBER = r"\d{1,2}[,.]\d{3}|\d+(?:\.\d+)?"
_BEFORE_RPM = re.compile(rf"(?<![\d.,])({_NUMBER})([ _-]?)rpm(?![a-z])", re.IGNORECASE)
_AFTER_RPM = re.compile(rf"(?<![a-z])rpm[ _=-]?({_NUMBER})", re.IGNORECASE)
_FEWEST_TURNS, _TIMED_SAMPLES = 3, 600
_LOWEST_IN_NAME = 30  # a smaller number beside "rpm" counts runs or machines


def stated_rpm(name: str, value: float) -> float | None:
    """The speed that a setting such as RPM = 1050 or "Shaft speed (Hz)" = 17.5 gives."""
    factor = _rpm_per_unit(name)
    return value * factor if factor and 0 < value < np.inf else None


def rpm_in_name(name: str) -> float | None:
    """As in pump_1050rpm.wav or RPM1050.csv."""
    before, after = _BEFORE_RPM.search(name), _AFTER_RPM.search(name)
    # In P-101_rpm1050, the number that touches the word is the speed.
    found = before if before and not (before[2] and after) else after
    rpm = found and to_number(re.sub(r"^(\d\d?)[,.](\d{3})$", r"\1\2", found[1]))
    return rpm if rpm and rpm >= _LOWEST_IN_NAME else None


def is_tachometer(signal: Signal) -> bool:
    """Whether a channel's name or unit says that it holds pulses or speeds."""
    named = _TACHOMETER.fullmatch(" ".join(words_of(signal.name)))
    values = signal.samples.real[:10_000]
    # A "speed" that swings about zero is a vibration's velocity.
    return bool(named or (_channel_factor(signal) and np.sum(values < 0) < np.sum(values > 0) / 4))


def is_pulse_train(samples: np.ndarray) -> bool:
    """Whether a channel only switches between two levels, as no vibration does."""
    some = samples[:200_000].real
    low, high = np.quantile(some, [0.0005, 0.9995])
    middle = np.abs(some - (low + high) / 2) < 0.3 * (high - low)
    at_top = np.mean(some > high - 0.1 * (high - low)) + np.mean(some < low + 0.1 * (high - low))
    return bool(middle.mean() < 0.02 and at_top > 0.9 and len(_edges(some)) > _FEWEST_TURNS)


def read_tachometer(
    name: str, signal: Signal, rate: float, pulses_per_turn: float | None
) -> Tachometer:
    samples = np.asarray(signal.samples.real, np.float32)
    known = np.flatnonzero(np.isfinite(samples))
    factor = _channel_factor(signal)
    if factor and len(known) and samples[known].min() > 0 and not _swings(samples[known]):
        some = known[:: len(known) // 100_000 + 1]
        return Tachometer(some / rate, factor * samples[some].astype(float), counted=True)
    times = _edges(samples[known]) if len(known) else np.zeros(0)
    times = np.interp(times, np.arange(len(known)), known) / rate if len(times) else times
    every = max(round(pulses_per_turn or 1), 1)
    if len(times) > _FEWEST_TURNS * every:
        gaps = np.diff(times)
        nearby = np.lib.stride_tricks.sliding_window_view(np.pad(gaps, 3, "reflect"), 7)
        # A pulse may be missed or doubled; the gaps around it show how many there should be.
        pulses = gaps / np.median(nearby, axis=1)
        if np.mean(np.abs(pulses - 1) < 0.2) > 0.8:
            counts = np.r_[0, np.cumsum(np.where(pulses < 0.7, pulses, np.rint(pulses)))]
            # An edge is known to a sample, so speeds are taken over some hundred samples.
            turns_each = min(_TIMED_SAMPLES / (every * gaps.mean() * rate), len(gaps) / every / 4)
            every *= max(int(turns_each), 1)
            turns = np.interp(np.arange(0, counts[-1], every), counts, times)
            rpm = 60 * every / (pulses_per_turn or 1) / np.diff(turns)
            return Tachometer((turns[1:] + turns[:-1]) / 2, rpm, pulses_per_turn is not None)
    raise InputError(
        f"{name}: the tachometer channel {quoted(signal.name)} shows no regular pulses and no"
        " speed. Check the pickup, and that the machine ran."
    )


def _rpm_per_unit(title: str) -> float | None:
    name, unit = split_unit(title)
    words, unit = words_of(name), unit.casefold()
    if not unit and words and words[-1] in _TO_RPM:
        unit = words[-1]
        words = words if unit == "rpm" else words[:-1]
    if re.fullmatch(rf"{_SPEED}( rpm)?|\w \d+ rpm", " ".join(words)):
        return _TO_RPM.get(unit or "rpm")
    return None


def _channel_factor(signal: Signal) -> float | None:
    """What turns the channel into rpm, if its values may be speeds."""
    title = signal.name.rpartition("/")[2] if signal.group else signal.name
    unit = (signal.unit or split_unit(title)[1]).strip().casefold()
    return 1 if unit == "rpm" else _rpm_per_unit(title)


def _swings(samples: np.ndarray) -> bool:
    return bool(samples.min() < 0.2 * samples.max() and len(_edges(samples)) > _FEWEST_TURNS)


def _edges(samples: np.ndarray) -> np.ndarray:
    """Where the channel rises through its middle, in samples. Noise on an edge counts once."""
    low, high = np.quantile(samples[:: len(samples) // 1_000_000 + 1], [0.0002, 0.9998])
    middle, margin = (low + high) / 2, (high - low) / 6
    clear = np.flatnonzero(np.abs(samples - middle) > margin)
    above = samples[clear] > middle
    rising = np.flatnonzero(above[1:] & ~above[:-1])
    start, end = clear[rising], clear[rising + 1]
    edges: np.ndarray = start + (end - start) * (
        (middle - samples[start]) / (samples[end] - samples[start])
    )
    return edges
