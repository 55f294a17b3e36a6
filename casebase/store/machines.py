"""A machine's identity. What the register knows about it is a document."""

from sqlite_utils import Database

from casebase.model import name_key

# SQL for the id of the machine whose name is in the braces.
MACHINE_ID = "(SELECT id FROM machines WHERE key = machine_key({}))"


def machine_id(db: Database, name: str | None) -> int | None:
    """A name that is new to the base is given one."""
    if not (key := name_key(name)):
        return None
    db.conn.execute("INSERT OR IGNORE INTO machines (key, name) VALUES (?, ?)", [key, name])
    return int(db.conn.execute("SELECT id FROM machines WHERE key = ?", [key]).fetchone()[0])
