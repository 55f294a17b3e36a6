"""Universal File Format, data sets 58 and 58b."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from casebase.decoding import parsing
from casebase.read.frequency_axis import axis_unit
from casebase.read.signal import SPECTRUM, Axis, Signal, cut_off
from casebase.read.speed import rpm_in_name

Found = dict[str, Any]
_FUNCTION, _UNITS = 58, 164
_TIME_FUNCTIONS = (0, 1)  # unknown, and time response
_AUTO_SPECTRUM, _PSD, _SPECTRUM = 2, 9, 12
_OTHER_FUNCTIONS = {
    3: "a cross spectrum",
    4: "a frequency response (FRF)",
    5: "a transmissibility",
    6: "a coherence",
    7: "an autocorrelation",
    8: "a cross-correlation",
    26: "a coherence",
    27: "an order track",
}
_AXES = {0: "", 1: "", 17: "s", 18: "Hz", 19: "CPM", 20: "orders"}
_IN_METRES = {8: "m", 11: "m/s", 12: "m/s2"}
_NOT_IEEE = (1, 3)
_HEADER_LINES = 13
_PADDING = 6  # some programs fill the last line with zeros
_MARK = b"    -1"


def read_uff(name: str, data: bytes) -> list[Signal]:
    import pyuff

    data, whole = _mended(data)
    with parsing(name, "UFF 58"), TemporaryDirectory() as folder:
        path = Path(folder, "file.uff")  # the library reads nothing but paths
        path.write_bytes(data)
        file = pyuff.UFF(str(path))
        sets: list[Found] = []
        per_metre = None
        for at, kind in enumerate(file.get_set_types()):
            if kind == _UNITS:
                per_metre = file.read_sets(at)["length"]
            elif kind == _FUNCTION:
                sets.append(file.read_sets(at) | {"per_metre": per_metre})
        if not (sets or whole):
            raise EOFError
        whole &= all(len(found["data"]) >= found["num_pts"] for found in sets)
        signals = [_signal(found, () if whole else cut_off(name)) for found in sets]
    return _named(signals, sets)


def _mended(data: bytes) -> tuple[bytes, bool]:
    """The library skips a last set that lacks its end mark, and trips over blank fields."""
    marks = [mark.end() for mark in re.finditer(rb" {4}-1(?= *(\r|\n|\x1a|\Z))", data)]
    if cut := len(marks) % 2:
        last = data[marks[-1] :]
        if last.count(b"\n") < _HEADER_LINES + 1:
            data = data[: marks[-1] - len(_MARK)]
        else:
            is_binary = re.match(rb"\s*58b", last)
            data = (data if is_binary else data[: data.rindex(b"\n") + 1]) + _MARK
    data = re.sub(rb"( {4}-1)[ \x1a]+(?=\r|\n|\Z)", rb"\1", data)
    return re.sub(rb"([Ee][-+]\d\d\d?) +(?=\r?\n {4}-1)", rb"\1", data), not cut


def _label(text: str) -> str:
    """The library takes headers for UTF-8, which loses the ² and µ of older files."""
    text = re.sub("\ufffd(?=[ms])", "µ", text).replace("\ufffd", "²").strip()
    return "" if text.upper() == "NONE" else text


def _signal(found: Found, warnings: tuple[str, ...]) -> Signal:
    function, count = found["func_type"], found["num_pts"]
    samples, axis = found["data"][:count], found["x"][:count]
    if function not in (*_TIME_FUNCTIONS, _AUTO_SPECTRUM, _PSD, _SPECTRUM):
        other = _OTHER_FUNCTIONS.get(function, f"a UFF function of type {function}")
        return Signal("", samples, unusable=other)
    if found.get("fp_format") in _NOT_IEEE:
        return Signal("", samples, unusable="binary numbers in the format of DEC or IBM")
    if len(found["data"]) > count + _PADDING:
        surplus = f"{len(found['data']):,} values where its header says {count:,}"
        return Signal("", samples, unusable=surplus)
    unit, measured = _label(found["ordinate_axis_units_lab"]), found["ordinate_spec_data_type"]
    if not unit and found["per_metre"] and measured in _IN_METRES and function in _TIME_FUNCTIONS:
        samples, unit = samples / found["per_metre"], _IN_METRES[measured]
    notes = tuple(found[f"id{line}"] for line in range(1, 6))
    signal = Signal("", samples, unit=unit, warnings=warnings, rpm=rpm_in_name(" ; ".join(notes)))
    stated = _label(found["abscissa_axis_units_lab"]).strip("[]()")
    implied = _AXES.get(found["abscissa_spec_data_type"], "another quantity")
    along = axis_unit(stated) or axis_unit(implied)
    if along or function not in _TIME_FUNCTIONS or np.iscomplexobj(samples):
        label = f"{'PSD ' * (function == _PSD)}{found['ordinate_axis_lab']} [{unit}]"
        lines = Axis(axis[: len(samples)], along or "Hz")
        return replace(signal, unusable=SPECTRUM, axis=lines, label=label, notes=notes)
    if found["abscissa_spacing"]:
        return replace(signal, step=found["abscissa_inc"], time_unit=stated or implied)
    return replace(signal, times=axis[: len(samples)], time_unit=stated or implied)


def _named(signals: list[Signal], sets: list[Found]) -> list[Signal]:
    """By title if that tells them apart. Sets of one sensor at several times are captures."""
    sensors = [(s["id1"], s["rsp_ent_name"], s["rsp_node"], s["rsp_dir"]) for s in sets]
    moments = [(s["id3"], s["abscissa_min"], s["z_axis_value"], s["abscissa_inc"]) for s in sets]
    retaken = len(set(zip(sensors, moments, strict=True))) == len(sets)
    if not retaken or any(signal.unusable for signal in signals):
        sensors = [(found["id1"], at, 0, 0) for at, found in enumerate(sets)]
    distinct = list(dict.fromkeys(sensors))
    titles = [_label(sensor[0]) and sensor[0].strip() for sensor in distinct]
    if len(set(titles)) < len(titles) or not all(titles):
        titles = list(map(str, range(len(titles))))
    return [
        replace(
            signal,
            name=titles[distinct.index(sensor)],
            capture=sensors[: at + 1].count(sensor) if sensors.count(sensor) > 1 else 0,
        )
        for at, (signal, sensor) in enumerate(zip(signals, sensors, strict=True))
    ]
