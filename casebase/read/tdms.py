"""TDMS, the binary format of LabVIEW."""

import io
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from casebase.cells.rates import seconds_in
from casebase.cells.text import quoted
from casebase.decoding import parsing
from casebase.limits import check_samples
from casebase.read.axes import along_time
from casebase.read.captures import Block, with_blocks
from casebase.read.frequency_axis import along_frequency, axis_unit
from casebase.read.rate import rate_in_file
from casebase.read.settings import with_settings
from casebase.read.signal import SPECTRUM, UNIT_CHANGES, UNSCALED, Axis, Signal, cut_off
from casebase.read.units import split_unit

Changes = dict[int, dict[str, Any]]  # the properties that were set before each of these samples
_MOST_SCALES = 1000
_SECOND = np.timedelta64(1, "s")


def read_tdms(name: str, data: bytes) -> list[Signal]:
    from nptdms import TdmsFile

    signals = []
    with parsing(name, "TDMS"), _logged() as log, TdmsFile.open(io.BytesIO(data)) as file:
        check_samples(name, sum(len(c) for group in file.groups() for c in group.channels()))
        changes, end = _history(data)
        whole = end == len(data) and not file.file_status.incomplete_final_segment
        for group in file.groups():
            for part in (file, group, *group.channels()):
                # The library would loop over a damaged count for minutes.
                if part.properties.get("NI_Number_Of_Scales", 0) > _MOST_SCALES:
                    raise ValueError("too many scales")
            siblings: dict[int, list[Signal]] = {}
            for channel in filter(len, group.channels()):
                signal = _signal(channel, changes[channel.path], log)
                properties = {**file.properties, **group.properties, **channel.properties}
                settings = [each for each in properties.items() if not each[0].startswith("NI_")]
                # A rate that was noted for the file yields to the channel's own.
                own = rate_in_file(signal) if _is_timed(signal) else None
                [signal] = with_settings(name, [replace(signal, rate=own)], settings)
                signal = replace(signal, rate=None, rates=()) if _is_timed(signal) else signal
                siblings.setdefault(len(channel), []).append(signal)
            for alike in siblings.values():
                timed = any(_is_timed(each) or each.unusable == SPECTRUM for each in alike)
                signals += _with_axes(alike, timed)
            empty = (f"{group.name}/{c.name}" for c in group.channels() if not len(c))
            signals += [Signal(each, np.zeros(0), group.name, unusable="no data") for each in empty]
    complaints = [f"{name} may be damaged: {quoted(text)}." for text in dict.fromkeys(log)]
    warnings = tuple(complaints[:3]) if whole else cut_off(name)
    return [each.warned(*warnings) for each in signals]


def _is_timed(signal: Signal) -> bool:
    return signal.step not in (None, 1) or signal.times is not None


def _with_axes(alike: list[Signal], timed: bool) -> list[Signal]:
    """A channel's own step is a stated rate, against which a time channel is checked."""
    before, signals = {each.name: each for each in alike}, []
    for signal in along_time(alike):
        own = before[signal.name]
        if own.times is None and signal.times is not None:
            own = replace(signal, rate=rate_in_file(own))
        signals.append(own)
    return signals if timed else along_frequency(signals)


@contextmanager
def _logged() -> Iterator[list[str]]:
    """The library only logs what it cannot read or scale, and goes on."""
    from nptdms.log import log_manager

    log: list[str] = []
    thread = threading.get_ident()

    def take(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.WARNING:
            log.append(record.getMessage())
        return record.thread != thread

    for logger in (loggers := list(log_manager.loggers.values())):
        logger.addFilter(take)
    try:
        yield log
    finally:
        for logger in loggers:
            logger.removeFilter(take)


def _history(data: bytes) -> tuple[dict[str, Changes], int]:
    """By channel, and where the last segment ends. The library keeps only a last value."""
    from nptdms.reader import TdmsReader

    changes: dict[str, Changes] = defaultdict(lambda: defaultdict(dict))
    ends = [0]

    class Reader(TdmsReader):
        def _read_segment_metadata(self, *arguments: Any) -> Any:
            segment, properties = super()._read_segment_metadata(*arguments)
            ends.append(segment.next_segment_pos)
            for path, pairs in (properties or {}).items():
                known = self.object_metadata.get(path)
                changes[path][known.num_values if known else 0].update(pairs)
            return segment, properties

    Reader(io.BytesIO(data)).read_metadata()
    return changes, ends[-1]


def _signal(channel: Any, changes: Changes, log: list[str]) -> Signal:
    logged, settings, values = len(log), channel.properties, channel[:]
    unit = str(settings.get("unit_string") or settings.get("NI_UnitDescription", ""))
    label = f"{channel.name} [{unit}]" if unit else channel.name
    name = f"{channel.group_name}/{channel.name}"
    signal = Signal(name, values, channel.group_name, unit=unit, label=label)
    nothing = Signal(name, np.zeros(0), channel.group_name)
    if unknown := [text for text in log[logged:] if text.startswith("Unsupported scale")]:
        del log[logged:]
        return replace(nothing, unusable=f"{UNSCALED} ({unknown[0].partition(': ')[2]})")
    if values.dtype.kind == "M":
        return replace(signal, samples=(values - values[0]) / _SECOND, label="time (s)")
    if values.dtype.kind not in "iufcb":
        return replace(nothing, unusable="text")
    changes = {at: each for at, each in changes.items() if at < len(values)}
    for key in settings:
        earlier = {str(each[key]) for each in changes.values() if key in each}
        if key.startswith(("NI_Scal", "unit_string")) and len(earlier) > 1:
            why = UNIT_CHANGES if key == "unit_string" else f"{UNSCALED} ({key} changes partway)"
            return replace(nothing, unusable=why)
    signal = replace(signal, samples=values.astype(float)) if values.dtype == bool else signal
    step, title = settings.get("wf_increment"), str(settings.get("wf_xname", ""))
    stated = str(settings.get("wf_xunit_string", "")) or split_unit(title)[1]
    if (along := axis_unit(stated) or axis_unit(title)) or np.iscomplexobj(values):
        lines = settings.get("wf_start_offset", 0) + (step or 0) * np.arange(len(values))
        return replace(signal, unusable=SPECTRUM, axis=Axis(lines, along) if step else None)
    if not step:
        return signal
    blocks = _blocks(changes, len(values), step, seconds_in(stated) or 1)
    return with_blocks(replace(signal, time_unit=stated), blocks)


def _blocks(changes: Changes, length: int, last_step: float, seconds: float) -> list[Block]:
    steps = {each["wf_increment"] for each in changes.values() if "wf_increment" in each} - {0, 1}
    firsts = sorted({0, *changes})
    blocks: list[Block] = []
    now: dict[str, Any] = {"wf_increment": last_step}
    origin: Any = None
    start: Any = None
    for first, end in zip(firsts, [*firsts[1:], length], strict=True):
        now |= changes.get(first, {})
        before, start = start, now.get("wf_start_offset", 0.0)
        if hasattr(now.get("wf_start_time"), "as_datetime64"):
            stamp = now["wf_start_time"].as_datetime64()
            origin = stamp if origin is None else origin
            start += (stamp - origin) / _SECOND / seconds
        step = now["wf_increment"] if len(steps) > 1 else last_step
        blocks.append(Block(end - first, step, None if start == before else start))
    return blocks
