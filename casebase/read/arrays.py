"""Files of named arrays: MATLAB, HDF5 and NumPy."""

import io
import math
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from casebase.cells.text import quoted
from casebase.decoding import parsing
from casebase.errors import InputError
from casebase.limits import MAX_CHANNELS, MAX_SAMPLES, check_columns, check_limit, check_samples
from casebase.read.axes import along_time, rises
from casebase.read.frequency_axis import along_frequency, axis_unit
from casebase.read.header import Setting
from casebase.read.settings import is_per_channel, with_settings
from casebase.read.signal import OBJECT, SPECTRUM, Axis, Signal, cut_off

Variables = Iterator[tuple[str, Any]]  # by path: an array, a text, or None for a MATLAB object
_COMPRESSED = 15
_FILLS = ("_FillValue", "missing_value")  # as netCDF and its kin mark and pack values
_SECOND = np.timedelta64(1, "s")


def read_matlab(name: str, data: bytes) -> list[Signal]:
    from scipy.io import loadmat

    with parsing(name, "a MAT file"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        _check_unpacked(name, _unpacked_size(name, data))
        variables = dict(_nested(loadmat(io.BytesIO(data), simplify_cells=True), ""))
    # The library skips a variable that it cannot read, or whose name comes twice, with a warning.
    lost = (str(each.message) for each in caught if "matlab" in each.filename)
    notes = tuple(
        f"{name} may be damaged: {quoted(text)}." for text in lost if '"None"' not in text
    )
    return _signals(name, variables, notes)


def read_hdf5(name: str, data: bytes) -> list[Signal]:
    import h5py

    is_matlab = data.startswith(b"MATLAB")
    with parsing(name, "a MAT file" if is_matlab else "HDF5"), h5py.File(io.BytesIO(data)) as file:
        variables = dict(_hdf5_variables(file, file, ""))
        stored = {path: each for path, each in variables.items() if isinstance(each, h5py.Dataset)}
        check_samples(name, sum(array.size for array in stored.values()))
        for path, array in stored.items():
            del variables[path]
            variables.update(_nested(_hdf5_values(array, is_matlab), path))
    return _signals(name, variables)


def read_numpy(name: str, data: bytes) -> list[Signal]:
    with parsing(name, "NumPy arrays of numbers"):
        members = {"": data}
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _check_unpacked(name, sum(member.file_size for member in archive.infolist()))
                members = {
                    m[:-4]: archive.read(m) for m in archive.namelist() if m.endswith(".npy")
                }
        arrays = {path: _npy(name, member) for path, member in members.items()}
    whole = all(whole for _, whole in arrays.values())
    variables = dict(_nested({path: array for path, (array, _) in arrays.items()}, ""))
    return _signals(name, variables, () if whole else cut_off(name))


def _npy(name: str, data: bytes) -> tuple[np.ndarray, bool]:
    """A view of the bytes, so that a header cannot make us allocate, nor unpickle; and if whole."""
    stream, npy = io.BytesIO(data), np.lib.format
    first_version = npy.read_magic(stream) == (1, 0)
    header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, fortran, dtype = header(stream)
    check_samples(name, promised := math.prod(shape))
    shape = shape[::-1] if fortran else shape
    there = (len(data) - stream.tell()) // dtype.itemsize
    if there < promised and shape[0] == max(shape):  # stored in time order, its start is whole
        shape = (there // math.prod(shape[1:]), *shape[1:])
    array = np.frombuffer(data, dtype, math.prod(shape), stream.tell()).reshape(shape)
    return array.T if fortran else array, there >= promised


def _check_unpacked(name: str, size: int) -> None:
    check_limit(name, size, 8 * MAX_SAMPLES, "bytes when unpacked", "Save the waveform alone.")


def _unpacked_size(name: str, data: bytes) -> int:
    """Each variable of a version 5 file states its size in its first eight bytes."""
    order = "<u4" if data[126:128] == b"IM" else ">u4"
    at, total = 128, 0
    while data.startswith(b"MATLAB") and at + 8 <= len(data):
        kind, size = np.frombuffer(data, order, 2, at).tolist()
        if kind == _COMPRESSED:
            tag = zlib.decompressobj().decompress(data[at + 8 : at + 1000], 8)
            total += int(np.frombuffer(tag, order)[1])
        if (at := at + 8 + size) > len(data) + 7:  # the last padding may be missing
            raise InputError(
                f"{name} is cut off, which a MAT file does not survive. Copy it again."
            )
    return total


def _nested(value: Any, path: str) -> Variables:
    if isinstance(value, dict):
        items = [(key, item) for key, item in value.items() if not key.startswith("__")]
    elif hasattr(value, "_fieldnames"):
        items = [(key, getattr(value, key)) for key in value._fieldnames]
    elif type(value).__name__ == "MatlabOpaque":
        own = (
            np.asarray(value).ravel()[0][0] if path == "None" else b""
        )  # where scipy puts its name
        yield own.decode("latin-1") if own else path, None
        return
    elif isinstance(value, np.ndarray) and value.dtype.names:
        items = [(key, value[key]) for key in value.dtype.names]
    elif isinstance(value, list) or _is_list(np.asarray(value), path):
        cells = value if isinstance(value, list) else np.ravel(value)
        items = [(str(at), item) for at, item in enumerate(cells)]
    else:
        if (array := np.asarray(value)).dtype.kind == "m" and array.size == 1:
            yield path, f"{(array / _SECOND).item()} s"
        elif array.dtype.kind in "iufcMm":
            yield path, array
        elif array.dtype.kind in "SU" and array.size == 1:
            text = array.item()
            yield path, text.decode(errors="replace") if isinstance(text, bytes) else text
        return
    for key, item in items:
        yield from _nested(item, f"{path}.{key}" if path else key)


def _is_list(array: np.ndarray, path: str) -> bool:
    """Of cells, or of one setting's value for each channel."""
    is_short = 1 < array.size <= MAX_CHANNELS
    return array.dtype == object or (is_short and is_per_channel(path.rpartition(".")[2]))


def _hdf5_variables(file: Any, node: Any, path: str) -> Variables:
    """Only what lies in the file itself: HDF5 can also point to other files on this computer."""
    import h5py

    kind = node.attrs.get("MATLAB_class")
    if "MATLAB_object_decode" in node.attrs:
        yield path, None
        return
    attributes = {key: node.attrs[key] for key in node.attrs if kind is None}
    yield from _nested(
        {k: each for k, each in attributes.items() if np.size(each) == 1 or is_per_channel(k)}, path
    )
    if isinstance(node, h5py.Group):
        for key in node:
            if not key.startswith("#") and isinstance(node.get(key, getlink=True), h5py.HardLink):
                yield from _hdf5_variables(file, node[key], f"{path}.{key}" if path else key)
    elif node.external or node.is_virtual or node.attrs.get("MATLAB_empty") or not node.size:
        return
    elif h5py.check_ref_dtype(node.dtype):
        check_columns(path, node.size)
        for at, reference in enumerate(node[()].ravel()):
            yield from _hdf5_variables(file, file[reference], f"{path}.{at}")
    elif kind != b"logical":
        yield path, node


def _hdf5_values(array: Any, is_matlab: bool) -> Any:
    values, attributes = np.asarray(array[()]), array.attrs
    if attributes.get("MATLAB_class") == b"char":
        return "".join(map(chr, values.ravel()[:100]))
    if values.dtype.names == ("real", "imag"):
        values = values["real"] + 1j * values["imag"]
    if values.dtype.kind in "iuf":
        # What was never written holds the data set's own fill value.
        fills = [attributes[key] for key in _FILLS if key in attributes] + [array.fillvalue or []]
        if fills := [each for fill in fills for each in np.ravel(fill).astype(values.dtype)]:
            values = np.where(np.isin(values, fills), np.nan, values)
        if "scale_factor" in attributes or "add_offset" in attributes:
            values = values * np.float64(attributes.get("scale_factor", 1))
            values = values + attributes.get("add_offset", 0)
    return values.T if is_matlab else values


def _signals(name: str, variables: dict[str, Any], notes: tuple[str, ...] = ()) -> list[Signal]:
    """Single values describe the arrays beside and below them. So does an axis."""
    settings: dict[str, list[Setting]] = {}
    arrays: dict[str, np.ndarray | None] = {}
    for path, value in variables.items():
        parent, _, leaf = path.rpartition(".")
        if leaf.isdecimal() and is_per_channel(parent.rpartition(".")[2]):
            parent, _, leaf = parent.rpartition(".")
        if value is None or np.size(value) > 1:
            arrays[path] = value if value is None else np.squeeze(value)
        elif np.size(value) and not (leaf == "scale_factor" and parent in variables):
            text = f"{np.asarray(value).item()} {variables.get(f'{path}.units', '')}"
            settings.setdefault(parent, []).append((leaf, text.strip()))
    check_samples(name, sum(array.size for array in arrays.values() if array is not None))

    siblings: dict[tuple[str, int], list[Signal]] = {}
    for path, array in arrays.items():
        columns = _columns(name, path, array)
        steps, own = path.split("."), dict(settings.get(path, ()))
        for depth in range(len(steps), -1, -1):
            columns = with_settings(name, columns, settings.get(".".join(steps[:depth]), ()))
        for column in columns:
            if len(columns) == 1 and (unit := own.get("units") or own.get("unit")):
                column = replace(column, label=f"{column.label} ({unit})")
            key = path.rpartition(".")[0], len(column.samples)
            siblings.setdefault(key, []).append(column.warned(*notes))
    found, lent = [], set()
    for (parent, length), columns in siblings.items():
        signals, paths = _with_axes(columns), {each.group for each in columns}
        while parent and signals and all(s.times is None and not s.axis for s in signals):
            parent = parent.rpartition(".")[0]  # Simulink keeps the time a level further up
            both = _with_axes((above := siblings.get((parent, length), [])) + columns)
            lent |= {each.name for each in above} - {each.name for each in both}
            signals = [each for each in both if each.group in paths]
        found += signals
    found = [each for each in found if each.name not in lent]
    places = {path: at for at, path in enumerate(arrays)}
    return sorted(found, key=lambda signal: places[signal.group])


def _columns(name: str, path: str, array: np.ndarray | None) -> list[Signal]:
    if array is None or array.ndim > 2:
        what = OBJECT if array is None else f"an array of {array.ndim} dimensions"
        return [Signal(path or "0", np.zeros(0), path, unusable=what)]
    label, unusable = path.rpartition(".")[2], SPECTRUM if array.dtype.kind == "c" else None
    if array.dtype.kind in "Mm":
        with parsing(name, "times"):  # months have no length in seconds
            array, label = (array - array.flat[0]) / _SECOND, "time (s)"
    if array.ndim == 1:
        return [Signal(path or "0", array, path, unusable=unusable, label=label)]
    matrix = array.T if len(array) >= array.shape[1] else array
    check_columns(name, len(matrix))
    columns = [
        Signal(f"{path}:{at}".lstrip(":"), samples, path, unusable=unusable)
        for at, samples in enumerate(matrix)
    ]
    return [replace(each, label=each.name if path else "") for each in along_time(columns)]


def _with_axes(columns: list[Signal]) -> list[Signal]:
    """Of the arrays of one length that stand side by side."""
    for axis in columns:
        along = "rpm" not in axis.label.lower() and axis_unit(axis.label)
        if along and axis.name == axis.group and rises(axis.samples.real):
            lines = Axis(axis.samples.real, along)
            return [replace(c, axis=lines, unusable=SPECTRUM) for c in columns if c is not axis]
    timed = [column for column in columns if column.times is not None]  # by a matrix's first column
    found = along_time([column for column in columns if column.times is None])
    for _, matrix in groupby(timed, attrgetter("group")):
        found += along_frequency(list(matrix))
    return found
