"""What a file's header lines, properties and single values say about its channels."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import starmap

import numpy as np

from casebase.cells.numbers import OTHER_MARK, to_number
from casebase.cells.text import quoted, words_of
from casebase.errors import InputError
from casebase.read.signal import Signal
from casebase.read.speed import stated_rpm
from casebase.read.units import familiar_unit, hertz_in, seconds_in, split_unit
from casebase.tables.sniffing import find_separator, split_line

Setting = tuple[str, object]  # a name and its value
_NUMBER = r"\.?\d(?:[.,'’]?\d|[ \xa0\u202f\u2009]\d{3}(?!\d))*\.?(?:[eE][-+]?\d+)?"
_UNIT = r"[(\[]?(?>(?:1?/ ?|per )?[\w%]+(?:(?: ?/ ?| per )\w+)?)(?!\s*[:=])"
_AMOUNT = re.compile(rf"({_NUMBER})[^\S\t]*({_UNIT})?")
_NAME = r"(?:[(\[]1/\w+|[^\d:=,;\t\"])+?"
_IN_LINE = re.compile(rf"[#%\s\"]*({_NAME})([\s:=,;\"]+)({_AMOUNT.pattern})")
_UNIT_LINE = re.compile(r"(?i)\W*([a-z _-]*units?)[\s:=,;\"]+([^\s,;\"]+)")
_RATE = re.compile(
    r"fs|sr|srate|odr|(?!m(ax|in))(.* )?((sampl(e|ing)|scan|acquisition) ?(rate|freq|frequency)"
    r"|abtast(rate|frequenz)|échantillonnage)"
)
_INTERVAL = re.compile(r"dt|delta [tx]|(.* )?sampl(e|ing) ?(interval|period)|time ?increment")
_TIME_UNIT = re.compile(r"(t|time|x)( axis)? ?unit")
_VALUE_UNIT = re.compile(r"(y( axis)?|data|signal|engineering)? ?unit")
_SCALE = re.compile(r"(.* )?(scale|scaling|sensitivity|multiplier|slope|lsb)( factor)?")


def settings_in(lines: Iterable[str]) -> Iterator[Setting]:
    """Such as "Sample rate: 12.8 kHz", "fs=1000, rpm=1480" and "Sample rate;12,8;kHz"."""
    for line in (line[:200].strip() for line in lines):
        if unit := _UNIT_LINE.match(line):
            yield unit[1], unit[2]
        name, *cells = split_line(line, find_separator([line]) or "\t")
        if cells and not re.search(r"[:=]\s*\d|\s\d+$", name) and _AMOUNT.match(cells[0]):
            for before, cell, after in zip([name, *cells], cells, [*cells[1:], ""], strict=False):
                name = name if _AMOUNT.match(before) or _is_unit(before) else before
                yield name.strip("#%:= "), f"{cell} {after}" if _is_unit(after) else cell
        else:
            for found in _IN_LINE.finditer(line):
                after = line[found.end() :].strip(',;"\t ')
                yield found[1].strip(), f"{found[3]} {after}" if _is_unit(after) else found[3]


def _is_unit(text: str) -> bool:
    return bool(hertz_in(text) or seconds_in(text) or text == "%")


def with_settings(
    name: str, signals: list[Signal], settings: Iterable[Setting], decimal: str = "."
) -> list[Signal]:
    """The settings fill in what the signals lack. `decimal` is the mark in the file's cells."""
    if not (texts := [(key, str(value).strip()) for key, value in settings]):
        return signals
    words = {" ".join(words_of(key)).replace("units", "unit"): text for key, text in texts}
    amounts = [each for key, text in texts if (each := _amount(key, text, decimal))]
    amounts = [(key, n, unit or words.get(f"{key} unit", "")) for key, n, unit in amounts]
    time_unit = next((t for key, t in words.items() if _TIME_UNIT.fullmatch(key)), "")
    rates = list(filter(None, starmap(_stated_rate, amounts)))
    steps = (
        n * (seconds_in(u or time_unit or "s") or 0)
        for k, n, u in amounts
        if _INTERVAL.fullmatch(k)
    )
    rates = rates or [1 / step for step in steps if step]
    if len(rates) != len(signals):  # else there is one for each channel
        if rates and not math.isclose(min(rates), max(rates), rel_tol=0.005):
            raise InputError(
                f"{name} states two sample rates: {min(rates):g} and {max(rates):g} Hz. Save it "
                "with only one."
            )
        rates = rates[:1] * len(signals)
    speeds = {stated_rpm(f"{key} ({unit})" if unit else key, n) for key, n, unit in amounts}
    speeds.discard(None)
    units = (t for key, t in words.items() if _VALUE_UNIT.fullmatch(key) and familiar_unit(t))
    unit = next((each for each in units if len(each) > 1 or each in "gG"), None)  # not "Unit A"
    scale = next((k for k, n, _ in amounts if _SCALE.fullmatch(k.casefold()) and n != 1), None)
    found = [
        replace(
            signal,
            rate=signal.rate or (rates[at] if rates else None),
            rpm=signal.rpm or (next(iter(speeds)) if len(speeds) == 1 else None),
            time_unit=signal.time_unit or time_unit,
            unit=signal.unit or unit,
        )
        for at, signal in enumerate(signals)
    ]
    return [_as_counts(name, each, scale) for each in found] if scale else found


def _as_counts(name: str, signal: Signal, scale: str) -> Signal:
    """No convention says whether such a scale multiplies or divides."""
    if not signal.unit or np.any(signal.samples.real[:10_000] % 1):
        return signal
    warning = (
        f"{name} holds raw counts, and its setting {quoted(scale)} was not applied: the unit "
        f"{signal.unit} was not used. Export scaled values to have their level judged."
    )
    return replace(signal, unit=None, warnings=(*signal.warnings, warning))


def _amount(key: str, text: str, decimal: str) -> tuple[str, float, str] | None:
    """The setting's words, number and unit. The unit may stand in the name, as in fs_khz."""
    if not (found := _AMOUNT.match(text)):
        return None
    key, unit = split_unit(key)
    words = words_of(re.sub(r"(?<=[_ ]k)Hz", "hz", key))
    if not unit and len(words) > 1 and _is_unit(words[-1]):
        unit = words.pop()
    key, unit = " ".join(words).removesuffix(" in"), (found[2] or unit).strip("([")
    # Of 1,485 and 1.485: speeds in rpm are whole, and 2,048 kHz or ms has decimals.
    mark = "," if "," in found[1] else "."
    if stated_rpm(f"{key} ({unit or 'rpm'})", 1) == 1:
        decimal = OTHER_MARK[mark]
    elif (hertz_in(unit) or 1) > 1 or seconds_in(unit):
        decimal = mark
    number = to_number(found[1], decimal) or to_number(found[1])
    return (key, number, unit) if number else None


def _stated_rate(key: str, number: float, unit: str) -> float | None:
    """None in a unit that is not known. A bare "rate" is as often that of the shaft."""
    named = _RATE.fullmatch(key) or (key == "rate" and "s" in unit.lower())
    return number * (hertz_in(unit or "Hz") or 0) if named else None
