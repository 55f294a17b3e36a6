"""The files in a folder of route readings."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Self

from casebase.assemble import Attach
from casebase.errors import InputError
from casebase.model import VELOCITY, Attachment
from casebase.names import Names, is_file
from casebase.read.formats import SUFFIXES
from casebase.tables import read_table

_TEXTS, _WORKBOOK = (".csv", ".tsv", ".txt"), ".xlsx"
_HEAD_BYTES = 4096
_PLACE = ("machine", "point", "direction")


@dataclass(frozen=True)
class RouteFolder:
    """The paths say what each file is. Only `attach` gets at it, so they need not be on a disk."""

    path: PurePath
    files: list[PurePath]
    attach: Attach

    @classmethod
    def on_disk(cls, folder: Path, attach: Attach) -> Self:
        return cls.of(folder, (path for path in folder.rglob("*") if not path.is_dir()), attach)

    @classmethod
    def of(cls, folder: PurePath, paths: Iterable[PurePath], attach: Attach) -> Self:
        """Without hidden files, and the lock file of an open workbook."""
        wanted = (*SUFFIXES, _WORKBOOK[1:])
        files = sorted(
            path
            for path in paths
            if path.suffix[1:].lower() in wanted
            and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        )
        if not files:
            kinds = ", ".join(wanted)
            if isinstance(folder, Path):
                raise InputError(f"{folder} holds no recordings ({kinds}). Check the path.")
            raise InputError(f"None of these files is a recording, spectrum or table ({kinds}).")
        return cls(folder, files, attach)

    def listing(self) -> Attachment | None:
        """The one table among its files that lists others, and so is the route itself."""
        found = []
        for path in self.files:
            if path.suffix.lower() in (*_TEXTS, _WORKBOOK):
                with suppress(InputError):  # the route will say what is wrong with it
                    if any(map(is_file, table_fields(file := self.attach(str(path))))):
                        found.append(file)
        return found[0] if len(found) == 1 else None


def table_fields(file: Attachment) -> set[str]:
    """The fields of a table whose rows are readings; none for a waveform or a spectrum."""
    suffix = PurePath(file.name).suffix.lower()
    with suppress(InputError, OSError):  # reading it as a signal will say what is wrong
        if suffix == _WORKBOOK or (suffix in _TEXTS and _may_be(file)):
            header = read_table(file, expected=_PLACE).header
            fields = {Names({}).slot(title).name for title in header}
            if not fields.isdisjoint(_PLACE) and (VELOCITY in fields or any(map(is_file, fields))):
                return fields
    return set()


def _may_be(file: Attachment) -> bool:
    """Spares parsing a long waveform twice."""
    head = file.read()[:_HEAD_BYTES].replace(b"\0", b"").lower()
    return any(name.encode() in head for name in _PLACE)
