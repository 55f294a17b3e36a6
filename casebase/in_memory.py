"""DataFrames and arrays as the files that they stand for, so that the same readers check both.

pandas is imported only once a caller has handed over one of its objects.
"""

import io
import json
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from casebase.after_repair import is_after_repair
from casebase.assemble import Attach
from casebase.cells.durations import in_unit_of
from casebase.cells.numbers import to_number
from casebase.cells.text import cell_text, quoted
from casebase.errors import InputError
from casebase.fields import files_in
from casebase.limits import MAX_TABLE_BYTES
from casebase.model import RECORDING, SERIES, Attachment, spelling_key
from casebase.names import FILES, Names, field_named
from casebase.tables.lookalikes import field_like, is_key_name

if TYPE_CHECKING:
    from pandas import DataFrame

TableSource: TypeAlias = "str | PathLike[str] | DataFrame"
FRAME = "DataFrame"  # its name in messages and in the history
_MANY = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class TableFile:
    """A table, and how to find the files that its cells name."""

    file: Attachment
    attach: Attach
    # What a frame's types say of its columns, and their cells would not.
    mapping: dict[str, str] = field(default_factory=dict)


def is_frame(value: object) -> bool:
    return _is_pandas(value, "DataFrame")


def is_missing(value: object) -> bool:
    """None, NaN, NA or NaT."""
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    pandas = sys.modules.get("pandas")
    return value is None or bool(pandas and (value is pandas.NA or value is pandas.NaT))


def table_file(
    source: TableSource, mapping: Mapping[str, str] | None = None, ignore: Collection[str] = ()
) -> TableFile:
    """A path or a frame. `mapping` and `ignore` tell which of a frame's columns hold signals."""
    if isinstance(source, str | PathLike):
        file = files_in(Path(), MAX_TABLE_BYTES)(fspath(source))
        return TableFile(file, files_in(Path(source).parent))
    if not is_frame(source):
        raise InputError(
            f"A table is the path of a file or a pandas DataFrame, not a {type(source).__name__}."
        )
    if source.empty:
        raise InputError(f"The {FRAME} is empty. It needs columns, and a row for each case.")
    said = {spelling_key(title): target for title, target in (mapping or {}).items()}
    said |= {spelling_key(title): "meta" for title in ignore}
    files: dict[str, Attachment] = {}
    columns, cells, typed = _columns(source), {}, {}
    dated = "date" in (field_named(said.get(spelling_key(title), title)) for title in columns)
    for title, column in columns.items():
        target = said.get(spelling_key(title))
        cells[title] = _cells(title, column, target or title, files)
        if not target and _are_numbered_categories(title, column):
            typed[title] = "category"
        elif not (target or dated) and _is_pandas(column, "DatetimeIndex", "PeriodIndex"):
            typed[title], dated = "date", True
    lines = (
        json.dumps(dict(zip(cells, row, strict=True)), default=cell_text, separators=(",", ":"))
        for row in zip(*cells.values(), strict=True)
    )
    on_disk, file = files_in(Path()), Attachment.from_bytes(FRAME, "\n".join(lines).encode())
    return TableFile(file, lambda name: files.get(name) or on_disk(name), typed)


def plain_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of one case or query, with arrays as files and None for what is missing."""
    found: dict[str, Any] = {}
    for name, value in fields.items():
        meant = field_named(name.rpartition(":")[2])
        if meant == "inspection" and is_frame(value):
            value = value.to_dict("records")
        if meant == "inspection" and isinstance(value, list | tuple):
            found[name] = [plain_fields(row) if isinstance(row, Mapping) else row for row in value]
        elif meant in FILES and _holds_samples(value):
            found[name] = _signal_file(meant, value)
        else:
            found[name] = _plain(value, name)
    return found


def _is_pandas(value: object, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return bool(pandas) and isinstance(value, tuple(getattr(pandas, each) for each in classes))


def _columns(frame: "DataFrame") -> dict[str, Any]:
    """By title. The index comes first, unless it only numbers the rows or repeats a column."""
    titles = [_title(label) for label in frame.columns]
    keys = list(map(spelling_key, titles))
    if twice := [title for at, title in enumerate(titles) if keys[at] in keys[:at]]:
        raise InputError(f"The {FRAME} has two columns named {quoted(twice[0])}. Rename one.")
    columns = {}
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None and _is_pandas(values, "DatetimeIndex", "PeriodIndex"):
            name = "date"
        elif name is None and values.inferred_type == "string" and frame.index.nlevels == 1:
            name = "id" if values.is_unique else None
        if name is not None and spelling_key(_title(name)) not in keys:
            columns[_title(name)] = values
    return columns | {title: frame.iloc[:, at] for at, title in enumerate(titles)}


def _title(label: object) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _are_numbered_categories(title: str, column: Any) -> bool:
    """Not those that are ordered, nor a machine's or an order's number, which is no evidence."""
    if column.dtype != "category" or column.dtype.ordered:
        return False
    slot = Names({}).slot(title)
    is_open = slot.role == "measurement" and not (slot.type or slot.stated)
    is_evidence = not (field_like(title, ()) or is_key_name(title))
    numbers = (to_number(cell_text(each)) is not None for each in column.dtype.categories)
    return is_open and is_evidence and any(numbers)


def _cells(title: str, column: Any, target: str, files: dict[str, Attachment]) -> list[Any]:
    """Values that JSON can hold. A signal is put among the `files`, and its cell names it."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu":
        return list(column.tolist())
    # As Python's floats, those of 32 bits would gain digits that nobody measured.
    values = column.to_numpy() if column.dtype.kind == "f" else column
    meant, cells = field_named(target.rpartition(":")[2]), []
    for row, value in enumerate(values, 1):
        try:
            if meant in FILES and _holds_samples(value):
                value = _signal_file(meant, value)
            elif not meant and _holds_samples(value):
                if target != "meta":
                    raise InputError(
                        "it holds an array. Name or map the column as recording, spectrum, series"
                        " or codes, or ignore it."
                    )
                value = None
            if isinstance(value, Attachment):
                name = f"{value.digest}/{value.name}"
                files[name], value = value, name
            cells.append(_plain(value, target if is_after_repair(target, True) else title))
        except InputError as error:
            raise InputError(f"{FRAME}, row {row}, column {quoted(title)}: {error}") from None
    return cells


def _plain(value: Any, name: str) -> Any:
    if is_missing(value):
        return None
    if type(value) is str or isinstance(value, float):
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]")
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        value = float(str(value)) if value.dtype.kind == "f" else value.item()
    if isinstance(value, _MANY) or _is_pandas(value, "Series", "Index"):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [_plain(item, name) for item in items]
    if isinstance(value, timedelta):
        hours = value.total_seconds() / 3600
        return f"{hours:.6f} h" if is_after_repair(name, True) else in_unit_of(name, hours)
    return value.start_time if _is_pandas(value, "Period") else value


def _holds_samples(value: Any) -> bool:
    if isinstance(value, list | tuple):
        with suppress(ValueError):  # rows of different lengths
            return bool(value) and np.asarray(value).dtype.kind in "iuf"
        return False
    return hasattr(value, "__array__") and np.ndim(value) > 0


def _signal_file(kind: str, samples: Any) -> Attachment:
    """Named by its content, so that the same samples are the same row when imported again."""
    if _is_pandas(samples, "DataFrame", "Series"):
        ending, data = "csv", _frame_as_csv(kind, samples)
    elif kind == SERIES:
        values, text = _numbers(kind, samples), io.BytesIO()
        values = values.reshape(len(values), -1)
        # Without a header, a first sensor that rises evenly would be taken for the time.
        header = ",".join(map(_sensor_name, range(values.shape[1])))
        np.savetxt(text, values, "%s", ",", header=header, comments="")
        ending, data = "csv", text.getvalue()
    else:
        np.save(binary := io.BytesIO(), _numbers(kind, samples))
        ending, data = "npy", binary.getvalue()
    file = Attachment.from_bytes(kind, data)
    return replace(file, name=f"{kind}-{file.digest[:8]}.{ending}")


def _numbers(kind: str, samples: Any) -> np.ndarray:
    values = np.asarray(samples)
    if values.dtype.kind in "bO" or np.ma.is_masked(samples):
        with suppress(TypeError, ValueError):
            values = np.ma.filled(np.ma.asarray(samples).astype(float), np.nan)
    if values.dtype.kind not in "iuf" or values.ndim > 2 or not values.size:
        raise InputError(
            f"{kind} is an array of {values.dtype} with the shape {values.shape}. Give real"
            " numbers, with a row for each sample and a column for each sensor."
        )
    return values


def _frame_as_csv(kind: str, samples: Any) -> bytes:
    """An index that has a name, or holds times or fractions, is the axis."""
    frame = samples if is_frame(samples) else samples.to_frame()
    if frame.empty:
        raise InputError(f"{kind} is an empty {type(samples).__name__}. Give it some samples.")
    index = frame.index.to_timestamp() if _is_pandas(frame.index, "PeriodIndex") else frame.index
    frame = frame.set_axis(list(map(_sensor_name, frame.columns)), axis=1)
    if index.dtype.kind in "mMf" or index.name is not None:
        usual = "time (s)" if kind in (RECORDING, SERIES) else "frequency (Hz)"
        title = usual if index.dtype.kind in "mM" or index.name is None else str(index.name)
        if title not in frame.columns:
            frame.insert(0, title, index)
    for at, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, at]
        if dtype.kind == "b":
            frame.isetitem(at, column.astype(float))
        elif dtype.kind == "m":
            frame.isetitem(at, column.dt.total_seconds())
        elif dtype.kind == "M" and kind == RECORDING:
            # Seconds since 1970 are too coarse for the steps of a recording.
            frame.isetitem(at, (column - column.min()).dt.total_seconds())
    text: str = frame.to_csv(index=False, na_rep="nan", lineterminator="\n")
    return text.encode()


def _sensor_name(label: object) -> str:
    """As for a file without a header. A header of bare numbers would be read as samples."""
    if isinstance(label, int | np.integer):
        return f"column {label + 1}"
    return _title(label) if to_number(_title(label)) is None else f"sensor {label}"
