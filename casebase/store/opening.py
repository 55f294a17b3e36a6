"""Connecting to a file, and telling a base from anything else.

The file keeps SQLite's rollback journal rather than a write-ahead log: it is then one file, opens
from read-only media and works on a shared drive. Writers do their slow work before they lock.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from casebase.errors import InputError
from casebase.model import name_key
from casebase.store import migrations
from casebase.store.search import amount, fold
from casebase.store.waiting import (
    MOMENT_SECONDS,
    PATIENCE_SECONDS,
    WaitingConnection,
    WaitingDatabase,
)

CACHE_KIB = 200_000


def address(path: Path, mode: str) -> str:
    return f"{path.resolve().as_uri()}?mode={mode}"


def connect(path: Path, mode: str, patience: float = PATIENCE_SECONDS) -> WaitingDatabase:
    return _connect(address(path, mode), path, patience)


def nameless() -> WaitingDatabase:
    """An empty temporary file, which the system deletes however the program ends."""
    return _connect("")


def _connect(
    uri: str, file: Path | None = None, patience: float = PATIENCE_SECONDS
) -> WaitingDatabase:
    connection = sqlite3.connect(
        uri, uri=True, timeout=MOMENT_SECONDS, isolation_level=None, factory=WaitingConnection
    )
    connection.file, connection.patience = file, patience
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.execute("PRAGMA fullfsync = ON")
    for function in (fold, amount):
        connection.create_function(function.__name__, 1, function, deterministic=True)
    connection.create_function("machine_key", 1, name_key, deterministic=True)
    try:
        _tune(connection, "main")
    except BaseException:
        connection.close()
        raise
    return WaitingDatabase(connection, execute_plugins=False)


def empty_base() -> WaitingDatabase:
    """A base without cases, in memory."""
    db = _connect(":memory:")
    migrations.migrate(db)
    return db


def redirect(db: WaitingDatabase, path: Path) -> None:
    """Make an `empty_base` stand for a file. Unlike a new connection, it keeps temporary tables."""
    db.execute("PRAGMA foreign_keys = OFF")
    for table in db.table_names():
        if not table.startswith("sqlite_"):
            db.execute(f"DROP TABLE IF EXISTS main.{table}")  # an index takes its tables along
    db.execute("PRAGMA foreign_keys = ON")
    db.conn.file = path
    db.conn.execute("ATTACH ? AS file", [address(path, "rw")])
    _tune(db.conn, "file")


def format_of(path: Path, mode: str) -> int:
    """The format of a base that this release can open; 0 for an empty file."""
    not_a_base = InputError(f"{path} is not a case base. It was left as it is.")
    try:
        with closing(connect(path, mode)) as db, db.atomic():
            owner, pages, page_size = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "page_count", "page_size")
            )
            version, size = migrations.format_version(db), path.stat().st_size
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise not_a_base from None
        if error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT:
            raise _cut_short(path) from None
        raise
    except UnicodeDecodeError:  # SQLite's complaint quotes a garbled schema
        raise _cut_short(path) from None
    if not size:
        return 0
    if owner != migrations.APPLICATION_ID:
        raise not_a_base
    if size % page_size or not pages:  # SQLite fills up a cut page with zeros
        raise _cut_short(path)
    refuse_newer(path, version)
    return version


def refuse_newer(path: Path, version: int) -> None:
    if version > migrations.FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this release reads up to"
            f" {migrations.FORMAT_VERSION}. Upgrade cbr-diagnosis. The file was left as it is."
        )


def bring_up_to_date(path: Path) -> None:
    """Create or migrate a base, unless another process gets there first."""
    with closing(connect(path, "rwc")) as db:
        db.conn.begin_writing()
        refuse_newer(path, migrations.format_version(db))
        migrations.migrate(db)
        db.commit()


def journal_of(path: Path) -> Path:
    """Where SQLite keeps what an unfinished change overwrote."""
    path = path.resolve()
    return path.with_name(f"{path.name}-journal")


def copy_with_journal(path: Path, copy: Path) -> None:
    """Of a base that a killed writer left, which cannot be locked until it is rolled back."""
    before = journal_of(path).read_bytes()
    shutil.copyfile(path, copy)
    if journal_of(path).read_bytes() != before:
        raise InputError(f"{path} changed while it was read. Try again.")
    journal_of(copy).write_bytes(before)


def is_writable(path: Path) -> bool:
    """A change needs the folder too, for the journal."""
    path = path.resolve()
    # The mode is checked too because `os.access` always says yes to the superuser.
    return all(
        os.access(each, os.W_OK) and each.stat().st_mode & 0o222
        for each in (path, path.parent)
        if each.exists()
    )


def _tune(connection: sqlite3.Connection, schema: str) -> None:
    # Readers are locked out only once a writer's pages overflow the cache.
    connection.execute(f"PRAGMA {schema}.cache_size = -{CACHE_KIB}")
    # With less, a power cut just after a commit can bring the journal back and undo the change.
    connection.execute(f"PRAGMA {schema}.synchronous = EXTRA")


def _cut_short(path: Path) -> InputError:
    return InputError(
        f"{path} is cut short or damaged. Copy it again, or restore a backup. It was left as it is."
    )
