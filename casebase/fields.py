"""One case from named values, as typed by hand."""

from collections.abc import Container, Iterable, Mapping, Sequence
from difflib import get_close_matches
from math import isfinite
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import orjson

from casebase.after_repair import AMOUNTS, amount_columns, is_order_status
from casebase.assemble import Attach, assemble, parse_field
from casebase.cells.dates import parse_dates
from casebase.cells.durations import are_durations, duration
from casebase.cells.numbers import (
    is_code,
    is_padded,
    is_rounded,
    number_and_unit,
    parse_numbers,
    point_is_decimal,
    to_number,
    too_many_digits,
)
from casebase.cells.rates import without_units
from casebase.cells.text import MISSING, CellError, cell_text, listed, quoted, tidy
from casebase.errors import InputError
from casebase.findings import by_position, listed_findings
from casebase.inspection import joined_cases
from casebase.limits import MAX_CELL_CHARACTERS, MAX_FILE_BYTES, check_limit, check_size
from casebase.model import (
    VELOCITY,
    Attachment,
    Case,
    Measurement,
    MeasurementType,
    spelling_key,
)
from casebase.names import (
    OF_FINDING,
    OF_SENSOR,
    STATUS,
    Names,
    Slot,
    field_named,
    in_mm_s,
    is_file,
    is_numeric,
    is_of_repair,
    is_solution,
    is_verbatim,
    near_miss,
    numbered,
)
from casebase.signal_files import as_found
from casebase.tables.files import Verbatim
from casebase.tables.lookalikes import is_key_name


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
    healthy: Container[str] = (),
    unlabelled: bool = False,
) -> Case:
    """A case, or with `solved` off a query, whose solution is left out. Only an `unlabelled`
    case may lack its diagnosis.

    Of two names for the same thing the later wins, so changes can be laid over a case's own.
    `inspection` may be a list with the fields of each row, and `diagnosis` a list of several.
    `findings` may be a list with the fields of each.
    """
    fields = with_findings_numbered(fields)
    if isinstance(rows := fields.get("inspection"), list | tuple):
        shared = {name: value for name, value in fields.items() if name != "inspection"}
        case = joined_cases(_inspection(rows, shared, attach, known, solved), healthy)
    else:
        case = _row(fields, attach, known, solved)
    if solved and not (case.diagnosis or unlabelled):
        raise InputError("A case needs a diagnosis. Say what the fault turned out to be.")
    return case


def _inspection(
    rows: Sequence[object],
    shared: Mapping[str, object],
    attach: Attach,
    known: Mapping[str, MeasurementType],
    solved: bool,
) -> list[Case]:
    """What was observed or found outside the rows is one more row. Other fields hold for all."""
    names = Names(known, ["field:inspection"])
    context = {
        name: value
        for name, value in shared.items()
        if (slot := names.slot(name)).role == "field"
        and not (is_file(slot.name) or is_solution(slot.name))
    }
    in_inspection = {"field:inspection": None}
    cases = []
    for number, row in enumerate(rows or [None], 1):
        try:
            if not isinstance(row, Mapping) or any(field_named(str(k)) in STATUS for k in row):
                raise InputError('give the fields of a row, as in {"point": "DE", "recording": …}.')
            cases.append(_row({**in_inspection, **context, **row}, attach, known, solved))
        except InputError as error:
            raise InputError(f"inspection, row {number}: {error}") from None
    own = {name: value for name, value in shared.items() if name not in context}
    has_file = any(is_file(names.slot(name).name) for name in own)
    return [_row({**in_inspection, **(shared if has_file else own)}, attach, known, solved), *cases]


def has_findings(fields: Mapping[str, object]) -> bool:
    return isinstance(fields.get("findings"), list | tuple)


def with_findings_numbered(fields: Mapping[str, object]) -> Mapping[str, object]:
    if not isinstance(findings := fields.get("findings"), list | tuple):
        return fields
    if beside := [name for name in fields if field_named(name) in OF_FINDING]:
        raise InputError(f"{quoted(beside[0])} is given beside findings. Put it into one of them.")
    others = {name: value for name, value in fields.items() if name != "findings"}
    return others | listed_findings(findings)


def has_lists(fields: Mapping[str, object]) -> bool:
    return any(isinstance(fields.get(name), list | tuple) for name in OF_FINDING)


def numbered_lists(
    fields: Mapping[str, object], findings: Mapping[int, Mapping[str, object]]
) -> dict[str, object]:
    """`fields`, with those of each finding under its number."""
    found = {numbered(k, n): value for n, own in findings.items() for k, value in own.items()}
    if twice := [name for name in fields if field_named(name) in found]:
        raise InputError(f"{quoted(twice[0])} is given twice. Give it once.")
    return {**fields, **{f"field:{name}": value for name, value in found.items()}}


def _row(
    fields: Mapping[str, object], attach: Attach, known: Mapping[str, MeasurementType], solved: bool
) -> Case:
    if has_lists(fields):
        others = {name: value for name, value in fields.items() if name not in OF_FINDING}
        fields = numbered_lists(others, dict(enumerate(by_position(fields), 1)))
    closed = any(is_order_status(name, [cell_text(value)]) for name, value in fields.items())
    names = Names(known, fields, closed)
    given = _by_slot(fields, names)
    titles = {names.slot(name).name: name for name in fields}
    values: dict[str, Any] = {}
    measurements: dict[str, Measurement] = {}
    meta: dict[str, str] = {}
    for slot, value in given.items():
        if slot.role == "field" and not solved and is_solution(slot.name):
            continue
        if isinstance(value, Attachment):
            if slot.role != "field" or not is_file(slot.name):
                raise InputError(
                    f"{quoted(slot.name)} cannot be a file; recording, spectrum and series can."
                )
            values[slot.name] = value
            continue
        if isinstance(value, float) and isfinite(value) and _is_known_number(slot, known):
            measurements[slot.name] = float(value)
            continue
        text = _text(slot, value)
        verbatim = slot.role == "meta" or (slot.role == "field" and is_verbatim(slot.name))
        if not text or (text in MISSING and not (verbatim or isinstance(value, Verbatim))):
            continue
        try:
            if slot.name in AMOUNTS and is_of_repair(slot):
                meta |= _amount(slot.name, titles[slot.name], text)
            elif slot.role == "meta":
                meta[slot.name] = text
            elif slot.role == "field":
                values[slot.name] = _field(slot.name, text, attach)
            else:
                _check_name(slot, names, [other.name for other in given], solved)
                if (measurement := _measurement(slot, text)) is not None:
                    measurements[slot.name] = measurement
        except CellError as error:
            raise InputError(f"{slot.name}: {error}") from None
    return assemble(
        {k: v for k, v in values.items() if v is not None}, measurements, meta, as_found
    )


def _by_slot(fields: Mapping[str, object], names: Names) -> dict[Slot, object]:
    slots: dict[tuple[str, str], tuple[Slot, object]] = {}
    for name, value in fields.items():
        slot = names.slot(name)
        if not slot.name:
            raise InputError("A value has no name. Give it as NAME=VALUE.")
        key = spelling_key(slot.name)
        if slot.name in OF_SENSOR and not slot.stated:
            slot = next(
                (slots[r, key][0] for r in ("field", "measurement") if (r, key) in slots), slot
            )
        elif slot.role == "measurement" and not slot.stated:
            # A plain name changes what an earlier `category:name` or `meta:name` gave.
            earlier = slots.get(("measurement", key)) or (
                not slot.type and slots.get(("meta", key))
            )
            slot = earlier[0] if earlier else slot
        slots[slot.role, key] = slot, value
    return dict(slots.values())


def _is_known_number(slot: Slot, known: Mapping[str, MeasurementType]) -> bool:
    is_plain = slot.role == "measurement" and not slot.to_mm_s
    return is_plain and slot.type == known.get(slot.name) == "number"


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
    return _number(text, field) if is_numeric(field) else parse_field(field, text)


def _amount(figure: str, title: str, text: str) -> dict[str, str]:
    columns = amount_columns(figure, title, [text], [""], None, point_is_decimal)
    return {name: value for name, (value,) in columns.items() if value}


def _number(text: str, field: str = "") -> float | None:
    cells, sizes = without_units([text], field)
    value = float((parse_numbers(cells) * sizes)[0])
    return value if value == value else None


def _measurement(slot: Slot, text: str) -> Measurement | None:
    if slot.to_mm_s:
        level = _number(text)
        return level and in_mm_s(level, slot)
    length = duration(text, slot.name) if slot.type != "category" else None
    if length is not None and (slot.type or are_durations([text], slot.name)):
        return length
    if slot.type == "number":
        as_text = f" To keep it as text, name it {quoted('meta:' + slot.name)}."
        if is_rounded(text):
            raise too_many_digits(text, mend=as_text)
        if is_padded(text) and is_key_name(slot.name):
            raise CellError(f"{quoted(text)} would lose its zeros as a number.{as_text}")
        return _number(text)
    looks_numeric = text.lstrip("+-") == "inf" or to_number(text) is not None
    is_text = slot.type or not looks_numeric or is_code(text) or is_key_name(slot.name)
    return text if is_text else _number(text)


def _check_name(slot: Slot, names: Names, given: list[str], solved: bool) -> None:
    known = names.known
    if slot.name in known or slot.name == VELOCITY or (solved and slot.stated):
        return
    candidates = [name for name in (*known, *names.fields) if name not in given]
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
