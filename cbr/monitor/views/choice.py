"""Choosing the view that fits a stream's columns."""

import numpy as np

from casebase.cells.numbers import to_number
from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.model import MEASUREMENTS, RECORDING, SERIES
from casebase.names import field_named
from casebase.read.axes import is_counter
from casebase.read.signal import Signal
from casebase.read.speed import is_tachometer
from casebase.read.units import unit_in
from cbr.features.series import sensor_key
from cbr.monitor.clock import Clock
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.sources.source import Warn
from cbr.monitor.views.measurements import MeasurementView
from cbr.monitor.views.series import SeriesView
from cbr.monitor.views.view import View
from cbr.monitor.views.waveform import WaveformView


def view_for(
    examples: Examples,
    watching: Watching,
    titles: list[str],
    cells: list[str],
    open_ended: bool,
    warn: Warn,
    tell: Warn,
) -> View:
    """`cells` are the first row's. If `open_ended`, later rows may bring further sensors."""
    keys = list(map(sensor_key, titles))
    if twice := [title for at, title in enumerate(titles) if title and keys[at] in keys[:at]]:
        raise InputError(f"The stream has two columns named {quoted(twice[0])}. Rename one.")
    if watching.cycle and sensor_key(watching.cycle) not in keys:
        raise InputError(f"The stream has no column {watching.cycle}, only {listed(titles)}.")
    shared = {kind: examples.sensors(kind).keys() & keys for kind in (SERIES, MEASUREMENTS)}
    kind = max(shared, key=lambda kind: len(shared[kind]))
    is_named = bool(shared[SERIES]) or len(shared[kind]) * 2 >= (1 if open_ended else len(titles))
    if RECORDING in examples.kinds and not is_named:
        return _waveform_view(examples, watching, titles, cells)
    if not shared[kind]:
        raise InputError(
            f"The stream's columns ({listed(titles)}) are none of the base's sensors"
            f" ({listed(list(examples.sensors().values()))}). Begin it with a header that names"
            " them."
        )
    lacking = [name for key, name in examples.sensors(kind, keys).items() if key not in keys]
    if open_ended:
        titles = titles + lacking
    elif lacking:
        warn(f"The stream has no column for {listed(lacking)}: not watched.")
    if kind == SERIES:
        return SeriesView(examples, watching, titles, warn, tell)
    return MeasurementView(examples, watching, list(map(sensor_key, titles)), warn)


def _waveform_view(
    examples: Examples, watching: Watching, titles: list[str], cells: list[str]
) -> View:
    time = Clock.find(titles, cells, []).number
    channels = [
        title
        for at, title in enumerate(titles)
        if at != time
        and to_number(cells[at]) is not None
        and (len(titles) == 1 or not is_counter(title, np.arange(3)))
    ]
    given = {field_named(name): str(value) for name, value in watching.fields.items()}
    firsts = {
        title: np.array([to_number(cell) or 1]) for title, cell in zip(titles, cells, strict=False)
    }
    found = [title for title in channels if is_tachometer(Signal(title, firsts[title]))]
    tachometer = given.get("tachometer") or (found[0] if 0 < len(found) < len(channels) else None)
    if chosen := given.get("channel"):
        channels = [name.strip() for name in chosen.split(";")]
    for name in filter(None, [*channels, tachometer]):
        if sensor_key(name) not in map(sensor_key, titles):
            raise InputError(f"The stream has no channel {name}, only {listed(titles)}.")
    channels = [title for title in channels if sensor_key(title) != sensor_key(tachometer or "")]
    unit = unit_in(next(iter(channels), ""))
    return WaveformView(examples, watching, channels, None, unit, tachometer)
