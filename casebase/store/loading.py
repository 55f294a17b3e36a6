"""Reading what changed since an earlier look, in bulk and without building cases."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from casebase.model import REDUNDANT
from casebase.store.columns import DIGEST, FINDINGS, files, kind_mark
from casebase.store.connection import Store
from casebase.store.machines import MACHINE_ID
from casebase.store.rows import observations_from_json, to_json

BATCH = 5000
# Windows of one file belong together even when the user names no source.
_EXPRESSIONS = {"source": f"coalesce(source, (SELECT {DIGEST} FROM {files()}))"}

_OTHER_KEYS = "(SELECT group_concat(value ->> 'diagnosis_key') FROM json_each(other_findings))"
# The cases that changed after the change with this number, or the cases with these numbers.
Which = int | list[int]


def condition_of(which: Which) -> tuple[str, object]:
    """SQL for the table `cases`, and its parameter."""
    if isinstance(which, list):
        return "cases.id IN (SELECT value FROM json_each(?))", to_json(which)
    return "changed_in > ?", which


def changed_cases(
    store: Store, which: Which, columns: Sequence[str], kinds: Sequence[str]
) -> Iterator[list[Sequence[Any]]]:
    """In batches: the values of each column, then each kind's first content or None."""
    wanted = " OR ".join(["0", *["instr(observations, ?)"] * len(kinds)])
    select = [*map(_EXPRESSIONS.get, columns, columns), f"iif({wanted}, observations, NULL)"]
    condition, parameter = condition_of(which)
    cursor = store.execute(
        f"SELECT {', '.join(select)} FROM cases WHERE {condition}",
        [*map(kind_mark, kinds), parameter],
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
    others = f"iif(other_findings IS NULL, NULL, {_OTHER_KEYS})"
    changed = store.execute(
        f"SELECT count(*), diagnosis_key, {others} FROM cases INDEXED BY cases_by_change"
        " WHERE changed_in > ? GROUP BY 2, 3",
        [since],
    ).fetchall()
    known = f"SELECT 1 FROM cases WHERE diagnosis_key = ? AND {others} IS ? AND +changed_in <= ?"
    return [(count, bool(store.value(known, [*keys, since]))) for count, *keys in changed]


def highest_id(store: Store) -> int:
    return int(store.value("SELECT coalesce(max(id), 0) FROM cases"))


def example_ids(store: Store) -> list[int]:
    """A case of each diagnosis or set of them. It hops from name to name along the index."""
    rows = store.execute(
        f"""
        WITH RECURSIVE names (name) AS (
            SELECT min(diagnosis_key) FROM cases
            UNION ALL SELECT (SELECT min(diagnosis_key) FROM cases WHERE diagnosis_key > name)
            FROM names WHERE name IS NOT NULL)
        SELECT (SELECT id FROM cases
            WHERE diagnosis_key = name AND state != 'removed' AND other_findings IS NULL) FROM names
        UNION SELECT min(id) FROM cases INDEXED BY cases_with_other_findings
        WHERE other_findings IS NOT NULL AND state != 'removed'
        GROUP BY diagnosis_key, {_OTHER_KEYS}
        """
    )
    return [key for (key,) in rows if key]


def ids_on_machine(store: Store, machine: str, latest: int | None) -> list[int]:
    rows = store.execute(
        f"SELECT id FROM cases WHERE machine_id = {MACHINE_ID.format('?')}"
        " AND state != 'removed' ORDER BY id DESC LIMIT ?",
        [machine, latest or -1],
    )
    return [key for (key,) in rows]


def repaired_ids(store: Store, key: str, machine: str | None, latest: int | None) -> list[int]:
    """In order, the trusted cases with this diagnosis and a repair or a further finding."""
    trusted = "(state = 'active' OR state = 'retired' AND state_reason = ?2)"
    trusted += f" AND (?3 IS NULL OR machine_id = {MACHINE_ID.format('?3')})"
    further = "SELECT value ->> 'diagnosis_key' FROM json_each(other_findings)"
    rows = store.execute(
        f"""
        SELECT id FROM cases INDEXED BY cases_with_repairs
        WHERE repairs IS NOT NULL AND diagnosis_key = ?1 AND {trusted}
        UNION SELECT id FROM cases INDEXED BY cases_with_other_findings
        WHERE other_findings IS NOT NULL AND (diagnosis_key = ?1 OR ?1 IN ({further})) AND {trusted}
        ORDER BY id DESC LIMIT ?4
        """,
        [key, REDUNDANT, machine, latest or -1],
    )
    return [case_id for (case_id,) in rows][::-1]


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
