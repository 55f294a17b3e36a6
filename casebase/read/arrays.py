"""Files of named arrays: MATLAB and NumPy."""

import io
import math
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from casebase.decoding import parsing
from casebase.errors import InputError
from casebase.limits import MAX_SAMPLES, check_columns, check_limit, check_samples
from casebase.read.axes import (
    rises,
    rises_evenly,
    seconds_per_unit,
    stated_rate,
)
from casebase.read.frequency_axis import along_frequency, axis_unit
from casebase.read.signal import SPECTRUM, Axis, Signal
from casebase.read.speed import stated_rpm

Variables = Iterator[tuple[str, np.ndarray]]
_COMPRESSED = 15


def read_matlab(name: str, data: bytes) -> list[Signal]:
    with parsing(name, "a MAT file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if data.startswith(b"MATLAB 7.3"):
            import h5py

            with h5py.File(io.BytesIO(data)) as file:
                found = list(_hdf5_arrays(file, file, ""))
                check_samples(name, sum(array.size for _, array in found))
                variables = {path: array[()].T for path, array in found}
        else:
            from scipy.io import loadmat

            _check_unpacked(name, _unpacked_size(data))
            variables = dict(_nested(loadmat(io.BytesIO(data), simplify_cells=True), ""))
    return _signals(name, variables)


def read_numpy(name: str, data: bytes) -> list[Signal]:
    with parsing(name, "NumPy arrays of numbers"):
        if not data.startswith(b"PK"):
            return _signals(name, dict(_nested(_npy(name, data), "")))
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_unpacked(name, sum(member.file_size for member in archive.infolist()))
            members = [member for member in archive.namelist() if member.endswith(".npy")]
            arrays = {member[:-4]: _npy(name, archive.read(member)) for member in members}
    return _signals(name, dict(_nested(arrays, "")))


def _npy(name: str, data: bytes) -> np.ndarray:
    """A view of the bytes, so that a header cannot make us allocate, nor unpickle."""
    stream, npy = io.BytesIO(data), np.lib.format
    first_version = npy.read_magic(stream) == (1, 0)
    header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, fortran, dtype = header(stream)
    check_samples(name, math.prod(shape))
    array = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    return array.reshape(shape, order="F" if fortran else "C")


def _check_unpacked(name: str, size: int) -> None:
    check_limit(name, size, 8 * MAX_SAMPLES, "bytes when unpacked", "Save the waveform alone.")


def _unpacked_size(data: bytes) -> int:
    """Each variable of a version 5 file states its size in its first eight bytes."""
    order = "<u4" if data[126:128] == b"IM" else ">u4"
    at, total = 128, 0
    while data.startswith(b"MATLAB") and at + 8 <= len(data):
        kind, size = np.frombuffer(data, order, 2, at).tolist()
        if kind == _COMPRESSED:
            tag = zlib.decompressobj().decompress(data[at + 8 : at + 1000], 8)
            total += int(np.frombuffer(tag, order)[1])
        at += 8 + size
    return total


def _nested(value: Any, path: str) -> Variables:
    if isinstance(value, dict):
        items = [(key, item) for key, item in value.items() if not key.startswith("__")]
    elif hasattr(value, "_fieldnames"):
        items = [(key, getattr(value, key)) for key in value._fieldnames]
    elif isinstance(value, np.ndarray) and value.dtype.names:
        items = [(key, value[key]) for key in value.dtype.names]
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        cells = value if isinstance(value, list) else value.ravel()
        items = [(str(at), item) for at, item in enumerate(cells)]
    else:
        if np.asarray(value).dtype.kind in "iufc":
            yield path, np.asarray(value)
        return
    for key, item in items:
        yield from _nested(item, f"{path}.{key}" if path else key)


def _hdf5_arrays(file: Any, node: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Only what lies in the file itself: HDF5 can also point to other files on this computer."""
    import h5py

    if isinstance(node, h5py.Group):
        for key in node:
            if not key.startswith("#") and isinstance(node.get(key, getlink=True), h5py.HardLink):
                yield from _hdf5_arrays(file, node[key], f"{path}.{key}" if path else key)
    elif node.external or node.is_virtual or node.attrs.get("MATLAB_empty"):
        return
    elif h5py.check_ref_dtype(node.dtype):
        check_columns(path, node.size)
        for at, reference in enumerate(node[()].ravel()):
            yield from _hdf5_arrays(file, file[reference], f"{path}.{at}")
    elif node.dtype.kind in "iuf" and node.attrs.get("MATLAB_class") not in (b"char", b"logical"):
        yield path, node


def _signals(name: str, variables: dict[str, np.ndarray]) -> list[Signal]:
    """Scalars may state their siblings' rate or speed, and a rising vector their axis."""
    rates: dict[str, float] = {}
    speeds: dict[str, set[float]] = {}
    matrices = {}
    for path, array in variables.items():
        parent, _, leaf = path.rpartition(".")
        array = np.squeeze(array)
        if array.size == 1 and (rate := stated_rate(leaf, float(array.real))):
            if not math.isclose(rates.setdefault(parent, rate), rate, rel_tol=0.005):
                raise InputError(f"{name} states two sample rates. Save it with only one.")
        elif array.size == 1 and (rpm := stated_rpm(leaf, float(array.real))):
            speeds.setdefault(parent, set()).add(rpm)
        elif array.size > 1 and array.ndim <= 2:
            array = array.reshape(len(array), -1)
            matrices[path] = array if len(array) >= array.shape[1] else array.T
            check_columns(name, matrices[path].shape[1])
    check_samples(name, sum(matrix.size for matrix in matrices.values()))

    times: dict[tuple[str, int], np.ndarray] = {}
    spectra: dict[tuple[str, int], Axis] = {}
    for path, matrix in list(matrices.items()):
        parent, _, leaf = path.rpartition(".")
        first = matrix[:, 0].real
        if matrix.shape[1] > 1:
            continue
        if (along := axis_unit(leaf)) and rises(first) and "rpm" not in leaf.casefold():
            spectra[parent, len(first)] = Axis(first, along)
            del matrices[path]
        elif rises_evenly(first) and (unit := seconds_per_unit(leaf, first)):
            times[parent, len(first)] = first * unit
            del matrices[path]

    signals = []
    for path, matrix in matrices.items():
        parent = path.rpartition(".")[0]
        axis = times.get((parent, len(matrix)))
        lines = spectra.get((parent, len(matrix)))
        spectrum = matrix.dtype.kind == "c" or lines is not None
        columns = list(enumerate(matrix.T))
        if len(columns) > 1 and rises_evenly(first := columns[0][1].real):
            axis = None if first[1] - first[0] == 1 else first
            lines = lines or Axis(first, None)
            del columns[0]
        stated = speeds.get(parent, speeds.get("", set()))
        rpm = min(stated) if len(stated) == 1 else None
        found = []
        for at, samples in columns:
            title = path if path and matrix.shape[1] == 1 else f"{path}:{at}".lstrip(":")
            rate = rates.get(parent, rates.get(""))
            unusable = SPECTRUM if spectrum else None
            found.append(
                Signal(
                    title,
                    samples,
                    path,
                    rate,
                    axis,
                    unusable=unusable,
                    rpm=rpm,
                    axis=lines,
                    label=title,
                )
            )
        signals += along_frequency(found) if lines and not spectrum else found
    return signals
