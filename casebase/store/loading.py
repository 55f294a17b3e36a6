"""Reading what changed since an earlier look, in bulk and without building cases."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from casebase.store.columns import DIGEST, FINDINGS, files, kind_mark
from casebase.store.connection import Store
from casebase.store.rows import observations_from_json

BATCH = 5000
# Windows of one file belong together even when the user names no source.
_EXPRESSIONS = {"source": f"coalesce(source, (SELECT {DIGEST} FROM {files()}))"}


def changed_cases(
    store: Store, since: int, columns: Sequence[str], kinds: Sequence[str]
) -> Iterator[list[Sequence[Any]]]:
    """In batches: the values of each column, then each kind's first content or None."""
    wanted = " OR ".join(["0", *["instr(observations, ?)"] * len(kinds)])
    select = [*map(_EXPRESSIONS.get, columns, columns), f"iif({wanted}, observations, NULL)"]
    cursor = store.execute(
        f"SELECT {', '.join(select)} FROM cases WHERE changed_in > ?",
        [*map(kind_mark, kinds), since],
    )
    while rows := cursor.fetchmany(BATCH):
        *cells, texts = zip(*rows, strict=True)
        firsts = [text and _first_contents(store, text) for text in texts]
        yield [*cells, *([each and each.get(kind) for each in firsts] for kind in kinds)]


def _first_contents(store: Store, text: str) -> dict[str, Any]:
    return {each.kind: each.content for each in reversed(observations_from_json(store, text))}


def changed_ids(store: Store, since: int) -> set[int]:
    return {key for (key,) in store.execute("SELECT id FROM cases WHERE changed_in > ?", [since])}


def changed_at_least(store: Store, since: int, count: int) -> bool:
    sql = "SELECT 1 FROM cases INDEXED BY cases_by_change WHERE changed_in > ? LIMIT 1 OFFSET ?"
    return bool(store.value(sql, [since, count - 1]))


def changed_counts(store: Store, since: int) -> list[tuple[int, bool]]:
    """Per diagnosis or set of them: how many cases changed, and whether it had any case before."""
    others = "(SELECT group_concat(value ->> 'diagnosis_key') FROM json_each(other_findings))"
    others = f"iif(other_findings IS NULL, NULL, {others})"
    changed = store.execute(
        f"SELECT count(*), diagnosis_key, {others} FROM cases INDEXED BY cases_by_change"
        " WHERE changed_in > ? GROUP BY 2, 3",
        [since],
    ).fetchall()
    known = f"SELECT 1 FROM cases WHERE diagnosis_key = ? AND {others} IS ? AND +changed_in <= ?"
    return [(count, bool(store.value(known, [*keys, since]))) for count, *keys in changed]


def simulated_uuids(store: Store) -> set[str]:
    rows = store.execute("SELECT uuid FROM cases WHERE simulated AND state != 'removed'")
    return {key for (key,) in rows}


def repair_actions(store: Store) -> dict[int, list[str]]:
    """By case number."""
    found: dict[int, list[str]] = {}
    sql = f"SELECT case_id, repairs FROM {FINDINGS} WHERE repairs NOT NULL AND state != 'removed'"
    for key, text in store.execute(sql):
        found.setdefault(key, []).extend(action for action, _ in orjson.loads(text))
    return found
