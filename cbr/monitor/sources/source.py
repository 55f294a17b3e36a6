"""What a source gives. None means that nothing has come for a moment."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from casebase.model import Recording

POLL_SECONDS = 0.2
CHUNK_BYTES = 32_768
LONGEST_LINE = 1_000_000

Position = dict[str, Any]
Warn = Callable[[str], None]


@dataclass(frozen=True)
class Arrival:
    """A file that is complete."""

    path: Path


Item = bytes | Arrival | Recording | None  # bytes are whole lines


class Source(Protocol):
    def items(self, position: Position) -> Iterator[Item]:
        """Begin at `position`, and keep it just past the last item given."""


def whole_lines(data: bytes) -> tuple[bytes, bytes]:
    """The lines that have ended, and the rest. An endless line is cut up, not collected."""
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    if len(data) - end > LONGEST_LINE:
        end = len(data)
    return data[:end], data[end:]
