"""From the values of the fixed fields to a Case. Tables and hand-typed cases share this."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import orjson

from casebase.bearing import bearing_orders, check_orders
from casebase.cells.text import CellError, cell_text, quoted
from casebase.errors import InputError
from casebase.further import parse_further
from casebase.limits import MAX_CODES, check_limit
from casebase.model import (
    CODES,
    MEASUREMENTS,
    RECORDING,
    SERIES,
    TEXT,
    Attachment,
    Case,
    Evidence,
    Finding,
    Measurement,
    Observation,
    RecordingFile,
    Repair,
)
from casebase.names import (
    EARLIER_ATTEMPT,
    FURTHER,
    GEOMETRY,
    RECORDING_DETAILS,
    REGISTERED,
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
    contents = {MEASUREMENTS: measurements, CODES: get(CODES), TEXT: get(TEXT)}
    if not plain:
        contents |= {RECORDING: recording} | {k: _named(values, k) for k in (SERIES, *REGISTERED)}
    observations = [Observation(kind, content) for kind, content in contents.items() if content]
    evidence = Evidence(
        observations=observations if plain else observations + _further(values, "observation"),
        rpm=get("rpm"),
        orders={} if plain else _orders(values),
        line_frequency=get("line_frequency"),
        poles=poles and int(poles),
        machine=get("machine"),
        machine_type=get("machine_type"),
        point=get("point"),
        date=get("date"),
    )
    if recording or evidence.orders:
        _check_frequencies(evidence, recording.pulses_per_turn if recording else None)
    repairs = _repairs(values, meta, () if plain else _earlier_attempts(values))
    first = Finding(
        get("diagnosis", ""), get("severity"), get("component"), get("case_finding_point"), repairs
    )
    return Case(
        evidence,
        findings=(first,) if plain else (first, *_further(values, "finding")),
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


def _further(values: dict[str, Any], part: str) -> list[Any]:
    names = (FURTHER.fullmatch(field) for field in values)
    numbers = sorted(int(name[2]) for name in names if name and name[1] == part and not name[3])
    fields = (f"case_{part}_{number}" for number in numbers)
    return [parse_further(each, values[each], _named(values, f"{each}_file")) for each in fields]


def _named(values: dict[str, Any], field: str) -> Any:
    """A field's value; a file under the name that it had before an export."""
    value, name = values.get(field), values.get(f"{field}_name")
    return replace(value, name=name) if name and isinstance(value, Attachment) else value


def _recording(values: dict[str, Any], meta: dict[str, str]) -> RecordingFile | None:
    get = values.get
    if file := _named(values, RECORDING):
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
