"""What a file's header lines, properties and single values say about its channels."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from casebase.cells.numbers import OTHER_MARK, to_number
from casebase.cells.rates import hertz_in, seconds_in
from casebase.cells.text import listed, quoted
from casebase.read.axes import rises
from casebase.read.frequency_axis import (
    HZ_PER_UNIT,
    UNSTATED,
    axis_unit,
    like_amplitudes,
    unit_as_axis,
)
from casebase.read.header import AMOUNT, Setting, by_channel, is_unit, key_of
from casebase.read.signal import SPECTRUM, Axis, Signal
from casebase.read.speed import is_tachometer, stated_rpm
from casebase.read.units import familiar_unit, split_unit, unit_named

_RATE = (
    r"fs|sr|srate|odr|(?!m(ax|in))(.* )?((sampl(e|ing)|scan|acquisition) ?(rate|freq|frequency)s?"
    r"|abtast(rate|frequenz)|échantillonnage)"
)
_INTERVAL = r"dt|delta [tx]|t ?interval|(.* )?sampl(e|ing) ?(interval|period)|(time|x) ?increment"
_DECIMATION = r"(decim(ation)?|down ?sampl(e|ing))( factor| ratio)?"
_LENGTH = r"(number of|no of|num|n|total)? ?(samples|(data )?points|pts)( per channel)?"
_LENGTH += r"|record length|sample count"
_LINE_STEP = r"df|(delta|δ) ?f(req(uency)?)?|(freq(uency)?|line) (resolution|step|spacing)"
_FIRST_LINE = r"[xf] 0|(x|f|freq(uency)?) ?(start|min)|start (x|freq(uency)?)"
_AXIS_UNIT = r"(t|time|x)( axis)? ?unit"
_LINE_UNIT = r"(x|f|freq(uency)?)( axis)? ?unit"
_VALUE_UNIT = r"(y( axis)?|data|signal|channel|engineering|vertical)? ?unit"
_FILL = r"(fill|missing|no ?data) ?value|no ?data"
_COUNT = r"(?:counts?|lsbs?|bits?|digits?)"
_SCALE = (
    r"(?!last|time|x |horizontal)(.* )?(scale|scaling|sensitivity|multiplier|divisor|slope|gain|lsb"
    r"|conversion|cal(ib(ration)?)?)( ?factor| constant| coefficient)?s?|factor|y ?mult"
)
_PER_COUNT = rf"(?i:{_COUNT}(?: ?/ ?| per | )(.+)|(.+?)(?: ?/ ?| per | ){_COUNT})"
_OF_CHANNELS = "|".join((_RATE, _INTERVAL, _DECIMATION, _VALUE_UNIT, _SCALE, _PER_COUNT))


class Amount(NamedTuple):
    key: str
    number: float
    unit: str


class _Said:
    """The settings of one channel, found by the pattern of their names."""

    def __init__(self, settings: list[tuple[str, str]], decimal: str) -> None:
        self._texts = [(key_of(key), text) for key, text in settings]
        units = dict(self._texts)
        found = filter(None, (_amount(key, text, decimal) for key, text in settings))
        self.amounts = [a._replace(unit=a.unit or units.get(f"{a.key} unit", "")) for a in found]
        self.axis_unit = next(self.texts(_AXIS_UNIT), "")
        self.length = min((a.number for a in self(_LENGTH) if not is_unit(a.unit)), default=0)

    def texts(self, pattern: str) -> Iterator[str]:
        return (text for key, text in self._texts if re.fullmatch(pattern, key))

    def __call__(self, pattern: str) -> list[Amount]:
        return [each for each in self.amounts if re.fullmatch(pattern, each.key)]


def is_per_channel(key: str) -> bool:
    """Whether a short list under this name is a setting with a value for each channel."""
    return bool(re.fullmatch(f"({_OF_CHANNELS})( k?hz)?", key_of(key)))


def stated_length(settings: list[Setting], decimal: str) -> float:
    return _Said([(key, str(value)) for key, value in settings], decimal).length


def with_settings(
    name: str, signals: list[Signal], settings: Iterable[Setting], decimal: str = "."
) -> list[Signal]:
    """The settings fill in what the signals lack. `decimal` is the mark in the file's cells."""
    if not (signals and (settings := list(settings))):
        return signals
    channels = [each for each in signals if not unit_as_axis(each, signals)]
    found = {}
    for signal, own in zip(channels, by_channel(settings, channels), strict=True):
        said = _Said(own, decimal)
        speeds = {stated_rpm(f"{k} ({unit})" if unit else k, n) for k, n, unit in said.amounts}
        speeds.discard(None)
        one = replace(signal, rpm=signal.rpm or (speeds.pop() if len(speeds) == 1 else None))
        one = _with_scale(name, _with_unit(name, one, said), said)
        one = _with_rate(name, one, said)
        # Beside a column of frequencies, a count of samples is of the waveform that it came from.
        found[signal] = _with_extent(name, one, said) if channels == signals else one
    # The rest are frequencies, whose unit may be a setting too.
    units = (str(v) for k, v in settings if re.fullmatch(_LINE_UNIT, key_of(k)))
    unit = next(filter(None, map(axis_unit, units)), None)
    for each in signals:
        if unit and each not in found and axis_unit(each.label) == UNSTATED:
            found[each] = replace(each, label=f"{each.label} ({unit})")
    return [found.get(each, each) for each in signals]


def _with_rate(name: str, signal: Signal, said: _Said) -> Signal:
    # A bare "rate" is as often that of the shaft.
    stated = said(_RATE) + [each for each in said("rate") if "s" in each.unit.lower()]
    rates = [n * size for _, n, unit in stated if n > 0 and (size := hertz_in(unit or "Hz"))]
    for _, step, unit in said(_INTERVAL):
        unit = unit or said.axis_unit
        sizes = [seconds_in(unit)] if unit else [1, 1e-3, 1e-6]
        rounded = (size and rounds_to(1 / rate / size, step) for rate in rates for size in sizes)
        if step > 0 and sizes[0] and not any(rounded):
            rates.append(1 / (step * sizes[0]))
    # No convention says whether a rate is that before or after decimation.
    rates += [rate / max(n, 1 / n) for _, n, _ in said(_DECIMATION) for rate in rates]
    signal = replace(signal, time_unit=signal.time_unit or said.axis_unit)
    if signal.rate or signal.rates or not rates:
        own = signal.rate
        others = [each for each in rates if own and not math.isclose(each, own, rel_tol=0.005)]
        note = "{} also states a rate of {:g} Hz; the channel's own {:g} Hz was used."
        return signal.warned(*(note.format(name, each, own) for each in others[:1]))
    if math.isclose(min(rates), max(rates), rel_tol=0.005):
        return replace(signal, rate=rates[0])
    return replace(signal, rates=tuple(dict.fromkeys(rates)))


def rounds_to(exact: float, step: float) -> bool:
    digits = len(f"{step:e}".partition("e")[0].rstrip("0")) - 2
    return abs(exact / step - 1) < (0.1 if float(f"{exact:.{digits}e}") == step else 0.005)


def _with_extent(name: str, signal: Signal, said: _Said) -> Signal:
    """As a spectrum, if the settings give its lines. Else it should be as long as they say."""
    along, count = axis_unit(said.axis_unit), len(signal.samples)
    steps = said(_LINE_STEP) + [each for each in said(_INTERVAL) if along or axis_unit(each.unit)]
    if signal.unusable or signal.axis:
        return signal
    # A waveform's header may also tell how the instrument would make a spectrum of it.
    if along or (steps and not said.axis_unit and like_amplitudes(signal.samples)):
        unit = along or axis_unit(steps[0].unit) or "Hz"
        start, step = (
            _in_unit(each[0], unit) if each else 0 for each in (said(_FIRST_LINE), steps)
        )
        lines = Axis(start + step * np.arange(count), unit) if step else None
        return replace(signal, unusable=SPECTRUM, axis=lines, times=None)
    if (stated := said.length) > count and not like_amplitudes(signal.samples):
        return signal.warned(f"{name} may be cut off: it has {count:,} of {stated:,.0f} samples.")
    return signal


def _in_unit(amount: Amount, unit: str) -> float:
    own = axis_unit(amount.unit) or unit
    return amount.number * HZ_PER_UNIT.get(own, 1) / HZ_PER_UNIT.get(unit, 1)


def _with_unit(name: str, signal: Signal, said: _Said) -> Signal:
    if fills := [n for text in said.texts(_FILL) if (n := to_number(text))]:
        is_fill = np.isin(signal.samples, np.r_[fills, np.array(fills, np.float32)])
        signal = replace(signal, samples=np.where(is_fill, np.nan, signal.samples))
    texts = [] if signal.are_counts else list(filter(None, said.texts(_VALUE_UNIT)))
    words = (text.replace(" / ", "/").split()[0] for text in texts)
    # "Unit A" is a machine.
    units = {unit_named(w): w for w in words if familiar_unit(w) and (w[1:] or w in "gGV")}
    if len(units) > 1 and not signal.unit:
        which = listed(list(units.values()))
        return signal.warned(
            f"{name} states the units {which}, but not for which channel. Give unit."
        )
    # A spectrum's amplitude is read from the notes.
    notes = (*(f"unit: {text}" for text in texts[:1] if text[1:] or units), *signal.notes)
    return replace(signal, unit=signal.unit or next(iter(units.values()), None), notes=notes)


def _with_scale(name: str, signal: Signal, said: _Said) -> Signal:
    """Only a scale that names its counts says whether it multiplies or divides."""
    scales = [each for each in said(_SCALE) if each.number != 1 or each.unit]
    scales += filter(_per_count, said.amounts)
    if not scales or signal.unusable or rises(signal.samples.real) or is_tachometer(signal):
        return signal
    are_counts, own = not np.any(signal.samples.real[:10_000] % 1 > 0), unit_named(signal.unit)
    known = set(filter(None, map(_per_count, scales)))
    # Whole numbers of mg may have been scaled already.
    if are_counts and len(known) == 1 and (not own or own.factor >= 1):
        size, unit = known.pop()
        label = signal.label and f"{signal.label} [{unit}]"
        return replace(signal, samples=signal.samples * size, unit=unit, label=label)
    if not are_counts:  # a sensor's mV/g and an amplifier's range are noted beside scaled values
        noted = "(?i)v/|pc/|full|vertical" + "|gain" * (not own)
        scales = [each for each in scales if not re.search(noted, each.key + each.unit)]
    if not scales:
        return signal
    held = "raw counts, in no unit unless you give one" if are_counts else "taken to be scaled"
    kept = None if are_counts else signal.unit
    return replace(signal, unit=kept, unit_in_doubt=True, are_counts=are_counts).warned(
        f"{name}: its setting {quoted(scales[0].key)} was not applied, and its values are {held}. "
        "Export scaled values, or say what they are in, as in --set unit=mg."
    )


def _per_count(scale: Amount) -> tuple[float, str] | None:
    """The size and unit of a count, from "Counts per g: 2048" or "Sensitivity: 0.061 mg/LSB"."""
    for text in (scale.unit, scale.key):
        if found := re.fullmatch(_PER_COUNT, text):
            size, unit = (1 / scale.number, found[1]) if found[1] else (scale.number, found[2])
            return (size, unit) if familiar_unit(unit) else None
    return None


def _amount(key: str, text: str, decimal: str) -> Amount | None:
    """The unit may stand in the name, as in fs_khz."""
    if not (found := AMOUNT.match(text)):
        return None
    key, unit = split_unit(key)
    *words, last = key_of(key).split() or [""]
    if unit or not (words and is_unit(last)):
        words, last = [*words, last], unit
    key, unit = " ".join(words).removesuffix(" in"), (found[2] or last).strip("([")
    # Of 1,485 and 1.485: speeds in rpm are whole, and 2,048 kHz or ms has decimals.
    *ratio, digits = re.split(" ?[:/] ?", found[1])
    mark = "," if "," in digits else "."
    if stated_rpm(f"{key} ({unit or 'rpm'})", 1) == 1:
        decimal = OTHER_MARK[mark]
    elif not ratio and ((hertz_in(unit) or 1) > 1 or seconds_in(unit)):
        decimal = mark
    number = to_number(digits, decimal) or to_number(digits)
    return Amount(key, 1 / number if ratio else number, unit) if number else None
