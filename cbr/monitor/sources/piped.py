"""Standard input, and recorded files that are read once from start to end."""

import os
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from casebase.model import RecordingFile
from casebase.read import read_recording
from cbr.monitor.sources.source import CHUNK_BYTES, POLL_SECONDS, Item, Position, whole_lines

BLOCK_SAMPLES = 16_384


@dataclass(frozen=True)
class Piped:
    path: Path | None = None  # standard input if None

    def items(self, position: Position) -> Iterator[Item]:
        chunks: queue.Queue[bytes | OSError] = queue.Queue(4)
        # A read blocks, and silence must be noticed meanwhile.
        threading.Thread(target=self._pump, args=[chunks], daemon=True).start()
        rest = b""
        while True:
            try:
                chunk = chunks.get(timeout=POLL_SECONDS)
            except queue.Empty:
                yield None
                continue
            if isinstance(chunk, OSError):
                raise chunk
            if not chunk:
                break
            lines, rest = whole_lines(rest + chunk)
            yield lines or None
        yield rest or None

    def _pump(self, chunks: "queue.Queue[bytes | OSError]") -> None:
        try:
            with self.path.open("rb", 0) if self.path else os.fdopen(os.dup(0), "rb", 0) as file:
                while chunk := file.read(CHUNK_BYTES):
                    chunks.put(chunk)
            chunks.put(b"")
        except OSError as error:
            chunks.put(error)


@dataclass(frozen=True)
class Recorded:
    file: RecordingFile

    def items(self, position: Position) -> Iterator[Item]:
        whole = read_recording(self.file)
        for start in range(0, len(whole.samples), BLOCK_SAMPLES):
            yield replace(whole, samples=whole.samples[start : start + BLOCK_SAMPLES])
