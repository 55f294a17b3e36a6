"""The channels of a file of any format, which is told by its content."""

import re
from collections.abc import Callable
from functools import partial

from casebase.foreign import SIGNAL, check_not_foreign
from casebase.limits import check_size
from casebase.model import Attachment
from casebase.read import audio
from casebase.read.arrays import read_hdf5, read_matlab, read_numpy
from casebase.read.captures import as_captures
from casebase.read.frequency_axis import along_frequency
from casebase.read.grid import read_columns
from casebase.read.layouts import with_keys
from casebase.read.lvm import read_labview_text
from casebase.read.signal import Signal
from casebase.read.tdms import read_tdms
from casebase.read.uff import read_uff
from casebase.tables.workbook import SIGNATURES as WORKBOOKS

_SOUND = (*audio.SUFFIXES, *audio.PHONE_SUFFIXES)
_ARRAYS = ("mat", "h5", "hdf5", "npy", "npz")
SUFFIXES = (*_SOUND, *_ARRAYS, "csv", "tsv", "txt", "tdms", "lvm", "uff", "unv")
_HEAD_BYTES = 32_768
_FREQUENCY_WORDS = re.compile(rb"(?i)fr.{1,2}[qc]|hz|hertz|cp[ms]|rpm|/min|ord|\b(d|delta.?)?f\b")
_UFF_FREQUENCY_AXIS = re.compile(rb"\n {8}(18|19|20) {3}|(?i: (k?hz|cpm|orders?) *\r?\n)")


def signals_in(attachment: Attachment) -> list[Signal]:
    name, data = attachment.name, attachment.read()
    check_size(name, len(data))
    return with_keys(_reader(attachment, data)(name, data))


def waveforms_in(attachment: Attachment) -> list[Signal]:
    return as_captures(attachment.name, signals_in(attachment))


def signals_if_spectral(attachment: Attachment) -> list[Signal]:
    """Enough of the channels to tell spectra from waveforms; none where a glance rules them out."""
    name = attachment.name
    if _suffix(name) in _SOUND:
        return []
    data = attachment.read()
    check_size(name, len(data))
    reader, head = _reader(attachment, data), data[:_HEAD_BYTES]
    if reader in (audio.read_audio, audio.read_phone):
        return []
    if reader is read_uff and not _UFF_FREQUENCY_AXIS.search(data):
        return []
    if reader is read_labview_text and not _FREQUENCY_WORDS.search(head):
        return []
    if reader is _read_columns:
        if not _FREQUENCY_WORDS.search(head.replace(b"\0", b"")):
            return []
        if len(data) > len(head):
            end = head.rfind(b"\n") + 1 or head.rfind(b"\r") + 1
            data = data[: end + (end % 2 if b"\0" in head else 0)]  # UTF-16 comes in pairs
    return reader(name, data)


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _reader(attachment: Attachment, data: bytes) -> Callable[[str, bytes], list[Signal]]:
    name = attachment.name
    check_not_foreign(name, data, SIGNAL)
    if data.startswith((b"MATLAB 7.3", b"\x89HDF")):
        return read_hdf5
    if data.startswith(b"MATLAB"):
        return read_matlab
    if data.startswith(b"\x93NUMPY") or (data.startswith(b"PK") and b".npy" in data[:300]):
        return read_numpy
    if data.startswith(WORKBOOKS):
        return partial(_read_columns, sheet=attachment.sheet)
    if data.startswith(b"TDSm"):
        return read_tdms
    if b"LabVIEW Measurement" in data[:60].replace(b"\0", b""):
        return read_labview_text
    if re.match(rb"\s* {4}-1 *\r?\n +\d+(b.*| *)\r?\n", data[:400]) and (
        _suffix(name) in ("uff", "unv") or re.search(rb"\n {4}58b?\s", data)
    ):
        return read_uff
    if audio.phone_container(data):
        return audio.read_phone
    if data.startswith((*audio.SIGNATURES, b"ID3")) and b"\0" in data[:200]:
        return audio.read_audio
    # These have no signature, or have lost it.
    if _suffix(name) in _SOUND:
        return audio.read_audio if _suffix(name) in audio.SUFFIXES else audio.read_phone
    return read_matlab if _suffix(name) == "mat" else _read_columns


def _read_columns(name: str, data: bytes, sheet: str | None = None) -> list[Signal]:
    return along_frequency(read_columns(name, data, sheet))
