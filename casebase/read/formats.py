"""The channels of a file of any format, which is told by its content."""

import re

from casebase.cells.numbers import to_number
from casebase.limits import check_size
from casebase.model import Attachment
from casebase.read import audio
from casebase.read.arrays import read_matlab, read_numpy
from casebase.read.axes import is_frequency_axis, stated_rate
from casebase.read.grid import read_grid
from casebase.read.instruments import read_labview_text, read_tdms, read_uff
from casebase.read.signal import SPECTRUM, Signal
from casebase.read.units import unit_in

_SETTING = re.compile(r"[#%\s\"]*([^\d:=,;\t\"]+)[\s:=,;\"]+(\d[\d.,]*(?:[eE][-+]?\d+)?) ?(\w*)")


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
    rate = next(filter(None, map(_rate_in, grid.preamble)), None)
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
        )
        for number, (at, values) in enumerate(grid.columns.items())
    ]


def _rate_in(line: str) -> float | None:
    """The rate in a line above the header, such as "Sample rate: 12.8 kHz"."""
    if not (setting := _SETTING.match(line[:200])):
        return None
    value = to_number(re.sub(r"(?<=[1-9]),(?=\d00$)", "", setting[2].rstrip(",")))
    title = f"{setting[1].strip()} ({setting[3]})" if setting[3] else setting[1].strip()
    return stated_rate(title, value) if value else None
