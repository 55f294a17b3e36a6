"""What each column of a case table is for, by its name and by what the user said."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.model import spelling_key
from casebase.names import (
    FURTHER,
    GEOMETRY,
    RECORDING_DETAILS,
    REGISTERED,
    Names,
    Slot,
    field_names,
    is_order,
    is_solution,
)
from casebase.tables.files import TEXT_MARK
from casebase.tables.table import Table

_KINDS = ("measurement", "number", "category", "meta")
_DESCRIPTIONS = {
    "recording": "path of a waveform",
    "series": "path of a time series",
    "codes": "fault codes, in order",
    "text": "the symptom in words",
    "rpm": "shaft speed",
    "line_frequency": "supply frequency in Hz",
    "poles": "poles of the motor",
    "machine": "the physical unit, never compared",
    "machine_type": "the kind of machine",
    "point": "where the sensor sat",
    "id": "your own key, never compared",
    **dict.fromkeys(RECORDING_DETAILS, "how to read the recording"),
    **dict.fromkeys(GEOMETRY, "bearing geometry, turned into fault orders"),
}


def describe_field(field: str) -> str:
    if is_order(field):
        return "a multiple of shaft speed"
    if field in REGISTERED:
        return "evidence of its own kind"
    if further := FURTHER.fullmatch(field):
        return f"a further {further[1]}"
    if is_solution(field) and not field.startswith("case_"):
        return "part of the solution"
    return _DESCRIPTIONS.get(field, "kept, never compared")


def is_exported(table: Table) -> bool:
    return "case_uuid" in table.header


def slots_of(
    table: Table, names: Names, mapping: Mapping[str, str], ignore: Collection[str]
) -> list[Slot]:
    exported = is_exported(table)
    titles = [title.removeprefix(TEXT_MARK) if exported else title for title in table.header]
    slots = [Slot("meta", t) if t in table.unnamed else names.slot(t) for t in titles]
    for column, target in mapping.items():
        at = table.index(column)
        slots[at] = _mapped(titles[at], target, names)
    for at in map(table.index, ignore):
        if slots[at].role != "meta":
            slots[at] = Slot("meta", titles[at])
    seen: dict[tuple[str, str], str] = {}
    for title, slot in zip(titles, slots, strict=True):
        key = slot.role, slot.name if slot.role == "meta" else spelling_key(slot.name)
        if key in seen:
            raise InputError(
                f"{table.name}: the columns {quoted(seen[key])} and {quoted(title)} both stand for "
                f"{quoted(slot.name)}. Rename or remove one."
            )
        seen[key] = title
    return slots


def _mapped(title: str, target: str, names: Names) -> Slot:
    slot = names.stated(target, title) or names.slot(target)
    if slot.role != "measurement" or slot.stated or slot.type:
        return slot
    close = get_close_matches(target.casefold(), [*field_names(), *_KINDS, *names.known], 1)
    guess = f" Did you mean {quoted(close[0])}?" if close else ""
    raise InputError(
        f"--map {title}={target}: there is no field {quoted(target)}.{guess} Map a column to a "
        "field such as diagnosis, repair, text or machine, to a measurement that the base has, "
        "or to measurement, number or category."
    )
