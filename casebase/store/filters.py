"""Filters as SQL conditions on `cases`."""

import difflib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from casebase.assemble import parse_field
from casebase.cells.dates import parse_dates
from casebase.cells.numbers import EXACT_DIGITS, is_padded
from casebase.cells.text import cell_text
from casebase.errors import InputError
from casebase.model import CODES, MEASUREMENTS, SERIES, SIGNALS, TEXT, diagnosis_key, name_key
from casebase.names import (
    OF_SENSOR,
    REGISTERED,
    YIELDING,
    field_named,
    is_file,
    is_numeric,
    is_order,
)
from casebase.store.columns import FINDINGS, observed
from casebase.store.connection import Store
from casebase.store.search import amount, fold
from casebase.where import Filter

Condition = tuple[str, list[Any]]  # SQL, and its parameters
_DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-\d\d(t\d\d(:\d\d){0,2})?)?)?")
_BARE = "value GLOB '*[0-9]' AND value NOT GLOB '0[0-9]*'"  # 0042 is not 42

# What a filter compares, by field: a column, or the values that a SELECT gives.
_COLUMNS = {
    "id": "key",
    "case_uuid": "uuid",
    "case_state": "state",
    **{name: name for name in ("machine", "machine_type", "source", "date", "notes")},
    **{name: name for name in ("rpm", "line_frequency", "poles")},
}
_OF_FINDINGS = (
    "SELECT {0} AS value UNION ALL SELECT other.value ->> '{0}'"
    " FROM json_each(other_findings) AS other"
).format
_OF_OBSERVATIONS = (
    "SELECT seen.value ->> '$.{}' AS value FROM json_each(observations) AS seen".format
)
_SELECTS = {
    **{
        name: _OF_FINDINGS(name) for name in ("diagnosis", "severity", "component", "finding_point")
    },
    **{
        name: f"SELECT attempt.value ->> {at} AS value"
        f" FROM ({_OF_FINDINGS('repairs')}) AS its, json_each(its.value) AS attempt"
        for at, name in enumerate(("repair", "outcome"))
    },
    **{name: _OF_OBSERVATIONS(name) for name in OF_SENSOR},
    "point": f"{_OF_OBSERVATIONS('point')} UNION ALL SELECT point",
    **{
        name: _OF_OBSERVATIONS(f"recording.{name}")
        for name in ("quantity", "unit", "channel", "sample_rate")
    },
}
_KINDS = (*SIGNALS, SERIES, CODES, TEXT)


def passing(store: Store, types: Mapping[str, str], given: Filter) -> Condition:
    """Text compares in any letter case, and a number by its value. Of several, one must pass.

    `types` are those of the base's measurements.
    """
    if given.comparison == "!=":
        condition, parameters = passing(store, types, given._replace(comparison="="))
        return f"NOT coalesce({condition}, false)", parameters
    name, value = fold(given.name) or "", given.value
    field = field_named(name) or name
    if given.comparison == "=" and field == "diagnosis":
        found = f"SELECT case_id FROM {FINDINGS} WHERE diagnosis_key = ?"
        return f"id IN ({found})", [diagnosis_key(value)]
    if given.comparison == "=" and field == "machine":
        key = "SELECT key FROM machines WHERE machines.id = machine_id"
        return f"coalesce(({key}), '') = ?", [name_key(value)]
    if given.comparison != "=" and not value.strip():
        raise InputError(f"Filter {given} has nothing to compare with. Add a value.")
    tests, parameters = [], []
    for values, named, kind in _holders(store, types, name, field):
        test, more = _test(given, kind)
        tests.append(f"EXISTS (SELECT 1 FROM ({values}) WHERE {test})")
        parameters += [*named, *more]
    return f"{'' if value.strip() else 'NOT '}({' OR '.join(tests)})", parameters


def _holders(
    store: Store, types: Mapping[str, str], name: str, field: str
) -> list[tuple[str, list[str], str]]:
    """Each SELECT of values that go by this name, with its parameters and the kind of value.

    An earlier import may have read a column as a measurement, and a later one kept it.
    """
    kind = "number" if is_numeric(field) else field
    holders: list[tuple[str, list[str], str]] = []
    if field in _COLUMNS:
        holders = [(f"SELECT {_COLUMNS[field]} AS value", [], kind)]
    elif field in _SELECTS:
        holders = [(_SELECTS[field], [], kind)]
    elif field in (*_KINDS, *REGISTERED):
        path = "$.file.name" if is_file(field) else "$.data"
        holders = [(f"SELECT item.value {_items(field, path)}", [], kind)]
    if holders and field not in YIELDING:
        return holders
    select = "SELECT item.value {} WHERE fold(item.key) = ?".format
    measured = {fold(known) or "": kind for known, kind in types.items()}
    if name in measured:
        holders.append((select(_items(MEASUREMENTS, "$.data")), [name], measured[name]))
    elif is_order(field):
        holders.append((select("FROM json_each(orders) AS item"), [name], "number"))
    meta = select("FROM json_each(meta) AS item")
    if store.value(f"SELECT 1 FROM cases WHERE meta IS NOT NULL AND EXISTS ({meta})", [name]):
        holders.append((meta, [name], "kept"))
    if not holders:
        kept = store.execute("SELECT DISTINCT item.key FROM cases, json_each(meta) AS item")
        names = [*_KINDS, *_COLUMNS, *_SELECTS, *REGISTERED, *measured, *(k for (k,) in kept)]
        close = difflib.get_close_matches(name, names, 1)
        mend = f"Did you mean {close[0]}?" if close else "`cbr show` gives a case's fields."
        raise InputError(f"No case has a field called {name} to filter by. {mend}")
    return holders


def _items(kind: str, path: str) -> str:
    observations = f"(SELECT seen.value FROM {observed(kind)}) AS one"
    return f"FROM {observations}, json_each(one.value, '{path}') AS item"


def _test(given: Filter, kind: str) -> Condition:
    """On `value`. For an empty filter, whether there is one."""
    comparison, text = given.comparison, fold(given.value) or ""
    number = amount(text)
    if not text:
        return "value != ''", []
    if kind == "number":
        if number is None:
            raise InputError(f"Filter {given}: {given.name} is a number, such as 12.5.")
        return f"value {comparison} ?", [number]
    if kind == "date":
        return _by_date(comparison, _date(given))
    if comparison == "=":
        if kind == "direction":
            with suppress(InputError):
                text = str(parse_field(kind, text))
        is_bare = number is not None and text[-1].isdigit() and not is_padded(text)
        if kind == "kept" and is_bare and len(text) <= EXACT_DIGITS:
            return f"fold(value) = ? OR amount(value) = ? AND {_BARE}", [text, number]
        return "fold(value) = ?", [text]
    if number is not None:
        return f"amount(value) {comparison} ?", [number]
    if _DATE.fullmatch(day := text.replace(" ", "t")):
        return _by_date(comparison, day)
    return f"value != '' AND fold(value) {comparison} ?", [text]


def _by_date(comparison: str, date: str) -> Condition:
    """Only as far as the bound goes, so that `<=2025-03` takes all of March."""
    start = f"substr(replace(lower(value), ' ', 't') || 't00:00:00', 1, {len(date)})"
    return f"value GLOB '[0-9][0-9][0-9][0-9]-*' AND {start} {comparison} ?", [date]


def _date(given: Filter) -> str:
    text = given.value.strip().lower().replace(" ", "t")
    with suppress(InputError):
        if _DATE.fullmatch(text) and len(text) < len("2025-03-04"):
            return text
        if moment := parse_dates([given.value.strip()])[0]:
            return text if _DATE.fullmatch(text) else cell_text(moment).lower()
    raise InputError(f"Filter {given}: write the date as 2025-03-04, 2025-03 or 2025.")
