"""A case with some of its fields changed, and all else as it was."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from casebase.assemble import Attach, parse_field
from casebase.cells.text import cell_text, listed, quoted
from casebase.counting import counted
from casebase.errors import InputError
from casebase.fields import (
    case_from,
    has_findings,
    has_lists,
    numbered_lists,
    with_findings_numbered,
)
from casebase.findings import by_position
from casebase.flattened import prefixed_fields
from casebase.inspection import has_place, joined, place_of, rows_of
from casebase.model import (
    SIGNALS,
    VELOCITY,
    Case,
    Evidence,
    Finding,
    MeasurementType,
    diagnosis_key,
    name_key,
    spelling_key,
)
from casebase.names import (
    FILES,
    GEOMETRY,
    OF_FINDING,
    OF_SENSOR,
    RECORDING_DETAILS,
    Names,
    Slot,
    finding_part,
    is_file,
    is_order,
    numbered,
)
from casebase.tables.files import Verbatim

Fields = Mapping[str, object]
_ROW = re.compile(r"row:[1-9][0-9]{0,5}(:.+)?", re.DOTALL)
_OF_ROW = {"point", "rpm", "sheet", *OF_SENSOR, *RECORDING_DETAILS, *GEOMETRY}


def changed(
    case: Case,
    fields: Fields,
    attach: Attach,
    known: Mapping[str, MeasurementType],
    *,
    solved: bool = True,
) -> Case:
    """An empty value clears a field, and an empty diagnosis takes its finding away.

    A case's only finding keeps its repairs, and is then without a cause. A list of `findings`
    replaces all of them. A `repair` after a failed one is the next attempt.

    In an inspection, `point` and `direction` choose the rows whose values are to change. So does
    a row's number: `row:2:recording` is a field of the second, and an empty `row:2` takes it away.
    """
    if has_findings(fields):
        case = replace(case, findings=(Finding(""),))
        fields = with_findings_numbered(fields)
    fields = _addressed(fields, case.findings) if has_lists(fields) else fields
    if by_number := {name: value for name, value in fields.items() if _ROW.fullmatch(name)}:
        fields = {name: value for name, value in fields.items() if name not in by_number}
        if len(rows_of(case.evidence)) == 1:  # while its plain fields still mean its only row
            case, fields = _laid_over(case, fields, attach, known, solved), {}
        evidence = _rows_by_number(case.evidence, by_number, attach, known, solved)
        case = replace(case, evidence=evidence)
    if len(rows := rows_of(case.evidence)) > 1:
        names = Names(known, ["field:inspection", *map(_stated, prefixed_fields(case))])
        slots = {name: names.slot(name) for name in fields}
        kept = set(map(spelling_key, case.meta))
        of_rows = {name: slot for name, slot in slots.items() if _is_of_row(slot, kept)}
        one_point = all(row.point == case.evidence.point for row in rows)
        renames = one_point and [slot.name for slot in of_rows.values()] == ["point"]
        if of_rows and not renames:
            rows = _changed_rows(rows, fields, of_rows, attach, known, solved)
            case = replace(case, evidence=joined([r for r in rows if r.observations] or rows))
            fields = {name: value for name, value in fields.items() if name not in of_rows}
    return _laid_over(case, fields, attach, known, solved)


def _laid_over(
    case: Case, fields: Fields, attach: Attach, known: Mapping[str, MeasurementType], solved: bool
) -> Case:
    names = Names(known)
    slots = ((names.slot(name), value) for name, value in fields.items())
    given = {slot.name: value for slot, value in slots if slot.role == "field"}
    emptied = {name for name, value in given.items() if _is_empty(value)}
    before = prefixed_fields(case)
    alone = len(case.findings) < 2
    gone = {part[1] for part in map(finding_part, emptied) if part and part[0] == "diagnosis"}
    before = _with_failures_kept(before, case.findings, given)
    # How to read a file was said of that file alone, whichever comes in its place or beside it.
    files = given.keys() & {*SIGNALS}
    new_file = bool(files - emptied)
    described = [each for each in case.evidence.signals[:1] if before.keys() & {*RECORDING_DETAILS}]
    beside = [each for each in described if new_file and each.kind not in files]
    dropped = {each.kind for each in beside} | {
        name.removesuffix("_file") for name in emptied if is_file(name)
    }
    if beside or any(each.kind in files for each in described):
        dropped |= {*RECORDING_DETAILS}
    if not given.keys().isdisjoint(FILES):
        dropped.add("sheet")
    kept = {
        _stated(name): Verbatim(value) if isinstance(value, str) else value
        for name, value in before.items()
        if name not in dropped and (alone or not ((part := finding_part(name)) and part[1] in gone))
    }
    new = case_from({**kept, **fields}, attach, known, solved=solved, unlabelled=alone)
    if beside:
        observations = (*new.evidence.observations, *beside)
        new = replace(new, evidence=replace(new.evidence, observations=observations))
    return new


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _with_failures_kept(
    before: Fields, findings: Sequence[Finding], given: Fields
) -> dict[str, object]:
    """Makes room for the repair that follows a failed one. An outcome goes with its repair."""
    fields = dict(before)
    for number, found in enumerate(findings, 1):
        repair, outcome = numbered("repair", number), numbered("outcome", number)
        if repair not in given or not found.repairs:
            continue
        last, count = found.repairs[-1], len(found.repairs)
        earlier = [numbered(f"earlier_{name}_{count}", number) for name in ("repair", "outcome")]
        is_other = spelling_key(cell_text(given[repair])) != spelling_key(last.action)
        if _is_empty(given[repair]):
            fields.pop(outcome, None)
        elif last.outcome == "not-fixed" and is_other:
            fields |= zip(earlier, (fields.pop(repair), fields.pop(outcome)), strict=True)
    return fields


def _rows_by_number(
    evidence: Evidence,
    fields: Fields,
    attach: Attach,
    known: Mapping[str, MeasurementType],
    solved: bool,
) -> Evidence:
    """A number beyond the last adds a row."""
    names = Names(known, ["field:inspection"])
    changes: dict[int, dict[str, object]] = {}
    rows = dict(enumerate(rows_of(evidence), 1))
    empty, removed = replace(evidence, observations=(), point=None), set()
    for name, value in fields.items():
        _, digits, *own = name.split(":", 2)
        if not own and _is_empty(value) and int(digits) in rows:
            removed.add(int(digits))
        elif own and _is_of_row(slot := names.slot(own[0]), set()):
            title = f"field:{slot.name}" if slot.role == "field" else own[0]
            changes.setdefault(int(digits), {})[title] = value
        else:
            raise InputError(
                f"{quoted(name)} is neither a row to take away nor a field that a row has. The"
                f" case has {counted(len(rows), 'row')}."
            )
    for number, values in sorted(changes.items()):
        if number in removed:
            continue
        try:
            row = _laid_over(Case(rows.get(number, empty), "any"), values, attach, known, solved)
            if number not in rows and not row.evidence.observations:
                raise InputError("a new row needs a file or a measurement. Add one.")
        except InputError as error:
            raise InputError(f"Row {number}: {error}") from None
        rows[number] = row.evidence
    for number in removed:  # codes and words are the machine's, and stay
        words = [each for each in rows[number].observations if not has_place(each)]
        rows[number] = replace(empty, observations=tuple(words))
    return joined([row for row in rows.values() if row.observations] or [empty])


def _stated(name: str) -> str:
    return name if name.startswith(("number:", "category:", "meta:")) else f"field:{name}"


def _addressed(fields: Fields, findings: Sequence[Finding]) -> dict[str, object]:
    """Lists as numbered fields. A diagnosis that the case has stands for that finding."""
    each = by_position(fields, len(findings))
    free = {number: diagnosis_key(one.diagnosis) for number, one in enumerate(findings, 1)}
    free |= dict.fromkeys(range(len(findings) + 1, len(each) + 1), "")
    numbers = {}
    for at, own in enumerate(each):
        key = diagnosis_key(cell_text(own.get("diagnosis")))
        if number := next((n for n, name in free.items() if key and name == key), None):
            numbers[at] = number
            del free[number]
    numbers |= zip((at for at in range(len(each)) if at not in numbers), free, strict=False)
    others = {name: value for name, value in fields.items() if name not in OF_FINDING}
    return numbered_lists(others, {numbers[at]: own for at, own in enumerate(each)})


def _is_of_row(slot: Slot, kept: set[str]) -> bool:
    if slot.role == "measurement":
        return bool(slot.type) or spelling_key(slot.name) not in kept
    return slot.role == "field" and (
        slot.name in _OF_ROW or is_order(slot.name) or is_file(slot.name)
    )


def _changed_rows(
    rows: list[Evidence],
    fields: Fields,
    slots: dict[str, Slot],
    attach: Attach,
    known: Mapping[str, MeasurementType],
    solved: bool,
) -> list[Evidence]:
    place = {
        slot.name: text
        for name, slot in slots.items()
        if slot[:2] in (("field", "point"), ("field", "direction"))
        and (text := cell_text(fields[name]).strip())
    }
    slots = {name: slot for name, slot in slots.items() if slot.name not in ("point", "direction")}
    values = {f"field:{s.name}" if s.role == "field" else n: fields[n] for n, s in slots.items()}
    direction = "direction" in place and parse_field("direction", place["direction"])
    chosen = [
        at
        for at, row in enumerate(rows)
        if name_key(place.get("point", row.point)) == name_key(row.point)
        and (not direction or any(each.direction == direction for each in row.observations))
    ]
    # What was observed belongs to one row. A speed, a unit or a bearing may hold for many.
    observed = [s.name for s in slots.values() if s.role == "measurement" or is_file(s.name)]
    holding = [at for at in chosen if not _names_in(rows[at]).isdisjoint(observed)]
    chosen = holding if len(holding) == 1 else chosen
    of_machine = not (place or holding) and set(observed).isdisjoint((*SIGNALS, VELOCITY))
    if observed and (of_machine or not chosen):
        points = {row.point for row in rows}
        empty = Evidence(point=points.pop() if len(points) == 1 else None)
        new = {f"field:{name}": text for name, text in place.items()} | values
        added = _laid_over(Case(empty, "any"), new, attach, known, solved).evidence
        if added.observations:
            return [*rows, added]
    if not (values and chosen) or (observed and len(chosen) > 1):
        raise InputError(
            "This is an inspection. Choose a row with point and direction, and give its new"
            f" values. It has {listed(list(dict.fromkeys(map(place_of, rows))))}."
        )
    rows = list(rows)
    for at in chosen:
        rows[at] = _laid_over(Case(rows[at], "any"), values, attach, known, solved).evidence
    return rows


def _names_in(row: Evidence) -> set[str]:
    return {*row.measurements, *(each.kind for each in row.observations)}
