"""A copy of a base that may be in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from casebase.drafts import draft_in
from casebase.errors import InputError
from casebase.store.connection import Store
from casebase.store.opening import connect, journal_of
from casebase.store.waiting import is_busy


def back_up(store: Store, target: Path) -> int:
    """Copy the base as of one moment to a new file, and return how many cases that holds."""
    _require_free(target)
    try:
        # The target may be a slow drive, which writers must not wait for.
        with draft_in(target.parent) as folder, store.frozen():
            draft = folder / "backup"
            count = _copy(store, draft)
            draft.chmod(store.path.stat().st_mode & 0o666 | 0o600)  # no less private than the base
            _require_free(target)
            draft.rename(target)
    except (OSError, sqlite3.OperationalError) as error:
        if is_busy(error):
            raise
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"Cannot back up to {target}: {reason}. Check the folder and its free space."
        ) from None
    return count


def _copy(store: Store, draft: Path) -> int:
    with closing(connect(draft, "rwc")) as copy:
        store.copy_to(copy)
        if copy.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise InputError(
                f"{store.path} is damaged, so no backup was made. Keep the earlier backups,"
                " and run `cbr check`."
            )
        return int(
            copy.execute("SELECT count(*) FROM cases WHERE state != 'removed'").fetchone()[0]
        )


def _require_free(target: Path) -> None:
    # Another file's journal would be played back into the copy.
    for path in (target, journal_of(target)):
        if path.exists():
            raise InputError(f"{path} exists, and a backup replaces nothing. Name a new file.")
