"""The full-text index of the cases."""

from sqlite_utils import Database

from casebase.model import CODES, TEXT
from casebase.store.columns import observed

TRIGRAM = 3  # the index finds no shorter word


def fold(value: object) -> str | None:
    """Case folding for any script; SQLite's own knows only ASCII."""
    return None if value is None else " ".join(str(value).casefold().split())


def index_cases(db: Database, condition: str) -> None:
    """Bring the index up to date for the cases that meet an SQL condition."""
    texts = "(SELECT group_concat({}, ' ') FROM {})".format
    actions = texts("attempt.value ->> 0", "json_each({}) AS attempt").format
    other = _joined(
        "other.value ->> 'diagnosis'",
        "other.value ->> 'component'",
        actions("other.value ->> 'repairs'"),
    )
    prose = _joined(
        *("diagnosis", "component", "notes", "machine", "machine_type", "key", actions("repairs")),
        texts(other, "json_each(other_findings) AS other"),
        texts("seen.value ->> 'data'", observed(TEXT)),
    )
    codes = texts(texts("code.value", "json_each(seen.value, '$.data') AS code"), observed(CODES))
    db.conn.execute(
        f"INSERT OR REPLACE INTO case_search (rowid, prose, codes) SELECT id, fold({prose}),"
        f" ' ' || fold(nullif({codes}, '')) || ' ' FROM cases WHERE {condition}"
    )


def holding_words(search: str) -> tuple[str, list[str]]:
    """An SQL condition on `cases`, and its parameters: every word occurs, and a code only whole."""
    words = search.casefold().split()
    tests = ["(instr(prose, ?) OR instr(codes, ' ' || ? || ' '))"] * len(words)
    parameters = [word for word in words for _ in range(2)]
    if indexed := [w.replace('"', '""') for w in words if len(w) >= TRIGRAM and "\0" not in w]:
        tests.append("case_search MATCH ?")
        parameters.append(" ".join(f'"{word}"' for word in indexed))
    return f"id IN (SELECT rowid FROM case_search WHERE {' AND '.join(tests)})", parameters


def _joined(*texts: str) -> str:
    return " || ' ' || ".join(f"coalesce({text}, '')" for text in texts)
