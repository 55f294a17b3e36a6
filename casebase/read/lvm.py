"""LabVIEW's measurement files in text."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from casebase.cells.dates import EPOCH
from casebase.decoding import parsing, text_of
from casebase.read.captures import Block, with_blocks
from casebase.read.frequency_axis import UNSTATED, axis_unit
from casebase.read.rate import rate_in_file
from casebase.read.settings import rounds_to
from casebase.read.signal import SPECTRUM, UNIT_CHANGES, Axis, Signal, cut_off
from casebase.read.units import split_unit

Segment = dict[str, Any]
_LAST_PLACE = 1e-6  # of a step that is written as 0.000039
_FEWEST_TIMES = 32  # to show a rate despite their rounding


def read_labview_text(name: str, data: bytes) -> list[Signal]:
    import lvm_read

    with text_of(name, data) as stream:
        text = stream.read()
    rounded = bool(re.search(r"\nDelta_X.0[.,]\d{6}\s", text))
    # The library takes half a number, and fails on half a header.
    *_, before, last = ["", *text[-1000:].split("\n")]
    end = len(text) - (len(last) if len(last) < len(before) - 1 else 0)
    if (header := text.rfind("\nChannels")) > text.rfind("\nX_Value") > 0:
        end = text.rfind("\n", 0, header) + 1
    with parsing(name, "LabVIEW text"):
        file = lvm_read.read_str(text[:end])
        # A logger starts a new segment at each write; those of the same channels are one signal.
        runs: dict[tuple[str, ...], list[Segment]] = {}
        whole = not text[end:].strip()
        for segment in (file[at] for at in range(file["Segments"])):
            rows = len(segment.get("data", ()))
            whole &= rows >= np.nan_to_num(segment.get("Samples", [0])).max(initial=0)
            if rows:
                runs.setdefault(tuple(segment["Channel names"]), []).append(segment)
        return [
            replace(signal, warnings=() if whole else cut_off(name))
            for number, (titles, segments) in enumerate(runs.items())
            for signal in _signals(titles, segments, str(number) * (len(runs) > 1), rounded)
        ]


def _signals(
    titles: tuple[str, ...], segments: list[Segment], group: str, rounded: bool
) -> list[Signal]:
    signals = []
    x_column = None
    for at, title in enumerate(titles):
        if title == "X_Value":
            x_column = at
        elif title != "Comment":
            # Settings stand above their column, but the first column holds the settings' names.
            place = at - (titles[0] == "X_Value")
            parts = [_channel(segment, at, x_column, place) for segment in segments]
            signals.append(_joined(title, group, parts, rounded))
    return signals


def _channel(segment: Segment, column: int, x_column: int | None, place: int) -> Segment:
    lists = {key: each for key, each in segment.items() if isinstance(each, list)}
    own = {key: each[place] for key, each in lists.items() if place < len(each)}
    values = segment["data"][:, column]
    length = len(values) - int(np.argmax(~np.isnan(values[::-1])))  # beside a longer channel
    own["values"] = values[:length]
    if x_column is not None and not np.isnan(x := segment["data"][:length, x_column]).all():
        own["x"] = x
    with suppress(KeyError, ValueError):
        stamp = f"{own['Date'].replace('/', '-')} {own['Time']}"
        own["stamp"] = (datetime.fromisoformat(stamp) - EPOCH).total_seconds()
    return own


def _joined(title: str, group: str, parts: list[Segment], rounded: bool) -> Signal:
    first, values = parts[0], np.concatenate([part["values"] for part in parts])
    unit, step = first.get("Y_Unit_Label"), np.nan_to_num(first.get("Delta_X", 0))
    dimension, stated = split_unit(first.get("X_Dimension") or "time")
    stated = first.get("X_Unit_Label") or stated or dimension * (dimension.lower() != "time")
    signal = Signal(title, values, group, unit=unit, time_unit=stated)
    if any(part.get("Y_Unit_Label") != unit for part in parts):
        return replace(signal, unusable=UNIT_CHANGES)
    has_x = all("x" in part for part in parts)
    x = [
        part["x"] if has_x else part.get("X0", 0) + step * np.arange(len(part["values"]))
        for part in parts
    ]
    if along := axis_unit(stated):
        lines = (
            Axis(np.concatenate(x), "Hz" if along == UNSTATED else along) if has_x or step else None
        )
        return replace(signal, unusable=SPECTRUM, axis=lines, label=f"{title} [{unit}]")
    # Where every segment counts from the same X, its time of day says when it began.
    offsets, stamps = [each[0] for each in x], [part.get("stamp", 0) for part in parts]
    by_stamps = len(set(offsets)) == 1 and len(set(stamps)) > 1
    steps = [part.get("Delta_X", step) for part in parts]
    if has_x and step > 0 and len(set(steps)) == 1 and len(x[0]) >= _FEWEST_TIMES:
        # X has more digits than Delta_X, which therefore counts only where it contradicts X.
        said, shown = (rate_in_file(replace(signal, step=step, times=t)) for t in (None, x[0]))
        if said and shown and not rounds_to(step * said / shown, step):
            signal = replace(signal, rate=said)
    if has_x and not (by_stamps and step > 0):
        firsts = np.cumsum([len(each) for each in x[:-1]])
        breaks = firsts[np.diff(np.nan_to_num(steps)) != 0].tolist()
        return replace(signal, times=np.concatenate(x), breaks=tuple(breaks))
    if not step > 0:
        return signal
    if has_x:
        steps = [np.ptp(xs) / (len(xs) - 1) if xs[1:].any() else step for xs in x]
    elif rounded:
        signal = replace(signal, rounding=_LAST_PLACE / 2 / step)
    starts = stamps if by_stamps else offsets if len(set(offsets)) > 1 else [None] * len(parts)
    return with_blocks(signal, list(map(Block, map(len, x), steps, starts)))
