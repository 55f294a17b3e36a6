"""Taking purged cases out of what quotes them: the log, kept queries and alerts."""

import re
from collections.abc import Iterator, Sequence

from casebase.model import CODES, TEXT, Case, Evidence, spelling_key
from casebase.store.cases import diagnoses_found, select_rows
from casebase.store.changes import Change
from casebase.store.connection import Store
from casebase.store.loading import repair_actions
from casebase.store.queries import drop_queries, get_query
from casebase.store.renames import erase_renames
from casebase.store.rows import to_json

ERASED = "(purged)"
NO_ANSWER = "This answer quoted a case that was purged, and was erased with it. Ask again."
_ASKED = "(SELECT value FROM json_each(?1))"
_TOUCHED = (
    "SELECT created_in AS change_id, id AS case_id FROM cases"
    " UNION ALL SELECT change_id, case_id FROM replaced_cases"
)


def erase_quotations(change: Change, ids: Sequence[int], every: Sequence[Case]) -> int:
    """`every` are all versions of the cases, whose rows are blank by now. Counts the queries."""
    store = change.store
    names = {name for case in every for name in _solutions(case)}
    others = {name for _, name in diagnoses_found(store)}
    others |= {action for actions in repair_actions(store).values() for action in actions}
    held = set(map(spelling_key, others))
    own = sorted((name for name in names if spelling_key(name) not in held), key=len, reverse=True)
    erase_renames(store, own, ids)
    _erase_in_log(change, to_json(ids), own)
    for table, column in (("alerts", "finding"), ("alert_events", "line")):
        store.db.conn.executemany(
            f"UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)",
            [(to_json(name), to_json(ERASED)) for name in own],
        )
    return _erase_queries(store, ids, every, own)


def _solutions(case: Case) -> Iterator[str]:
    for found in case.findings:
        yield from filter(None, (found.diagnosis, *(each.action for each in found.repairs)))


def _erase_in_log(change: Change, ids: str, own: list[str]) -> None:
    """A change that was only about these cases has nothing left to take back."""
    store = change.store
    store.execute(
        f"""
        UPDATE changes SET summary = action || ' of a case that was purged',
            undone_by = iif(action = 'undo', NULL, coalesce(undone_by, ?2))
        WHERE action NOT IN ('import', 'purge')
        AND id NOT IN (SELECT change_id FROM replaced_documents) AND id IN (
            SELECT change_id FROM ({_TOUCHED}) GROUP BY 1 HAVING min(case_id IN {_ASKED}))
        """,
        [ids, change.id],
    )
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, own))})(?!\w)", re.IGNORECASE)
    summaries = dict(store.execute("SELECT id, summary FROM changes"))
    for row in select_rows(store, "SELECT * FROM changes ORDER BY id"):
        summary = summaries[row["id"]]
        if undone := row["action"] == "undo" and re.match(r"took back change (\d+): ", summary):
            summary = undone[0] + summaries[int(undone[1])]
        elif own and row["action"] not in ("import", "purge"):
            summary = pattern.sub(ERASED, summary)
        if summary != row["summary"]:
            summaries[row["id"]] = summary
            store.execute("UPDATE changes SET summary = ? WHERE id = ?", [summary, row["id"]])


def _erase_queries(store: Store, ids: Sequence[int], every: Sequence[Case], own: list[str]) -> int:
    """An open query that also shares words or files with them goes. Others lose their answer."""
    said = {word for case in every for word in _said(case.evidence)}
    rows = store.execute(
        f"""
        SELECT id, case_id IN {_ASKED} FROM queries WHERE case_id IN {_ASKED}
        OR id IN (SELECT query_id FROM votes WHERE case_id IN {_ASKED})
        OR EXISTS (SELECT 1 FROM json_tree(answer) AS part WHERE
            part.key = 'id' AND part.atom IN {_ASKED}
            OR part.atom IN (SELECT value FROM json_each(?2)))
        """,
        [to_json(ids), to_json(own)],
    ).fetchall()
    dropped = []
    for number, is_theirs in rows:
        query = get_query(store, str(number))
        if is_theirs or (query.case_id is None and not said.isdisjoint(_said(query.evidence))):
            dropped.append(number)
            continue
        answer = {name: query.answer.get(name) for name in ("method", "validated_on")}
        answer |= {"query_id": None, "status": "unknown", "warnings": [NO_ANSWER]}
        answer |= {name: [] for name in ("diagnoses", "findings", "cases")}
        store.execute("UPDATE queries SET answer = ? WHERE id = ?", [to_json(answer), number])
    drop_queries(store, dropped)
    return len(rows)


def _said(evidence: Evidence) -> set[str]:
    """Its words, codes, categories and files."""
    said = {file.digest for file in evidence.attachments}
    for each in evidence.observations:
        if each.kind in (TEXT, CODES):
            said |= set(re.findall(r"\w+", str(each.content).casefold()))
    return said | {value for value in evidence.measurements.values() if isinstance(value, str)}
