"""Uploaded files: the only ones that a request, or a table in it, can name."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from starlette.datastructures import UploadFile

from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.limits import check_size
from casebase.model import Attachment

Parts = tuple[str, ...]


def no_files(cell: str) -> Attachment:
    raise InputError(f"{quoted(cell)} is a name, not a file. Upload the file itself.")


def attachment_of(upload: UploadFile) -> Attachment:
    name, data = _parts(upload.filename or "")[-1], upload.file.read()
    check_size(name, len(data))
    return Attachment.from_bytes(name, data)


class Uploads:
    """The files that came with a table. They wait on disk, under numbers, until this is dropped."""

    def __init__(self, files: Iterable[UploadFile]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="cbr-upload-")
        self._by_name: dict[str, list[tuple[Parts, Path]]] = defaultdict(list)
        self._asked_as: dict[Path, Parts] = {}
        self.count = 0
        for upload in files:
            self.count += 1
            path = Path(self._folder.name, str(self.count))
            with path.open("wb") as file:
                shutil.copyfileobj(upload.file, file)
            parts = _parts(upload.filename or "")
            self._by_name[parts[-1].casefold()].append((parts, path))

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
