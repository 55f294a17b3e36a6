"""The channels of a file of any format, which is told by its content."""

import re
from collections.abc import Iterator
from itertools import starmap

from casebase.cells.numbers import to_number
from casebase.limits import check_size
from casebase.model import Attachment
from casebase.read import audio
from casebase.read.arrays import read_matlab, read_numpy
from casebase.read.axes import is_frequency_axis, stated_rate
from casebase.read.grid import read_grid
from casebase.read.instruments import read_labview_text, read_tdms, read_uff
from casebase.read.signal import SPECTRUM, Signal
from casebase.read.speed import stated_rpm
from casebase.read.units import unit_in

_SETTING = re.compile(
    r"[#%\s\"]*((?:\(1/min\)|[^\d:=,;\t\"])+)[\s:=,;\"]+"
    r"(\d(?:[.,]?\d| \d{3}\b)*(?:[eE][-+]?\d+)?)(?: |,(?=\w{1,3}\b))?(1/min|[\w/%]*)"
)


def signals_in(attachment: Attachment) -> list[Signal]:
    name, data = attachment.name, attachment.read()
    check_size(name, len(data))
    suffix = name.rpartition(".")[2].lower()
    if data.startswith(b"MATLAB"):
        return read_matlab(name, data)
    if data.startswith(b"\x93NUMPY") or (data.startswith(b"PK") and b".npy" in data[:300]):
        return read_numpy(name, data)
    if data.startswith(b"TDSm"):
        return read_tdms(name, data)
    if b"LabVIEW Measurement" in data[:30]:
        return read_labview_text(name, data)
    if re.match(rb"\s* {4}-1 *\r?\n +\d+(b.*| *)\r?\n", data[:400]) and (
        suffix in ("uff", "unv") or re.search(rb"\n {4}58b?\s", data)
    ):
        return read_uff(name, data)
    if data.startswith(audio.SIGNATURES) and b"\0" in data[:200]:
        return audio.read_audio(name, data)
    # These have no signature, or have lost it.
    if suffix in ("wav", "flac", "mp3", "ogg"):
        return audio.read_audio(name, data)
    return read_matlab(name, data) if suffix == "mat" else _read_columns(name, data)


def _read_columns(name: str, data: bytes) -> list[Signal]:
    grid = read_grid(name, data)
    settings = [setting for line in grid.preamble for setting in _settings_in(line)]
    rate, rpm = (
        next(filter(None, starmap(stated, settings)), None) for stated in (stated_rate, stated_rpm)
    )
    spectrum = any(is_frequency_axis(grid.title_with_unit(at), c) for at, c in grid.columns.items())
    return [
        Signal(
            grid.titles[at] or str(number),
            values,
            rate=rate,
            times=grid.times,
            unit=unit_in(grid.title_with_unit(at)),
            unusable=SPECTRUM if spectrum else None,
            warnings=tuple(grid.warnings),
            rpm=rpm,
        )
        for number, (at, values) in enumerate(grid.columns.items())
    ]


def _settings_in(line: str) -> Iterator[tuple[str, float]]:
    """The names and values in a line above the header, such as "Sample rate: 12.8 kHz"."""
    for name, number, unit in _SETTING.findall(line[:200]):
        # 12,800 and 1,485 rpm are thousands; 2,048 kHz is not.
        rest = r"\d{3}" if re.search("(?i)rpm|min", name + unit) else r"\d00"
        digits = re.sub(rf"(?<=[1-9]),(?={rest}$)", "", number)
        if value := to_number(digits):
            yield f"{name.strip()} ({unit})" if unit else name.strip(), value
