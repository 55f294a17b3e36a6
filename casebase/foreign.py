"""Files that are given by mistake, such as a photo for a recording, told by how they begin."""

import re

from casebase.errors import InputError

_HEAD_BYTES = 64
# Each is long or odd enough that no header of a table begins with it.
_SIGNATURES = {
    "a picture": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP|BM.{4}\0{4}"
    rb"|\0.{3}ftyp(hei|hev|m[is]f1|avi)|(<\?xml[^>]*>\s*)?<svg\b",
    "a PDF document": rb"%PDF-\d",
    "a recording": rb"RIFF.{4}WAVE|fLaC\0|OggS\0|ID3[\2-\4]|\0.{3}ftypM4A|#!AMR",
    "a video": rb"\0.{3}(ftyp|moov)|RIFF.{4}AVI |\x1aE\xdf\xa3|0&\xb2u\x8ef",
    "an MPEG video": rb"\0\0\x01\xba",
    "a text document": rb"\{\\rtf",
    "an archive": rb"\x1f\x8b\x08|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd",
    "a database": rb"SQLite format 3\0",
}
# Office files are containers, told by the name of a part. Spreadsheets and NumPy's are wanted.
_ZIPPED = {
    None: rb"xl/workbook|opendocument\.spreadsheet|\APK.{28}[^\0]{1,250}?\.npy",
    "a text document": rb"word/document|opendocument\.text",
    "a presentation": rb"ppt/presentation|opendocument\.presentation",
    "an archive": rb"",
}
_COMPOUND = {
    None: "Workbook",
    "a text document": "WordDocument",
    "a presentation": "PowerPoint Document",
}
_MENDS = {"an archive": " Unpack it, and give what is inside."}

SIGNAL = "a recording or spectrum as the instrument exports it, such as WAV, CSV, UFF or MAT"
TABLE = "a table, such as CSV or xlsx"


def check_not_foreign(name: str, data: bytes, wanted: str) -> None:
    if (kind := _kind(data)) and not (wanted == SIGNAL and kind in ("a recording", "a video")):
        raise InputError(f"{name} is {kind}. What is needed is {wanted}.{_MENDS.get(kind, '')}")


def _kind(data: bytes) -> str | None:
    if data.startswith(b"PK\3\4"):
        if b"PK\5\6" not in data[-66_000:]:  # cut off: its reader will say so
            return None
        return next(kind for kind, part in _ZIPPED.items() if re.search(part, data, re.DOTALL))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return next((k for k, part in _COMPOUND.items() if part.encode("utf-16-le") in data), None)
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
        return "an archive"
    head = data[:_HEAD_BYTES]
    return next((k for k, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)
