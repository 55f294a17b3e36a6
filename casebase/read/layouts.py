"""Tables that do not hold a channel in each column."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casebase.cells.text import words_of
from casebase.limits import MAX_CHANNELS, MIN_SAMPLES
from casebase.read.axes import rises
from casebase.read.signal import Signal

ROWS, COLUMNS = "rows", "columns"
_KEY = re.compile(
    r"(measur\w+ )?(ch|channel|kanal|axis|achse|point|messpunkt|sensor|tag|variable|parameter)"
    r"( ?(id|no|nr|number|name))?"
)


def with_keys(signals: list[Signal], texts: Sequence[Signal] = ()) -> list[Signal]:
    """Each with the column that says whose each row is, if channels share their columns."""
    for key in (*texts, *filter(_is_titled, signals)):
        beside = [s for s in signals if s is not key and len(s.samples) == len(key.samples)]
        if beside and _names_channels(key, beside[0].times):
            return [replace(each, key=key) if each in beside else each for each in signals]
    return signals


def _is_titled(key: Signal) -> bool:
    return bool(_KEY.fullmatch(" ".join(words_of(key.label))))


def _names_channels(key: Signal, times: np.ndarray | None) -> bool:
    values, is_text = key.samples, key.samples.dtype == object
    names = set(values.tolist())
    if "" in names or not 1 < (count := len(names)) <= len(values) / 3:
        return False
    changes = values[1:] != values[:-1]
    if not is_text:  # it may be a channel itself, unless its numbers take turns or stand in blocks
        in_blocks = changes.sum() < count <= len(values) / MIN_SAMPLES
        return bool(in_blocks or np.mean(values[count:] == values[:-count]) > 0.9)
    # Under another title, it is a state unless it changes while time stands still.
    still = (
        np.full(len(changes), len(values) > MIN_SAMPLES) if times is None else np.diff(times) == 0
    )
    return bool(_is_titled(key) or (still.mean() > 0.3 and changes[still].mean() > 0.9))


def line_by_line(columns: list[Signal], stated: float) -> list[Signal]:
    """The one waveform that bare columns may be, by its `stated` length or by their look."""
    width = len(columns)
    if not 1 < width <= MAX_CHANNELS or rises(columns[0].samples):
        return []
    if any(each.label or each.bad_cell or each.times is not None for each in columns):
        return []
    values = np.column_stack([each.samples for each in columns]).ravel()
    if 0 <= stated - len(values) < width or _runs_on(values[: 4096 * width], width):
        return [replace(columns[0], name=ROWS, group=ROWS, samples=values)]
    return []


def _runs_on(values: np.ndarray, width: int) -> bool:
    """Whether values are more like the next ones, past a line's end too, than like those below."""
    if width < 4 or len(values) < 100 * width:
        return False
    rows = values.reshape(-1, width)
    unlike = 1 - np.abs(np.corrcoef(np.c_[rows[:-1], rows[1:]].T))
    *beside, below = (unlike.diagonal(lag)[:width] for lag in (1, 2, 3, width))
    return any(each.max() < min(0.7 * below.min(), 1.5 * each.min()) for each in beside)
