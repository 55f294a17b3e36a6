"""What each column of a case table is for, by its name and by what the user said."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.model import MeasurementType, spelling_key
from casebase.names import (
    FURTHER,
    GEOMETRY,
    RECORDING_DETAILS,
    REGISTERED,
    Names,
    Slot,
    field_named,
    field_names,
    is_order,
    is_solution,
)
from casebase.tables.files import TEXT_MARK
from casebase.tables.table import Table

_KINDS = ("measurement", "number", "category", "meta")
_DESCRIPTIONS = {
    "recording": "path of a waveform",
    "spectrum": "path of a spectrum",
    "envelope_spectrum": "path of an envelope spectrum",
    "inspection": "rows with one value and machine are one case or query",
    "direction": "of the sensor",
    "bearing": "a part number",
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
    if FURTHER.fullmatch(field):
        return "a further observation"
    if is_solution(field) and not field.startswith("case_"):
        return "part of the solution"
    return _DESCRIPTIONS.get(field, "kept, never compared")


def is_exported(table: Table) -> bool:
    return "case_uuid" in table.header


def slots_of(
    table: Table,
    known: Mapping[str, MeasurementType],
    mapping: Mapping[str, str],
    ignore: Collection[str],
) -> list[Slot]:
    exported = is_exported(table)
    titles = [title.removeprefix(TEXT_MARK) if exported else title for title in table.header]
    targets = {
        (at := table.index(column)): _target(titles[at], target, known)
        for column, target in mapping.items()
    }
    left_out = set(map(table.index, ignore))
    names = Names(known, (targets.get(at, t) for at, t in enumerate(titles) if at not in left_out))
    slots = [Slot("meta", t) if t in table.unnamed else names.slot(t) for t in titles]
    for at, target in targets.items():
        slots[at] = _mapped(titles[at], target, names)
    for at in left_out:
        if slots[at].role != "meta":
            slots[at] = Slot("meta", titles[at])
    seen: dict[object, str] = {}
    for title, slot in zip(titles, slots, strict=True):
        name = slot.name if slot.role == "meta" else spelling_key(slot.name)
        key = slot.role, name, slot.to_mm_s  # a level may come in both units
        if key in seen:
            raise InputError(
                f"{table.name}: the columns {quoted(seen[key])} and {quoted(title)} both stand for "
                f"{quoted(slot.name)}. Rename or remove one."
            )
        seen[key] = title
    return slots


def _target(title: str, target: str, known: Collection[str]) -> str:
    """A column that is mapped to a field is that field, unless it joins a known measurement."""
    key = spelling_key(target)
    joins = key in map(spelling_key, known) and key != spelling_key(title)
    return f"field:{target}" if field_named(target) and not joins else target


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
