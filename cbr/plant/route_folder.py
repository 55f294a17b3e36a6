"""The files in a folder of route readings."""

from contextlib import suppress
from pathlib import Path

from casebase.errors import InputError
from casebase.model import VELOCITY, Attachment
from casebase.names import Names, is_file
from casebase.tables import read_table

SUFFIXES = (
    *("wav", "flac", "ogg", "mp3", "csv", "tsv", "txt"),
    *("mat", "npy", "npz", "tdms", "lvm", "uff", "unv"),
)
_TEXTS, _WORKBOOK = (".csv", ".tsv", ".txt"), ".xlsx"
_HEAD_BYTES = 4096
_PLACE = ("machine", "point", "direction")


def files_of_route(folder: Path) -> list[Path]:
    """Without hidden files, and the lock file of an open workbook."""
    wanted = (*SUFFIXES, _WORKBOOK[1:])
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix[1:].lower() in wanted
        and not path.is_dir()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )
    if not files:
        raise InputError(f"{folder} holds no recordings ({', '.join(wanted)}). Check the path.")
    return files


def table_fields(file: Path) -> set[str]:
    """The fields of a table whose rows are readings; none for a waveform or a spectrum."""
    with suppress(InputError, OSError):  # reading it as a signal will say what is wrong
        if file.suffix.lower() == _WORKBOOK or (file.suffix.lower() in _TEXTS and _may_be(file)):
            header = read_table(Attachment.from_path(file), expected=_PLACE).header
            fields = {Names({}).slot(title).name for title in header}
            if not fields.isdisjoint(_PLACE) and (VELOCITY in fields or any(map(is_file, fields))):
                return fields
    return set()


def _may_be(file: Path) -> bool:
    """Spares reading a long waveform twice."""
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES).replace(b"\0", b"").lower()
    return any(name.encode() in head for name in _PLACE)
