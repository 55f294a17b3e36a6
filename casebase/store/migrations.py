"""The format's versions. Each script in `schema/vN` is a migration towards format N."""

from pathlib import Path

from sqlite_utils import Database, Migrations

from casebase.store import format_1

APPLICATION_ID = int.from_bytes(b"CBRD")
FORMAT_VERSION = 4
SCHEMA = Path(__file__).with_name("schema")
_FOLLOWED_BY = {"v2/1-tables.sql": format_1.convert}


def format_version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: Database) -> None:
    """Bring a base up to date, inside the caller's transaction."""
    migrations = Migrations("casebase")
    for version in range(1, FORMAT_VERSION + 1):
        for script in sorted((SCHEMA / f"v{version}").glob("*.sql")):
            _add(migrations, f"v{version}/{script.name}")
    migrations.apply(db)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _add(migrations: Migrations, name: str) -> None:
    @migrations(name=name)
    def run(db: Database) -> None:
        if name.startswith("v1/") and format_version(db):  # format 1 kept no list of migrations
            return
        db.executescript((SCHEMA / name).read_text("utf-8"))
        if convert := _FOLLOWED_BY.get(name):
            convert(db)
