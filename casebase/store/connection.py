"""An open base, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from casebase.errors import InputError
from casebase.store import migrations, opening
from casebase.store.waiting import PATIENCE_SECONDS, WaitingDatabase

CACHE_PATIENCE_SECONDS = 0.3  # an answer may be waiting behind it
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
_COPY_PAGES = 10_000  # at a time, between which Ctrl+C is heard


class _OwnConnection(threading.local):
    db: WaitingDatabase | None = None
    stands_in = False  # for a file that is not there yet
    has_temporary_tables = False


class Store:
    """An open base. Threads may share it: each gets a connection of its own.

    With `create`, a missing base reads as an empty one until its first change makes the file. So
    refused input leaves nothing to delete, and deleting could take another writer's cases along.
    `patience` is how many seconds to wait for another program that holds the file.
    """

    def __init__(
        self, path: str | Path, *, create: bool = False, patience: float = PATIENCE_SECONDS
    ) -> None:
        self.path, self.patience = Path(path), patience
        self._file = self.path.resolve()
        self._own = _OwnConnection()
        self._absent = not self._file.exists()
        if self._absent and not create:
            raise InputError(
                f"{path}: no such case base. Check the name, or make one with `cbr import`."
            )
        if not (self._file.parent.is_dir() if self._absent else self._file.is_file()):
            raise InputError(f"{path}: a case base is a file in a folder that exists.")
        self.read_only = not opening.is_writable(self._file)
        if not self._absent:
            self._absent = not (self._open_read_only() if self.read_only else self._open())
        if self._absent and not create:
            raise InputError(f"{path} is empty, not a case base. Make one with `cbr import`.")

    @property
    def db(self) -> WaitingDatabase:
        own = self._own
        if own.db is None or (own.stands_in and not self._absent and not own.has_temporary_tables):
            own.stands_in = self._absent
            file = self._file, "ro" if self.read_only else "rw", self.patience
            own.db = opening.empty_base() if own.stands_in else opening.connect(*file)
        return own.db

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        return self.db.conn.execute(sql, parameters)

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def insert(self, table: str, row: Mapping[str, Any]) -> int:
        """The new row's id."""
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return int(self.execute(sql, list(row.values())).lastrowid or 0)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads that see one state of the base. Writers wait for them, so keep it short."""
        with self.db.atomic():
            yield

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Long reads that see one state. This thread reads a copy, so writers wait only for that.

        Without room for a temporary copy, it reads the base itself.
        """
        live = self.db
        if live.conn.in_transaction:  # one state already, and SQLite copies no unfinished change
            yield
            return
        with closing(opening.nameless()) as copy:
            try:
                self.copy_to(copy)
                self._own.db = copy
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith(_NO_ROOM):
                    raise
            try:
                with self.reading():
                    yield
            finally:
                self._own.db = live

    def copy_to(self, copy: WaitingDatabase) -> None:
        """Every page, as of one moment."""
        copy.execute("PRAGMA cache_size = 1000")  # pages pass through only once
        with self.reading():
            self.value("PRAGMA schema_version")  # takes the lock, or each change would restart it
            self.db.conn.backup(copy.conn, pages=_COPY_PAGES, progress=lambda *_: None)
        copy.execute(f"PRAGMA cache_size = -{opening.CACHE_KIB}")

    @contextmanager
    def writing(self, patience: float | None = None) -> Iterator[None]:
        """One transaction: all of it or none. A nested one joins the outer.

        At its start or its end it may fail as `waiting.is_busy`, when the `patience` has run out.
        """
        if self.db.conn.in_transaction:
            yield
            return
        self.require_writable()
        self.create()
        db = self.db
        if self._own.stands_in:
            opening.redirect(db, self._file)
        db.conn.patience = self.patience if patience is None else patience
        try:
            db.conn.begin_writing()
            opening.refuse_newer(self.path, migrations.format_version(db))
            yield
            db.commit()
        except BaseException:
            db.rollback()
            raise
        finally:
            db.conn.patience = self.patience

    def best_effort(self) -> AbstractContextManager[None]:
        """Around the `writing` of a cache: a full disk or a lock is no error."""
        # Within a larger change, the failure has rolled that back too.
        return nullcontext() if self.db.conn.in_transaction else suppress(sqlite3.OperationalError)

    @contextmanager
    def temporary_tables(self, columns: Mapping[str, str]) -> Iterator[None]:
        """Tables that take no lock on the base, in which to prepare one change."""
        db, own = self.db, self._own
        own.has_temporary_tables = True
        try:
            for table in columns:
                db.execute(f"CREATE TEMP TABLE {table} ({columns[table]})")
            yield
        finally:
            own.has_temporary_tables = False
            if db.conn.in_transaction:
                for table in columns:
                    db.execute(f"DROP TABLE IF EXISTS temp.{table}")
            else:  # unlike dropping them, this needs no room on the disk
                db.close()
                own.db = None

    def create(self) -> None:
        """Make the file now, if it is not there."""
        if self._absent:
            self.require_writable()
            opening.format_of(self.path, "rwc")
            opening.bring_up_to_date(self.path)
            self._absent = False

    def require_writable(self) -> None:
        if self.read_only:
            raise InputError(
                f"{self.path} or its folder is read-only. Work on a copy that you may write to."
            )

    def close(self) -> None:
        """Close this thread's connection; the others close when they are collected."""
        if self._own.db is not None:
            self._own.db.close()
        self._own = _OwnConnection()

    def _open(self) -> bool:
        """Whether the file holds anything."""
        version = opening.format_of(self.path, "rw")
        if 0 < version < migrations.FORMAT_VERSION:
            opening.bring_up_to_date(self.path)
        return bool(version)

    def _open_read_only(self) -> bool:
        """A base that must first be rolled back or migrated is read through a private copy."""
        try:
            version = opening.format_of(self.path, "ro")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
                raise
            opening.copy_with_journal(self.path, self._switch_to_copy())
            version = opening.format_of(self._file, "rw")
        else:
            if version in (0, migrations.FORMAT_VERSION):
                return bool(version)
            with closing(opening.connect(self.path, "ro")) as db:
                db.execute("VACUUM INTO ?", [str(self._switch_to_copy())])
        opening.bring_up_to_date(self._file)
        return bool(version)

    def _switch_to_copy(self) -> Path:
        self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)  # goes with this object
        self._file = Path(self._scratch.name, self._file.name)
        return self._file
