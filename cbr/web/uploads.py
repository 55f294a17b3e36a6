"""Uploaded files: the only ones that a request, or a table in it, can name."""

import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO

from starlette.datastructures import UploadFile

from casebase.cells.text import listed, quoted
from casebase.decoding import parsing
from casebase.errors import InputError
from casebase.limits import MAX_TABLE_BYTES, check_limit, check_size
from casebase.model import Attachment

Parts = tuple[str, ...]
MOST_UNPACKED = 200_000  # files in one archive
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl")


def no_files(cell: str) -> Attachment:
    raise InputError(f"{quoted(cell)} is a name, not a file. Upload the file itself.")


def attachment_of(upload: UploadFile) -> Attachment:
    name, data = _parts(upload.filename or "")[-1], upload.file.read()
    check_size(name, len(data))
    return Attachment.from_bytes(name, data)


def is_archive(upload: UploadFile) -> bool:
    """By its name, since workbooks and some recordings are zip files too."""
    return (upload.filename or "").lower().endswith(".zip")


class Uploads:
    """The files that came with a table. They wait on disk, under numbers, until this is dropped."""

    def __init__(self, files: Iterable[UploadFile]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="cbr-upload-")
        self._by_name: dict[str, list[tuple[Parts, Path]]] = defaultdict(list)
        self._asked_as: dict[Path, Parts] = {}
        self._numbers = count()
        self.add(files)

    def add(self, files: Iterable[UploadFile]) -> None:
        """A zip file stands for what it holds. What was sent in an earlier call gives way."""
        earlier = {path for its in self._by_name.values() for _, path in its}
        for upload in files:
            if is_archive(upload):
                self._unpack(upload)
            else:
                self._keep(upload.filename or "", upload.file)
        for its in self._by_name.values():
            anew = {parts for parts, path in its if path not in earlier}
            its[:] = [each for each in its if each[1] not in earlier or each[0] not in anew]

    def table(self, archive: str) -> Attachment:
        """The one among them that lies in the topmost folder; of several, `cases`."""
        tables = [e for name, its in self._by_name.items() if name.endswith(_TABLES) for e in its]
        if not tables:
            raise InputError(f"{archive} holds no table. Add a CSV or xlsx file, a row per case.")
        depth = min(len(parts) for parts, _ in tables)
        tables = [each for each in tables if len(each[0]) == depth]
        named = [each for each in tables if each[0][-1].casefold().startswith("cases.")]
        (parts, path), *others = named or tables
        if others:
            raise InputError(
                f"{archive} holds several tables: {listed([parts[-1] for parts, _ in tables])}."
                " Give the one with the cases as the table, and the zip file as its files."
            )
        check_size(parts[-1], path.stat().st_size, MAX_TABLE_BYTES)
        self._by_name[parts[-1].casefold()].remove((parts, path))
        return replace(Attachment.from_path(path), name=parts[-1])

    def paths(self) -> list[PurePosixPath]:
        """As they were sent; they lead nowhere."""
        return [PurePosixPath(*parts) for its in self._by_name.values() for parts, _ in its]

    def __len__(self) -> int:
        return sum(map(len, self._by_name.values()))

    def begin_table(self) -> None:
        """Another reading of the table may ask for the same files under other paths."""
        self._asked_as.clear()

    def _keep(self, name: str, content: IO[bytes]) -> None:
        path = Path(self._folder.name, str(next(self._numbers)))
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        parts = _parts(name)
        self._by_name[parts[-1].casefold()].append((parts, path))

    def _unpack(self, upload: UploadFile) -> None:
        name, mend = _parts(upload.filename or "")[-1], "Send it in parts."
        with parsing(name, "a zip file"), zipfile.ZipFile(upload.file) as archive:
            members = [each for each in archive.infolist() if not each.is_dir()]
            check_limit(name, len(members), MOST_UNPACKED, "files", mend)
            size = sum(each.file_size for each in members)
            check_limit(name, size, MAX_TABLE_BYTES, "bytes when unpacked", mend)
            for member in members:
                if not member.filename.startswith("__MACOSX/"):
                    with archive.open(member) as content:
                        self._keep(member.filename, content)

    def attach(self, cell: str) -> Attachment:
        """Browsers send a file's folders only when a folder is picked, so paths match by their end.

        Where that leaves a doubt, the row is refused rather than given another row's file.
        """
        wanted = _parts(cell)
        fitting = [
            each for each in self._by_name.get(wanted[-1].casefold(), ()) if _agree(each[0], wanted)
        ]
        if not fitting:
            raise InputError(f"{quoted(cell)} was not uploaded. Send it together with the table.")
        depth = min(len(parts) for parts, _ in fitting)
        nearest = [path for parts, path in fitting if len(parts) == depth >= len(wanted)]
        [path, *others] = nearest or [path for _, path in fitting]
        asked = self._asked_as.setdefault(path, wanted)
        if others or asked != wanted:
            names = listed(list(dict.fromkeys("/".join(parts) for parts in (asked, wanted))))
            raise InputError(
                f"It is not clear which upload is meant by {names}. Upload the whole folder, or"
                " give the files names of their own."
            )
        check_size(wanted[-1], path.stat().st_size)
        return replace(Attachment.from_path(path), name=wanted[-1])


def _parts(name: str) -> Parts:
    parts = PurePosixPath(name.replace("\\", "/").replace("\0", "")).parts
    return tuple(part for part in parts if part not in ("/", "..")) or ("upload",)


def _agree(one: Parts, other: Parts) -> bool:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return all(a.casefold() == b.casefold() for a, b in pairs)
