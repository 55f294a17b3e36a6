"""The formats of measurement software: UFF 58, TDMS and LabVIEW text."""

import io
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from casebase.cells.numbers import to_number
from casebase.decoding import encoding_of, parsing, text_of
from casebase.limits import check_samples
from casebase.read.axes import rises_evenly, seconds_per_unit
from casebase.read.frequency_axis import along_frequency, axis_unit
from casebase.read.signal import SPECTRUM, Axis, Signal
from casebase.read.speed import rpm_in_name, stated_rpm

_UFF_FUNCTION = 58
_UFF_TIME_FUNCTIONS = (0, 1)  # unknown, and time response
_UFF_AUTO_SPECTRUM, _UFF_PSD, _UFF_SPECTRUM = 2, 9, 12
_UFF_OTHER_FUNCTIONS = {
    3: "a cross spectrum",
    4: "a frequency response (FRF)",
    5: "a transmissibility",
    6: "a coherence",
    7: "an autocorrelation",
    8: "a cross-correlation",
    26: "a coherence",
    27: "an order track",
}
_UFF_AXES = {18: "Hz", 19: "CPM", 20: "orders"}
_MOST_SCALES = 1000


def read_uff(name: str, data: bytes) -> list[Signal]:
    import pyuff

    with parsing(name, "UFF 58"), TemporaryDirectory() as folder:
        path = Path(folder, "file.uff")  # the library reads nothing but paths
        path.write_bytes(data)
        file = pyuff.UFF(str(path))
        kinds = enumerate(file.get_set_types())
        sets = [file.read_sets(at) for at, kind in kinds if kind == _UFF_FUNCTION]
        titles = [found["id1"].strip() for found in sets]
        named = len(set(titles)) == len(titles) and "NONE" not in titles and all(titles)
        return [
            _uff_signal(name, titles[at] if named else str(at), found)
            for at, found in enumerate(sets)
        ]


def _uff_signal(name: str, title: str, found: dict[str, Any]) -> Signal:
    samples = found["data"][: found["num_pts"]]
    # The library takes headers for UTF-8, which loses the ² and µ of older files.
    unit = found["ordinate_axis_units_lab"].replace("\ufffdm", "µm").replace("\ufffd", "²")
    notes = tuple(found[f"id{line}"] for line in range(1, 6))
    along = axis_unit(found["abscissa_axis_units_lab"])
    along = along or _UFF_AXES.get(found["abscissa_spec_data_type"])
    function = found["func_type"]
    warnings = _cut_off(name) if len(samples) < found["num_pts"] else ()
    if function not in (*_UFF_TIME_FUNCTIONS, _UFF_AUTO_SPECTRUM, _UFF_PSD, _UFF_SPECTRUM):
        other = _UFF_OTHER_FUNCTIONS.get(function, f"a UFF function of type {function}")
        return Signal(title, samples, unusable=other)
    if along or function not in _UFF_TIME_FUNCTIONS or np.iscomplexobj(samples):
        kind = "PSD " if function == _UFF_PSD else ""
        return Signal(
            title,
            samples,
            unusable=SPECTRUM,
            warnings=warnings,
            rpm=rpm_in_name(" ; ".join(notes)),
            axis=Axis(found["x"][: len(samples)], along or "Hz"),
            label=f"{kind}{found['ordinate_axis_lab']} [{unit}]",
            notes=notes,
        )
    seconds = 1e-3 if found["abscissa_axis_units_lab"].strip() == "ms" else 1.0
    step = found["abscissa_inc"] * seconds if found["abscissa_spacing"] else 0
    return Signal(
        title,
        samples,
        rate=1 / step if step else None,
        times=None if found["abscissa_spacing"] else found["x"][: len(samples)] * seconds,
        unit=unit,
        warnings=warnings,
    )


def _cut_off(name: str) -> tuple[str]:
    return (f"{name} is cut off; it was read as far as it goes.",)


def read_tdms(name: str, data: bytes) -> list[Signal]:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    log_manager.set_level(logging.CRITICAL)
    signals = []
    with parsing(name, "TDMS"), TdmsFile.open(io.BytesIO(data)) as file:
        check_samples(name, sum(len(c) for group in file.groups() for c in group.channels()))
        warnings = _cut_off(name) if file.file_status.incomplete_final_segment else ()
        for group in file.groups():
            for part in (file, group, *group.channels()):
                # The library would loop over a damaged count for minutes.
                if part.properties.get("NI_Number_Of_Scales", 0) > _MOST_SCALES:
                    raise ValueError("too many scales")
            columns = [(c, c[:]) for c in group.channels() if len(c) and c.dtype.kind in "iufM"]
            axes = {channel.name: _seconds(channel.name, values) for channel, values in columns}
            times = {len(axis): axis for axis in axes.values() if axis is not None}
            siblings: dict[int, list[Signal]] = {}
            for channel, values in columns:
                if axes[channel.name] is not None:
                    continue
                settings = channel.properties
                step = settings.get("wf_increment")
                unit = str(settings.get("unit_string", ""))
                along = axis_unit(str(settings.get("wf_xunit_string", "")))
                along = along or axis_unit(str(settings.get("wf_xname", "")))
                start = settings.get("wf_start_offset", 0)
                signal = Signal(
                    f"{group.name}/{channel.name}",
                    values,
                    group.name,
                    # LabVIEW writes a step of 1 where it was given none.
                    rate=1 / step if step and step != 1 else None,
                    times=times.get(len(values)),
                    unit=unit,
                    unusable=SPECTRUM if along else None,
                    warnings=warnings,
                    rpm=_rpm_among({**file.properties, **group.properties, **settings}),
                    axis=_stepped_axis(start, step, len(values), along),
                    label=f"{channel.name} [{unit}]" if unit else channel.name,
                )
                siblings.setdefault(len(values), []).append(signal)
            for alike in siblings.values():
                timed = any(each.rate or each.unusable for each in alike)
                signals += alike if timed else along_frequency(alike)
    return signals


def _stepped_axis(start: float, step: float | None, count: int, unit: str | None) -> Axis | None:
    return Axis(start + step * np.arange(count), unit) if unit and step else None


def _rpm_among(properties: dict[str, Any]) -> float | None:
    numbers = ((name, to_number(str(value))) for name, value in properties.items())
    return next(filter(None, (stated_rpm(name, value or 0) for name, value in numbers)), None)


def _seconds(title: str, values: np.ndarray) -> np.ndarray | None:
    if values.dtype.kind == "M":
        return (values - values[0]) / np.timedelta64(1, "s")
    unit = seconds_per_unit(title, values) if rises_evenly(values) else None
    return values * unit if unit else None


def read_labview_text(name: str, data: bytes) -> list[Signal]:
    import lvm_read

    with text_of(name, data, encoding_of(name, data)) as stream:
        text = stream.read()
    with parsing(name, "LabVIEW text"):
        file = lvm_read.read_str(text)
        # A logger starts a new segment at each write; those of the same channels are one signal.
        runs: dict[tuple[str, ...], list[dict[str, Any]]] = {}
        for segment in (file[at] for at in range(file["Segments"])):
            if len(segment.get("data", ())):
                runs.setdefault(tuple(segment["Channel names"]), []).append(segment)
        return [
            signal
            for number, (titles, segments) in enumerate(runs.items())
            for signal in _labview_signals(titles, segments, str(number) if len(runs) > 1 else "")
        ]


def _labview_signals(
    titles: tuple[str, ...], segments: list[dict[str, Any]], group: str
) -> list[Signal]:
    signals = []
    times = None
    # Settings stand above their column, but the first column holds the settings' names.
    shift = 1 if titles[0] == "X_Value" else 0
    for at, title in enumerate(titles):
        if title == "Comment":
            continue
        values = np.concatenate([segment["data"][:, at] for segment in segments])
        if title == "X_Value":
            times = values if rises_evenly(values) else None
            continue
        start, step, unit, axis = (
            dict(enumerate(segments[0].get(key, ()))).get(at - shift)
            for key in ("X0", "Delta_X", "Y_Unit_Label", "X_Dimension")
        )
        rate = 1 / step if times is None and step and step > 0 and step != 1 else None
        if axis == "Frequency":
            lines = _stepped_axis(start or 0, step, len(values), "Hz")
            lines = lines if times is None else Axis(times, "Hz")
            label = f"{title} [{unit}]"
            signals.append(Signal(title, values, group, unusable=SPECTRUM, axis=lines, label=label))
        else:
            signals.append(Signal(title, values, group, rate, times, unit))
    return signals
