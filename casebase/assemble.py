"""From the values of the fixed fields to a Case. Tables and hand-typed cases share this."""

import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from casebase.bearing import bearing_orders, check_orders
from casebase.cells.text import CellError, cell_text, quoted
from casebase.errors import InputError
from casebase.findings import finding_of, findings_from
from casebase.further import parse_further
from casebase.limits import MAX_CODES, check_limit
from casebase.model import (
    CODES,
    DIRECTIONS,
    MEASUREMENTS,
    SERIES,
    SIGNALS,
    TEXT,
    Attachment,
    Case,
    Evidence,
    Measurement,
    Observation,
)
from casebase.names import (
    FILES,
    FURTHER,
    GEOMETRY,
    REGISTERED,
    SOLUTION,
    STATUS,
    finding_part,
    is_order,
)
from casebase.sensor import Signals, as_named, sensed

Attach = Callable[[str], Attachment]

_PLAIN = frozenset(
    {*SOLUTION, *STATUS, "id", "machine", "machine_type", "point", "date"}
    | {"text", "codes", "rpm", "source", "notes"}
)
_YES = ("yes", "y", "true", "1")
_NO = ("no", "n", "false", "0")
_FIXED = ("fixed", "repaired", "resolved", "solved", "success", "successful", "ok", *_YES)
_NOT_FIXED = ("notfixed", "unfixed", "failed", "unresolved", "unsuccessful", *_NO)
_OUTCOMES = (
    dict.fromkeys(_FIXED, "fixed")
    | dict.fromkeys(_NOT_FIXED, "not-fixed")
    | dict.fromkeys(("unknown", "unrecorded", "pending", "open", "none"))
)
_FLAGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_DIRECTIONS = {word[:end]: word for word in DIRECTIONS for end in (1, 2, 3, 4, 5, None)}
_STATES = {state: state for state in ("active", "retired", "review", "removed")}


def parse_field(field: str, text: str) -> object:
    """The value of a field that is neither a number, a date nor a file."""
    if field == "codes":
        codes = _split(text, r"[\s,;]+")
        check_limit("The case", len(codes), MAX_CODES, "codes", "Keep those near the fault.")
        return codes
    if field == "channel_names":
        return _split(text, r"\s*[,;]\s*")
    if field == "direction":
        return _choice(text, _DIRECTIONS, "horizontal, vertical or axial (H, V or A)")
    if (part := finding_part(field)) and "outcome" in part[0]:
        return _choice(text, _OUTCOMES, "fixed or not-fixed")
    if field == "case_state":
        return _choice(text, _STATES, "active, retired, review or removed")
    if field in ("case_pinned", "case_simulated"):
        return _choice(text, _FLAGS, "yes or no")
    return text


def _choice(text: str, choices: dict[str, Any], expected: str) -> object:
    key = re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", text).casefold())
    if key not in choices:
        raise CellError(f"{quoted(text)} is not understood. Write {expected}, or leave it empty.")
    return choices[key]


def _split(text: str, separators: str) -> tuple[str, ...]:
    """A JSON list keeps items that hold a separator themselves."""
    if text.startswith("[") and text.endswith("]"):
        try:
            items = tuple(filter(None, map(cell_text, json.loads(text, parse_int=str))))
            "".join(items).encode()  # half a surrogate pair cannot be stored
            return items
        except (ValueError, RecursionError):
            if not re.search(r"[\[\]]", text[1:-1]):
                text = re.sub("['\"]", "", text[1:-1])
    return tuple(filter(None, re.split(separators, text)))


def assemble(
    values: dict[str, Any],
    measurements: dict[str, Measurement],
    meta: dict[str, str],
    signals: Signals = as_named,
) -> Case:
    """`values` holds the fields that are present, parsed, with files as attachments."""
    get = values.get
    plain = _PLAIN.issuperset(values)  # as most rows of large tables are
    poles = get("poles")
    if poles is not None and (poles < 2 or poles % 2):
        raise InputError(f"poles is {poles:g}. Give the number of poles, not of pairs: 2, 4, 6...")
    if sheet := get("sheet"):
        books = {kind: replace(values[kind], sheet=sheet) for kind in FILES if kind in values}
        values, meta = values | books, meta if books else meta | {"sheet": sheet}
    contents = {CODES: get(CODES), TEXT: get(TEXT)}
    files = {} if plain else {kind: _named(values, kind) for kind in SIGNALS if kind in values}
    if plain:
        contents[MEASUREMENTS] = measurements
    else:
        contents |= {kind: _named(values, kind) for kind in (SERIES, *REGISTERED)}
        if get("inspection") not in (None, get("case_uuid")):  # an export's stand-in for none
            meta["inspection"] = values["inspection"]
    observations = [Observation(kind, content) for kind, content in contents.items() if content]
    if not plain:
        observations += sensed(files, measurements, values, meta, signals) + _further(values)
    evidence = Evidence(
        observations=observations,
        rpm=get("rpm"),
        orders={} if plain else _orders(values),
        line_frequency=get("line_frequency"),
        poles=poles and int(poles),
        machine=get("machine"),
        machine_type=get("machine_type"),
        point=get("point"),
        date=get("date"),
    )
    if files or evidence.orders:
        _check_frequencies(evidence, get("pulses_per_turn") if files else None)
    return Case(
        evidence,
        findings=(finding_of(values, meta),) if plain else findings_from(values, meta),
        key=get("id"),
        source=get("source"),
        notes=get("notes"),
        meta=meta,
        state=get("case_state", "active"),
        state_reason=get("case_state_reason"),
        pinned=get("case_pinned", False),
        simulated=get("case_simulated", False),
        uuid=get("case_uuid"),
    )


def _further(values: dict[str, Any]) -> list[Observation]:
    numbers = sorted(
        int(name[1]) for name in map(FURTHER.fullmatch, values) if name and not name[2]
    )
    fields = (f"case_observation_{number}" for number in numbers)
    return [parse_further(each, values[each], _named(values, f"{each}_file")) for each in fields]


def _named(values: dict[str, Any], field: str) -> Any:
    """A field's value; a file under the name that it had before an export."""
    value, name = values.get(field), values.get(f"{field}_name")
    return replace(value, name=name) if name and isinstance(value, Attachment) else value


def _orders(values: dict[str, Any]) -> dict[str, float]:
    orders = {field: value for field, value in values.items() if is_order(field)}
    if not values.keys().isdisjoint(GEOMETRY):
        if absent := [field for field in GEOMETRY[:3] if field not in values]:
            raise InputError(f"The bearing's geometry is incomplete. Add {' and '.join(absent)}.")
        orders |= bearing_orders(*(values.get(field, 0.0) for field in GEOMETRY))
    return orders


def _check_frequencies(evidence: Evidence, pulses_per_turn: float | None) -> None:
    """Only beside a signal or orders: elsewhere the speed is a measurement, and may be 0."""
    stated = {"rpm": evidence.rpm, "line_frequency": evidence.line_frequency, **evidence.orders}
    stated |= {"pulses_per_turn": pulses_per_turn}
    for field, value in stated.items():
        if value is not None and value <= 0:
            mend = "leave it empty" + " to have the speed measured" * (field == "rpm")
            raise InputError(f"{field} is {value:g}. Give a value above 0, or {mend}.")
    check_orders(evidence.orders, evidence.rpm)
