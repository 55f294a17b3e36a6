"""The channels of a file of any format, which is told by its content."""

import re
from collections.abc import Callable, Iterator
from itertools import starmap

from casebase.cells.numbers import to_number
from casebase.foreign import SIGNAL, check_not_foreign
from casebase.limits import check_size
from casebase.model import Attachment
from casebase.read import audio
from casebase.read.arrays import read_matlab, read_numpy
from casebase.read.axes import stated_rate
from casebase.read.frequency_axis import along_frequency
from casebase.read.grid import read_grid
from casebase.read.instruments import read_labview_text, read_tdms, read_uff
from casebase.read.signal import Axis, Signal
from casebase.read.speed import stated_rpm
from casebase.read.units import unit_in
from casebase.tables.workbook import SIGNATURES as WORKBOOKS

_SETTING = re.compile(
    r"[#%\s\"]*((?:\(1/min\)|[^\d:=,;\t\"])+)[\s:=,;\"]+"
    r"(\d(?:[.,]?\d| \d{3}\b)*(?:[eE][-+]?\d+)?)(?: |,(?=\w{1,3}\b))?(1/min|[\w/%]*)"
)
_SOUND = ("wav", "flac", "mp3", "ogg")
_HEAD_BYTES = 32_768
_FREQUENCY_WORDS = re.compile(rb"(?i)fr.{1,2}[qc]|hz|hertz|cp[ms]|rpm|/min|ord|\bf\b")
_UFF_FREQUENCY_AXIS = re.compile(rb"\n {8}(18|19|20) {3}|(?i: (k?hz|cpm|orders?) *\r?\n)")


def signals_in(attachment: Attachment) -> list[Signal]:
    name, data = attachment.name, attachment.read()
    check_size(name, len(data))
    return _reader(name, data)(name, data)


def signals_if_spectral(attachment: Attachment) -> list[Signal]:
    """Enough of the channels to tell spectra from waveforms; none where a glance rules them out."""
    name = attachment.name
    if _suffix(name) in _SOUND:
        return []
    data = attachment.read()
    check_size(name, len(data))
    reader, head = _reader(name, data), data[:_HEAD_BYTES]
    if reader is audio.read_audio or (reader is read_uff and not _UFF_FREQUENCY_AXIS.search(data)):
        return []
    if reader is read_labview_text and b"Frequency" not in head:
        return []
    if reader is _read_columns and not data.startswith(WORKBOOKS):
        if not _FREQUENCY_WORDS.search(head.replace(b"\0", b"")):
            return []
        if len(data) > len(head):
            end = head.rfind(b"\n") + 1 or head.rfind(b"\r") + 1
            data = data[: end + (end % 2 if b"\0" in head else 0)]  # UTF-16 comes in pairs
    return reader(name, data)


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _reader(name: str, data: bytes) -> Callable[[str, bytes], list[Signal]]:
    check_not_foreign(name, data, SIGNAL)
    if data.startswith(b"MATLAB"):
        return read_matlab
    if data.startswith(b"\x93NUMPY") or (data.startswith(b"PK") and b".npy" in data[:300]):
        return read_numpy
    if data.startswith(b"TDSm"):
        return read_tdms
    if b"LabVIEW Measurement" in data[:30]:
        return read_labview_text
    if re.match(rb"\s* {4}-1 *\r?\n +\d+(b.*| *)\r?\n", data[:400]) and (
        _suffix(name) in ("uff", "unv") or re.search(rb"\n {4}58b?\s", data)
    ):
        return read_uff
    if data.startswith(audio.SIGNATURES) and b"\0" in data[:200]:
        return audio.read_audio
    # These have no signature, or have lost it.
    if _suffix(name) in _SOUND:
        return audio.read_audio
    return read_matlab if _suffix(name) == "mat" else _read_columns


def _read_columns(name: str, data: bytes) -> list[Signal]:
    grid = read_grid(name, data)
    settings = [setting for line in grid.preamble for setting in _settings_in(line)]
    rate, rpm = (
        next(filter(None, starmap(stated, settings)), None) for stated in (stated_rate, stated_rpm)
    )
    axis = None if grid.untitled_axis is None else Axis(grid.untitled_axis, None)
    columns = [
        Signal(
            grid.titles[at] or str(number),
            values,
            rate=rate,
            times=grid.times,
            unit=unit_in(grid.title_with_unit(at)),
            warnings=tuple(grid.warnings),
            rpm=rpm,
            axis=axis,
            label=grid.title_with_unit(at),
            notes=tuple(grid.preamble[: -1 if any(grid.titles) else None]),
        )
        for number, (at, values) in enumerate(grid.columns.items())
    ]
    return along_frequency(columns)


def _settings_in(line: str) -> Iterator[tuple[str, float]]:
    """The names and values in a line above the header, such as "Sample rate: 12.8 kHz"."""
    for name, number, unit in _SETTING.findall(line[:200]):
        # 12,800 and 1,485 rpm are thousands; 2,048 kHz is not.
        rest = r"\d{3}" if re.search("(?i)rpm|min", name + unit) else r"\d00"
        digits = re.sub(rf"(?<=[1-9]),(?={rest}$)", "", number)
        if value := to_number(digits):
            yield f"{name.strip()} ({unit})" if unit else name.strip(), value
