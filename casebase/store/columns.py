"""The columns that hold a case or a reading, and SQL that looks into those that are JSON."""

import hashlib
from typing import Any

import orjson

Row = dict[str, Any]

EVIDENCE_COLUMNS = (
    *("machine", "machine_type", "point", "date", "rpm", "orders", "line_frequency", "poles"),
    "observations",
)
# Every load of the library reads the first finding, so that one has columns. The others are a
# list of objects with the same names.
FINDING_COLUMNS = ("diagnosis", "severity", "component", "finding_point", "repairs")
CASE_COLUMNS = (
    *(*FINDING_COLUMNS, "diagnosis_key", "other_findings"),
    *("state", "state_reason", "pinned", "simulated", "key", "source", "notes", "meta"),
    *EVIDENCE_COLUMNS,
)

_OF_FINDING = (*FINDING_COLUMNS, "diagnosis_key")
# To select from: a row for each finding of each case.
FINDINGS = f"""(
    SELECT id AS case_id, state, changed_in, {", ".join(_OF_FINDING)} FROM cases
    UNION ALL SELECT cases.id, state, changed_in,
        {", ".join(f"value ->> '{name}'" for name in _OF_FINDING)}
    FROM cases INDEXED BY cases_with_other_findings, json_each(other_findings)
    WHERE other_findings NOT NULL
)"""


def observed(kind: str) -> str:
    """To select from, up to a condition: a row's observations of a built-in kind, as `seen`."""
    return f"{_holding(kind_mark(kind), 'observations')} WHERE seen.value ->> 'kind' = '{kind}'"


def files(column: str = "observations") -> str:
    """As `observed`, for the observations that are files. Each has a DIGEST."""
    return _holding('"digest":', column) + f" WHERE {DIGEST} NOT NULL"


DIGEST = "seen.value ->> '$.file.digest'"


def kind_mark(kind: str) -> str:
    """Occurs in the JSON of all observations of a kind. To look for it is faster than to parse."""
    return f'"kind":{orjson.dumps(kind).decode()}'


def _holding(mark: str, column: str) -> str:
    sound = f"instr({column}, '{mark}') AND json_valid({column})"
    return f"json_each(CASE WHEN {sound} THEN {column} END) AS seen"


def sorted_json(value: object) -> str | None:
    """Sorted, so that the order of a table's columns does not change a row's content."""
    options = orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(value, option=options).decode() if value else None


def content_hash(row: Row) -> bytes:
    """Equal for rows that say the same, however the diagnoses are spelt.

    Empty columns do not count, so that adding a column changes no hash.
    """
    said = {name: value for name, value in row.items() if value is not None}
    said.pop("diagnosis", None)
    if others := said.get("other_findings"):
        said["other_findings"] = [each | {"diagnosis": None} for each in orjson.loads(others)]
    return hashlib.sha256(orjson.dumps(said, option=orjson.OPT_SORT_KEYS)).digest()[:16]
