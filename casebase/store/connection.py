"""Opening a base, and its transactions.

The file keeps SQLite's rollback journal rather than a write-ahead log: it is then one file, opens
from read-only media and works on a shared drive. Writers do their slow work before they lock.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from casebase.errors import InputError
from casebase.store.migrations import APPLICATION_ID, FORMAT_VERSION, format_version, migrate

LOCK_WAIT_SECONDS = 600
CACHE_KIB = 200_000


class Store:
    """An open base. Threads may share it: each gets a connection of its own."""

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.path = Path(path)
        self.created = not self.path.exists()
        if self.created and not create:
            raise InputError(
                f"{path}: no such case base. Check the name, or make one with `cbr import`."
            )
        if self.path.is_dir() or not self.path.resolve().parent.is_dir():
            raise InputError(f"{path}: a case base is a file in a folder that exists.")
        self.read_only = not self.created and not _writable(self.path.resolve())
        self._local = threading.local()
        try:
            self._check_format(create)
        except BaseException:
            self.close()
            raise

    @property
    def db(self) -> Database:
        if not hasattr(self._local, "db"):
            self._local.db = self._connect()
        db: Database = self._local.db
        return db

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        return self.db.conn.execute(sql, parameters)

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads that see one state of the base."""
        with self.db.atomic():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction: all of it or none. A nested one joins the outer."""
        if self.db.conn.in_transaction:
            yield
            return
        self.require_writable()
        # A deferred transaction that reads first can be refused the lock without waiting.
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.db.commit()
        except BaseException:
            self.db.rollback()
            raise

    def require_writable(self) -> None:
        if self.read_only:
            raise InputError(f"{self.path} is read-only. Work on a copy that you may write to.")

    def discard_if_unused(self) -> None:
        """Delete a base that was made for a first change which then failed."""
        if self.created:
            with self.writing():
                unused = self.value("SELECT count(*) FROM changes") == 0
            self.close()
            if unused:
                self.path.unlink()

    def close(self) -> None:
        """Close this thread's connection; the others close when they are collected."""
        if hasattr(self._local, "db"):
            self._local.db.close()
        self._local = threading.local()

    def _connect(self) -> Database:
        mode = "ro" if self.read_only else "rwc" if self.created else "rw"
        connection = sqlite3.connect(
            f"{self.path.resolve().as_uri()}?mode={mode}",
            uri=True,
            timeout=LOCK_WAIT_SECONDS,
            isolation_level=None,
        )
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA trusted_schema = OFF")
        # Readers are locked out only once a writer's pages overflow the cache.
        connection.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        connection.create_function("fold", 1, _fold, deterministic=True)
        return Database(connection, execute_plugins=False)

    def _check_format(self, create: bool) -> None:
        not_a_base = InputError(f"{self.path} is not a case base. It was left as it is.")
        try:
            with self.reading():
                ours = self.value("PRAGMA application_id") == APPLICATION_ID
                blank = self.value("PRAGMA page_count") == 0
                version = format_version(self.db)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                raise not_a_base from None
            raise
        # SQLite takes a file of one byte for an empty database.
        if not ours and not (create and blank and self.path.stat().st_size != 1):
            raise not_a_base
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this release reads up to"
                f" {FORMAT_VERSION}. Upgrade cbr-diagnosis. The file was left as it is."
            )
        if version < FORMAT_VERSION:
            with self.writing():
                migrate(self.db)


def _writable(path: Path) -> bool:
    # The mode is checked too because `os.access` always says yes to the superuser.
    return all(os.access(p, os.W_OK) and p.stat().st_mode & 0o222 for p in (path, path.parent))


def _fold(value: object) -> str | None:
    """Case folding for any script; SQLite's own knows only ASCII."""
    return None if value is None else " ".join(str(value).casefold().split())
