"""The format's versions. Folder `schema/vN` holds the SQL that takes a base from N-1 to N."""

from pathlib import Path

from sqlite_utils import Database

APPLICATION_ID = int.from_bytes(b"CBRD")
FORMAT_VERSION = 1
SCHEMA = Path(__file__).with_name("schema")


def format_version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: Database) -> None:
    """Bring a base up to date, inside the caller's transaction."""
    for version in range(format_version(db) + 1, FORMAT_VERSION + 1):
        for script in sorted((SCHEMA / f"v{version}").glob("*.sql")):
            # Statement by statement, because `executescript` would commit halfway.
            for statement in script.read_text("utf-8").split(";\n"):
                db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
