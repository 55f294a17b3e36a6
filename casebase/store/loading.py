"""Reading what changed since an earlier look, in bulk and without building cases."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from casebase.store.connection import Store

BATCH = 5000
# Windows of one file belong together even when the user names no source.
_EXPRESSIONS = {"source": "coalesce(source, recording ->> 'digest', series ->> 'digest')"}


def changed_cases(
    store: Store, since: int, columns: Sequence[str], kinds: Sequence[str]
) -> Iterator[list[Sequence[Any]]]:
    """In batches: the values of each column, then each kind's content or None."""
    select = ", ".join(_EXPRESSIONS.get(name, name) for name in (*columns, *kinds))
    cursor = store.execute(f"SELECT {select} FROM cases WHERE changed_in > ?", [since])
    while rows := cursor.fetchmany(BATCH):
        yield [
            [text and tuple(orjson.loads(text)) for text in cells] if name == "codes" else cells
            for name, cells in zip((*columns, *kinds), zip(*rows, strict=True), strict=True)
        ]


def changed_ids(store: Store, since: int) -> set[int]:
    return {key for (key,) in store.execute("SELECT id FROM cases WHERE changed_in > ?", [since])}


def changed_counts(store: Store, since: int) -> list[tuple[int, bool]]:
    """Per diagnosis: how many cases changed, and whether it had any case before."""
    changed = store.execute(
        "SELECT diagnosis_key, count(*) FROM cases INDEXED BY cases_by_change"
        " WHERE changed_in > ? GROUP BY diagnosis_key",
        [since],
    ).fetchall()
    known = "SELECT 1 FROM cases WHERE diagnosis_key = ? AND +changed_in <= ?"
    return [(count, bool(store.value(known, [key, since]))) for key, count in changed]


def simulated_uuids(store: Store) -> set[str]:
    rows = store.execute("SELECT uuid FROM cases WHERE simulated AND state != 'removed'")
    return {key for (key,) in rows}


def repair_actions(store: Store) -> dict[int, list[str]]:
    """By case number."""
    rows = store.execute(
        "SELECT id, repairs FROM cases WHERE repairs IS NOT NULL AND state != 'removed'"
    )
    return {key: [action for action, _ in orjson.loads(text)] for key, text in rows}
