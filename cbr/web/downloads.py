"""An export or a backup, made in a temporary folder that goes once the download ends."""

import os
import zipfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from casebase.errors import InputError
from casebase.export import Format
from cbr.engine.base import Base

ZIP, SQLITE = "application/zip", "application/vnd.sqlite3"


class Download(FileResponse):
    def __init__(self, name: str, media_type: str, write: Callable[[Path], object]) -> None:
        self._folder = TemporaryDirectory(prefix="cbr-download-")
        path = Path(self._folder.name, "download")
        try:
            write(path)
        except BaseException as error:
            self._folder.cleanup()
            if isinstance(error, InputError | OSError):
                reason = getattr(error, "strerror", None) or str(error).replace(str(path), name)
                reason = reason.replace(self._folder.name + os.sep, "")
                raise InputError(f"The server could not make {name}. {reason}") from None
            raise
        super().__init__(
            path, headers={"Cache-Control": "no-store"}, media_type=media_type, filename=name
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._folder:  # also when the other side breaks off
            await super().__call__(scope, receive, send)


def backup_of(base: Base) -> Download:
    return Download(f"{_dated(base)}.db", SQLITE, base.backup)


def export_of(base: Base, format: Format) -> Download:
    def write(target: Path) -> None:
        folder = target.with_name("export")
        base.export(folder, format)
        # Recordings hardly shrink, so the quickest compression will do.
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                archive.write(path, path.relative_to(folder))
                path.unlink()

    return Download(f"{_dated(base)}-{format}.zip", ZIP, write)


def _dated(base: Base) -> str:
    return f"{base.path.stem}-{datetime.now().astimezone():%Y-%m-%d-%H%M}"
