"""A file that grows, and a folder where files arrive."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from cbr.monitor.sources.source import (
    CHUNK_BYTES,
    POLL_SECONDS,
    Arrival,
    Item,
    Position,
    Warn,
    whole_lines,
)
from cbr.plant.route_folder import SUFFIXES

MARK_BYTES = 256
SETTLE_SECONDS = 1.0


@dataclass(frozen=True)
class GrowingFile:
    """The last bytes read mark the place. Where they are gone, the file has been rotated."""

    path: Path
    once: bool
    warn: Warn

    def items(self, position: Position) -> Iterator[Item]:
        if moved := self._moved_away(position):
            yield from self._follow(moved, position)
        while True:
            with suppress(FileNotFoundError):  # between a rotation's two steps
                yield from self._follow(self.path, position)
            if self.once:
                return
            time.sleep(POLL_SECONDS)
            yield None

    def _moved_away(self, position: Position) -> Path | None:
        """The file that was being read, if it was renamed while no monitor ran."""
        for path in self.path.parent.iterdir() if position else ():
            if path != self.path and _inode(path) == position["inode"] and path.is_file():
                with path.open("rb", 0) as file:
                    return path if _at_mark(file, position) else None
        return None

    def _follow(self, path: Path, position: Position) -> Iterator[Item]:
        """Until the file has been read to its end and another has taken its name."""
        with path.open("rb", 0) as file:
            inode = os.fstat(file.fileno()).st_ino
            while True:
                replaced = _inode(self.path) not in (inode, None)
                if not _at_mark(file, position):
                    if position:
                        self.warn(f"{self.path.name} was rotated, and is read from its start.")
                    position.update(offset=file.seek(0), mark="", inode=inode)
                if lines := _next_lines(file):
                    mark = (bytes.fromhex(position["mark"]) + lines)[-MARK_BYTES:].hex()
                    position.update(offset=position["offset"] + len(lines), mark=mark, inode=inode)
                    yield lines
                elif replaced or self.once:
                    return
                else:
                    time.sleep(POLL_SECONDS)
                    yield None


@dataclass(frozen=True)
class Folder:
    """A file is taken once it has stopped changing, and again if it is replaced."""

    path: Path
    once: bool

    def items(self, position: Position) -> Iterator[Item]:
        before: dict[str, list[int]] = {}
        while True:
            found = self._files()
            for name in position.keys() - found.keys() if found else ():
                del position[name]
            new = {name: stamp for name, stamp in found.items() if position.get(name) != stamp}
            for name in sorted(new, key=lambda name: (new[name][0], name)):
                if before.get(name) == new[name]:
                    position[name] = new.pop(name)
                    yield Arrival(self.path / name)
            if self.once and not new:
                return
            before = new
            time.sleep(SETTLE_SECONDS)
            yield None

    def _files(self) -> dict[str, list[int]]:
        found = {}
        for path in self.path.rglob("*"):
            name = path.relative_to(self.path)
            hidden = any(part.startswith((".", "~")) for part in name.parts)
            if path.suffix[1:].lower() in SUFFIXES and not hidden and path.is_file():
                with suppress(FileNotFoundError):
                    status = path.stat()
                    found[str(name)] = [status.st_mtime_ns, status.st_size]
        return found


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _at_mark(file: BinaryIO, position: Position) -> bool:
    """Go to the position, and tell whether the bytes before it are the ones that were read."""
    if not position:
        return False
    mark = bytes.fromhex(position["mark"])
    file.seek(position["offset"] - len(mark))
    return file.read(len(mark)) == mark


def _next_lines(file: BinaryIO) -> bytes:
    lines = rest = b""
    while not lines and (chunk := file.read(CHUNK_BYTES)):
        lines, rest = whole_lines(rest + chunk)
    return lines
