"""What SQLite's errors mean to a user."""

import sqlite3

from casebase.store.waiting import is_busy


def explained(error: sqlite3.Error) -> str:
    """What went wrong and what mends it, to follow the name of the base."""
    if is_busy(error):
        return "is held by another program. Let that finish or close it, and try again."
    name = getattr(error, "sqlite_errorname", "")  # absent when stored text cannot be decoded
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return f"seems to be damaged: {error}. Run `cbr check`."
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        mend = "Check the free space, also for temporary files."
    elif name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
        mend = "Check that you may use the file and its folder."
    else:
        mend = "Run `cbr check`."
    return f"could not be read or written: {error}. {mend}"
