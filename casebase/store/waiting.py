"""Waiting for a base that others hold.

SQLite's own wait is silent and deaf to Ctrl+C, and a writer in it shuts out every new reader. So
SQLite waits only for a moment at a time, and the rest is done here, with no lock held.
"""

import logging
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from sqlite_utils import Database

from casebase.errors import InputError

PATIENCE_SECONDS = 600.0
MOMENT_SECONDS = 0.1  # long enough for ordinary reads to end, too short for new ones to mind
QUIET_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 0.5
_LIMITS = ("too big", "too large", "too many", "too complex", "too long", "stack overflow")

Result = TypeVar("Result")


def is_busy(error: BaseException) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith("SQLITE_BUSY")


class WaitingConnection(sqlite3.Connection):
    """A statement fails as busy once `file` has been held, and unchanged, for `patience` seconds.

    While the file changes, others are taking their turns, and ours will come.
    """

    file: Path | None = None
    patience = PATIENCE_SECONDS

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        try:
            return self._in_turn(super().execute, sql, parameters)
        except (sqlite3.DataError, sqlite3.OperationalError, OverflowError) as error:
            if not any(words in str(error).partition(":")[0] for words in _LIMITS):
                raise
            raise InputError(
                f"That is more than a case base can take ({error}). Give less, or smaller values."
            ) from None

    def begin_writing(self) -> None:
        self._in_turn(self._begin_unless_held)

    def _begin_unless_held(self) -> None:
        # Readers are waited for now: a COMMIT that has to wait for them cannot let go meanwhile.
        super().execute("BEGIN EXCLUSIVE")
        self.rollback()
        # Not deferred: a transaction that reads first can be refused the lock without waiting.
        super().execute("BEGIN IMMEDIATE")

    def _in_turn(self, attempt: Callable[..., Result], *arguments: Any) -> Result:
        began = changed = time.monotonic()
        seen, said = None, False
        while True:
            try:
                return attempt(*arguments)
            except sqlite3.OperationalError as error:
                if not (is_busy(error) and self.file):
                    raise
                now, modified = time.monotonic(), self.file.stat().st_mtime_ns
                changed, seen = changed if seen in (None, modified) else now, modified
                if now - changed >= self.patience:
                    raise
            if not said and min(now - began, self.patience) > QUIET_SECONDS:
                said = True
                logging.getLogger(__name__).warning(
                    "Waiting for %s, which another program holds. Ctrl+C stops.", self.file.name
                )
            time.sleep(min((now - began) / 2, LONGEST_PAUSE_SECONDS))


class WaitingDatabase(Database):
    conn: WaitingConnection
