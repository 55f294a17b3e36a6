"""From the values of the fixed fields to a Case. Tables and hand-typed cases share this."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import orjson

from casebase.bearing import bearing_orders, check_orders
from casebase.cells.text import CellError, cell_text, quoted
from casebase.errors import InputError
from casebase.limits import MAX_CODES, check_limit
from casebase.model import Attachment, Case, Evidence, Measurement, RecordingFile, Repair
from casebase.names import (
    EARLIER_ATTEMPT,
    GEOMETRY,
    RECORDING_DETAILS,
    SOLUTION,
    STATUS,
    TACHOMETER,
    is_order,
)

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
_STATES = {state: state for state in ("active", "retired", "review", "removed")}


def parse_field(field: str, text: str) -> object:
    """The value of a field that is neither a number, a date nor a file."""
    if field == "codes":
        codes = _split(text, r"[\s,;]+")
        check_limit("The case", len(codes), MAX_CODES, "codes", "Keep those near the fault.")
        return codes
    if field == "channel_names":
        return _split(text, r"\s*[,;]\s*")
    if field == "outcome" or field.startswith("earlier_outcome"):
        return _choice(text, _OUTCOMES, "fixed or not-fixed")
    if field == "case_state":
        return _choice(text, _STATES, "active, retired, review or removed")
    if field in ("case_pinned", "case_simulated"):
        return _choice(text, _FLAGS, "yes or no")
    return text


def _choice(text: str, choices: dict[str, Any], expected: str) -> object:
    key = re.sub(r"[\s_-]", "", text.casefold())
    if key not in choices:
        raise CellError(f"{quoted(text)} is not understood. Write {expected}, or leave it empty.")
    return choices[key]


def _split(text: str, separators: str) -> tuple[str, ...]:
    """A JSON list keeps items that hold a separator themselves."""
    if text.startswith("[") and text.endswith("]"):
        try:
            return tuple(filter(None, map(cell_text, orjson.loads(text))))
        except orjson.JSONDecodeError:
            if not re.search(r"[\[\]]", text[1:-1]):
                text = re.sub("['\"]", "", text[1:-1])
    return tuple(filter(None, re.split(separators, text)))


def assemble(
    values: dict[str, Any], measurements: dict[str, Measurement], meta: dict[str, str]
) -> Case:
    """`values` holds the fields that are present, parsed, with files as attachments."""
    get = values.get
    plain = _PLAIN.issuperset(values)  # as most rows of large tables are
    recording = None if plain else _recording(values, meta)
    poles = get("poles")
    if poles is not None and (poles < 2 or poles % 2):
        raise InputError(f"poles is {poles:g}. Give the number of poles, not of pairs: 2, 4, 6...")
    evidence = Evidence(
        recording,
        None if plain else _file(values, "series"),
        get("codes", ()),
        get("text"),
        measurements,
        get("rpm"),
        {} if plain else _orders(values),
        get("line_frequency"),
        poles and int(poles),
        get("machine"),
        get("machine_type"),
        get("point"),
        get("date"),
    )
    if recording or evidence.orders:
        _check_frequencies(evidence, recording.pulses_per_turn if recording else None)
    return Case(
        evidence,
        get("diagnosis", ""),
        _repairs(values, meta, () if plain else _earlier_attempts(values)),
        get("severity"),
        get("component"),
        get("id"),
        get("source"),
        get("notes"),
        meta,
        get("case_state", "active"),
        get("case_state_reason"),
        get("case_pinned", False),
        get("case_simulated", False),
        get("case_uuid"),
    )


def _file(values: dict[str, Any], field: str) -> Attachment | None:
    file = values.get(field)
    name = file and values.get(f"{field}_name")
    return replace(file, name=name) if file and name else file


def _recording(values: dict[str, Any], meta: dict[str, str]) -> RecordingFile | None:
    get = values.get
    if file := _file(values, "recording"):
        details = get("channel"), get("sample_rate"), get("quantity"), get("unit")
        return RecordingFile(file, *details, get("channel_names", ()), *map(get, TACHOMETER))
    for field in RECORDING_DETAILS:
        if field in values:  # it describes nothing, but is not thrown away
            value = values[field]
            meta[field] = ";".join(value) if isinstance(value, tuple) else cell_text(value)
    return None


def _orders(values: dict[str, Any]) -> dict[str, float]:
    orders = {field: value for field, value in values.items() if is_order(field)}
    if not values.keys().isdisjoint(GEOMETRY):
        if absent := [field for field in GEOMETRY[:3] if field not in values]:
            raise InputError(f"The bearing's geometry is incomplete. Add {' and '.join(absent)}.")
        orders |= bearing_orders(*(values.get(field, 0.0) for field in GEOMETRY))
    return orders


def _check_frequencies(evidence: Evidence, pulses_per_turn: float | None) -> None:
    """Only beside a recording or orders: elsewhere the speed is a measurement, and may be 0."""
    stated = {"rpm": evidence.rpm, "line_frequency": evidence.line_frequency, **evidence.orders}
    stated |= {"pulses_per_turn": pulses_per_turn}
    for field, value in stated.items():
        if value is not None and value <= 0:
            mend = "leave it empty" + " to have the speed measured" * (field == "rpm")
            raise InputError(f"{field} is {value:g}. Give a value above 0, or {mend}.")
    check_orders(evidence.orders, evidence.rpm)


def _earlier_attempts(values: dict[str, Any]) -> list[tuple[str, str]]:
    numbers = {int(n[2]) for field in values if (n := EARLIER_ATTEMPT.fullmatch(field))}
    return [(f"earlier_repair_{n}", f"earlier_outcome_{n}") for n in sorted(numbers)]


def _repairs(
    values: dict[str, Any], meta: dict[str, str], earlier: Iterable[tuple[str, str]]
) -> tuple[Repair, ...]:
    repairs = []
    for action, outcome in (*earlier, ("repair", "outcome")):
        if action in values:
            repairs.append(Repair(values[action], values.get(outcome)))
        elif outcome in values:
            meta[outcome] = values[outcome]
    return tuple(repairs)
