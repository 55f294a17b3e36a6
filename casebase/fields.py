"""One case from named values, as typed by hand, and back."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from math import isfinite
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import orjson

from casebase.assemble import Attach, assemble, parse_field
from casebase.cells.dates import parse_dates
from casebase.cells.numbers import is_padded, number_and_unit, parse_numbers, to_number
from casebase.cells.text import MISSING, CellError, cell_text, listed, quoted, tidy
from casebase.errors import InputError
from casebase.further import further_fields
from casebase.kinds import BUILT_IN
from casebase.limits import MAX_CELL_CHARACTERS, MAX_FILE_BYTES, check_limit, check_size
from casebase.model import (
    CODES,
    MEASUREMENTS,
    RECORDING,
    Attachment,
    Case,
    Evidence,
    Measurement,
    MeasurementType,
    Observation,
    spelling_key,
)
from casebase.names import (
    RECORDING_DETAILS,
    REGISTERED,
    Names,
    Slot,
    field_names,
    is_file,
    is_numeric,
    is_solution,
    is_verbatim,
    near_miss,
)

_OF_CASE = ("diagnosis", "severity", "component", "source", "notes")
_OF_MACHINE = ("machine", "machine_type", "point", "rpm", "line_frequency", "poles")


def files_in(folder: Path, limit: int = MAX_FILE_BYTES) -> Attach:
    """Finds files on disk, by a path that is absolute or relative to `folder`.

    For a table, rather than a file that it names, `limit` is MAX_TABLE_BYTES.
    """

    def attach(cell: str) -> Attachment:
        path = folder / cell
        try:
            if not path.exists():  # perhaps the table was written on Windows
                path = folder / cell.replace("\\", "/")
            if not path.is_file():
                problem = "is not a file" if path.exists() else "does not exist"
                raise InputError(f"{path} {problem}. Check the path.")
            check_size(str(path), path.stat().st_size, limit)
            return Attachment.from_path(path)
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None

    return attach


def parse_severity(text: str) -> tuple[float, str] | None:
    """The number and unit of "7 mil"; None for a word."""
    return number_and_unit(text)


def case_from(
    fields: Mapping[str, object],
    attach: Attach,
    known: Mapping[str, MeasurementType],
    *,
    solved: bool = True,
) -> Case:
    """A case, or with `solved` off a query, whose solution is left out.

    Of two names for the same thing the later wins, so changes can be laid over `fields_of`.
    """
    names = Names(known)
    given = _by_slot(fields, names)
    values: dict[str, Any] = {}
    measurements: dict[str, Measurement] = {}
    meta = {}
    for slot, value in given.items():
        if slot.role == "field" and not solved and is_solution(slot.name):
            continue
        if isinstance(value, Attachment):
            if slot.role != "field" or not is_file(slot.name):
                raise InputError(f"{quoted(slot.name)} cannot be a file; recording and series can.")
            values[slot.name] = value
            continue
        if isinstance(value, float) and isfinite(value) and _is_known_number(slot, known):
            measurements[slot.name] = float(value)
            continue
        text = _text(slot, value)
        verbatim = slot.role == "meta" or (slot.role == "field" and is_verbatim(slot.name))
        if not text or (text in MISSING and not verbatim):
            continue
        try:
            if slot.role == "meta":
                meta[slot.name] = text
            elif slot.role == "field":
                values[slot.name] = _field(slot.name, text, attach)
            else:
                _check_name(slot, known, [other.name for other in given], solved)
                if (measurement := _measurement(slot, text)) is not None:
                    measurements[slot.name] = measurement
        except CellError as error:
            raise InputError(f"{slot.name}: {error}") from None
    if solved and "diagnosis" not in values:
        raise InputError("A case needs a diagnosis. Say what the fault turned out to be.")
    return assemble({k: v for k, v in values.items() if v is not None}, measurements, meta)


def _by_slot(fields: Mapping[str, object], names: Names) -> dict[Slot, object]:
    slots: dict[tuple[str, str], tuple[Slot, object]] = {}
    for name, value in fields.items():
        slot = names.slot(name)
        if not slot.name:
            raise InputError("A value has no name. Give it as NAME=VALUE.")
        key = spelling_key(slot.name)
        if slot.role == "measurement" and not slot.stated:
            # A plain name changes what an earlier `category:name` or `meta:name` gave.
            earlier = slots.get(("measurement", key)) or (
                not slot.type and slots.get(("meta", key))
            )
            slot = earlier[0] if earlier else slot
        slots[slot.role, key] = slot, value
    return dict(slots.values())


def _is_known_number(slot: Slot, known: Mapping[str, MeasurementType]) -> bool:
    return slot.role == "measurement" and slot.type == known.get(slot.name) == "number"


def _text(slot: Slot, value: object) -> str:
    if isinstance(value, PathLike):
        return str(fspath(value))
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        items = [tidy(cell_text(item)) for item in value]
        if slot.name not in ("codes", "channel_names", "channel"):
            raise InputError(f"{quoted(slot.name)} takes one value or path, not a list.")
        return ";".join(items) if slot.name == "channel" else list_text(items, ";")
    text = cell_text(value)
    check_limit(quoted(slot.name), len(text), MAX_CELL_CHARACTERS, "characters", "Shorten it.")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"{quoted(slot.name)} holds bytes that are not text. Type it again.")
    return text.strip() if slot.role == "field" and is_file(slot.name) else tidy(text)


def list_text(items: Iterable[str], separator: str) -> str:
    """Codes or channel names as one cell: a JSON list, if plain joining would split them anew."""
    items = [item for item in items if item]
    text = separator.join(items)
    if all(item not in MISSING for item in items) and parse_field("codes", text) == tuple(items):
        return text
    return orjson.dumps(items).decode()


def _field(field: str, text: str, attach: Attach) -> object:
    if is_file(field):
        return attach(text)
    if field == "date":
        return cell_text(parse_dates([text])[0])
    return _number(text) if is_numeric(field) else parse_field(field, text)


def _number(text: str) -> float | None:
    value = float(parse_numbers([text])[0])
    return value if value == value else None


def _measurement(slot: Slot, text: str) -> Measurement | None:
    looks_numeric = text.lstrip("+-") == "inf" or (
        to_number(text) is not None and not is_padded(text)
    )
    return _number(text) if slot.type == "number" or (not slot.type and looks_numeric) else text


def _check_name(
    slot: Slot, known: Mapping[str, MeasurementType], given: list[str], solved: bool
) -> None:
    if slot.name in known or (solved and slot.stated):
        return
    candidates = [name for name in (*known, *field_names()) if name not in given]
    meant = near_miss(slot.name, candidates)
    problem = f"The case base has no measurement {quoted(slot.name)}."
    if solved and meant:
        raise InputError(
            f"{problem} Did you mean {quoted(meant)}? If it is a new one, name it "
            f"{quoted('measurement:' + slot.name)} this once."
        )
    if not solved:
        meant = meant or next(iter(get_close_matches(slot.name, candidates, 1)), None)
        guess = f" Did you mean {quoted(meant)}?" if meant else ""
        raise InputError(f"{problem}{guess} It has {listed(list(known)) or 'none yet'}.")


def fields_of(case: Case) -> dict[str, object]:
    """The fields that are present. `repair` and `outcome` are those of the last attempt."""
    return {
        name if needs_prefix(name, value) else without_prefix(name): value
        for name, value in prefixed_fields(case).items()
    }


def needs_prefix(name: str, value: object) -> bool:
    """Whether a category would be taken for a number."""
    return name.startswith("category:") and to_number(str(value)) is not None


def without_prefix(name: str) -> str:
    """The name without `number:`, `category:` or `meta:`, if it means the same then."""
    names = Names({})
    slot = names.slot(name)
    return slot.name if names.slot(slot.name)[:2] == slot[:2] else name


def prefixed_fields(case: Case, own_kinds: Mapping[str, type] = REGISTERED) -> dict[str, object]:
    """As `fields_of`, with the kind of each name that is not a fixed field in front of it."""
    evidence = case.evidence
    fields: dict[str, object] = {"id": case.key}
    fields |= {field: getattr(case, field) for field in _OF_CASE}
    fields |= {field: getattr(evidence, field) for field in (*_OF_MACHINE, "date")}
    contents, further = _split(evidence, {**BUILT_IN, **own_kinds})
    measurements = contents.pop(MEASUREMENTS, {})
    fields |= contents | {CODES: list_text(contents.get(CODES, ()), " ")} | evidence.orders
    if recording := contents.get(RECORDING):
        fields["recording"] = recording.attachment
        fields |= {field: getattr(recording, field) for field in RECORDING_DETAILS}
        fields["channel_names"] = list_text(recording.channel_names, ";")
    for number, attempt in enumerate(case.repairs, 1):
        name = "{}" if number == len(case.repairs) else f"earlier_{{}}_{number}"
        fields |= {name.format("repair"): attempt.action, name.format("outcome"): attempt.outcome}
    for name, value in measurements.items():
        fields[f"{'category' if isinstance(value, str) else 'number'}:{name}"] = value
    fields |= further_fields(further, case.findings[1:])
    fields |= {f"meta:{name}": value for name, value in case.meta.items()}
    fields |= {
        "case_uuid": case.uuid,
        "case_state": None if case.state == "active" else case.state,
        "case_state_reason": case.state_reason,
        "case_pinned": case.pinned or None,
        "case_simulated": case.simulated or None,
        "case_finding_point": case.findings[0].point,
    }
    return {name: value for name, value in fields.items() if value is not None and value != ""}


def _split(
    evidence: Evidence, types: Mapping[str, type]
) -> tuple[dict[str, Any], list[Observation]]:
    """By kind, the contents that a field can hold; and the other observations."""
    contents: dict[str, Any] = {}
    further: list[Observation] = []
    for each in evidence.observations:
        is_first = each.kind not in contents and not (further and further[-1].kind == each.kind)
        fits = isinstance(each.content, types.get(each.kind, ())) and each.content
        if is_first and fits and not (each.point or each.direction):
            contents[each.kind] = each.content
        else:
            further.append(each)
    return contents, further
