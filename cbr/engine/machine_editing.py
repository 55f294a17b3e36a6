"""Editing a machine or a point by hand, beside others who do the same."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from casebase.cells.text import cell_text, quoted
from casebase.errors import ConflictError, InputError
from casebase.machine_names import MachineNames, point_key
from casebase.model import Attachment, name_key
from casebase.store.named_machines import entries_once
from cbr.engine.base import Base
from cbr.engine.machines import revision_of, typed_name
from cbr.engine.registering import bearing_notes, put_machine
from cbr.plant.editing import TYPE, edited, overriding, shown
from cbr.plant.facts import WORDS, Facts
from cbr.plant.machine_table import MachineTable
from cbr.plant.register import Machine, Register

UNREGISTERED = "none"  # the revision at which a machine is read that only its history names


@dataclass(frozen=True)
class Saved:
    machine: str
    point: str | None
    changed: bool
    notes: list[str]


@dataclass(frozen=True)
class Clash:
    fact: str
    theirs: float | str | None
    yours: float | str | None


class FactsClashError(ConflictError):
    """`edits` are all that was typed and not saved, the `clashes` among them."""

    def __init__(self, machine: str, point: str | None, edits: Facts, clashes: list[Clash]) -> None:
        theirs = "; ".join(f"{c.fact} is now {cell_text(c.theirs) or 'empty'}" for c in clashes)
        super().__init__(
            f"{quoted(machine)} was changed by someone else meanwhile: {theirs}. Nothing was saved."
            " To replace that, load it again and edit that revision."
        )
        self.machine, self.point, self.edits, self.clashes = machine, point, edits, clashes


def save_machine(
    base: Base,
    fields: Mapping[str, object],
    revision: str | None,
    *,
    adding: bool = False,
    everywhere: bool = False,
) -> Saved:
    """One row of the machine table, as edited by someone who read the machine at `revision`.

    Only what differs from that revision is set, so that others' edits of other facts stay. With
    `adding`, the point must be new. With `everywhere`, points lose their own value of what is set.
    """
    name = typed_name(fields.get("machine"), "machine")
    table, point, typed = _typed(name, fields)
    if adding:
        point = typed_name(point, "point")
    with base.store.writing():
        register = base.register()
        stored = register.find(name)
        read = _as_read(base, register, name, revision)
        now = stored or replace(read, name=register.names.machine(name) or name)
        was, point = _points(register.names, read, now, point, adding)
        before, current = shown(read, was), shown(now, point)
        before[TYPE], current[TYPE] = read.machine_type, now.machine_type
        edits = {fact: value for fact, value in typed.items() if value != before.get(fact)}
        edits = {fact: value for fact, value in edits.items() if value != current.get(fact)}
        if clashing := [fact for fact in edits if before.get(fact) != current.get(fact)]:
            clashes = [Clash(fact, current.get(fact), edits[fact]) for fact in clashing]
            raise FactsClashError(now.name, point, edits, clashes)
        machine = edited(now, point, edits, register.catalogue, everywhere)
        if machine == stored:
            return Saved(machine.name, point, False, [])
        where = f"point {point} of {machine.name}" if point else f"machine {machine.name}"
        is_new = not stored or (point and point not in stored.points)
        facts = ", ".join(fact.removeprefix("meta:") for fact in edits)
        summary = f"registered {where}" if is_new else f"edited {where}: {facts}"
        with base.changing("machines", summary) as change:
            put_machine(change, machine)
    notes = (
        [*table.hints, *bearing_notes(base.register(), table)]
        if "bearing" in edits
        else table.hints
    )
    return Saved(machine.name, point, True, notes + _effects(now, machine, point, edits))


def _typed(
    name: str, fields: Mapping[str, object]
) -> tuple[MachineTable, str | None, dict[str, Any]]:
    """The point and the facts, read as a table's would be."""
    if any(isinstance(value, Attachment) for value in fields.values()):
        raise InputError("A machine's facts are words and numbers. Leave out the file.")
    notes = {k: cell_text(v).strip() or None for k, v in fields.items() if k.startswith("meta:")}
    cells = {k: v for k, v in fields.items() if k not in notes}
    try:
        # Named outright, a value that makes no sense is refused instead of kept as a note.
        named = {each: each for each in cells.keys() & {"power", *WORDS}}
        table = MachineTable(Attachment.from_bytes(name, json.dumps(cells).encode()), named)
        [row] = table
    except InputError as error:  # a form has no rows
        raise InputError(
            str(error).replace(f"{name}, row 1", name).replace(", column ", ", ")
        ) from None
    return (
        table,
        row.point,
        row.facts | notes | ({TYPE: row.machine_type} if table.has(TYPE) else {}),
    )


def _as_read(base: Base, register: Register, name: str, revision: str | None) -> Machine:
    stored = register.find(name)
    if (
        not revision
        and (meant := register.names.machine(name))
        and name_key(meant) != name_key(name)
    ):
        raise ConflictError(
            f"{quoted(name)} is a former name of {meant}, and still stands for it. To give it to"
            f" another machine, first forget it as a name of {meant}."
        )
    if not revision and stored:
        raise ConflictError(
            f"{quoted(stored.name)} is in the register already, so nothing was saved. Give the new"
            " machine another name, or edit that one."
        )
    if not revision or revision == UNREGISTERED:
        return Machine(name)
    if not stored:
        raise ConflictError(f"{quoted(name)} is no longer in the register, so nothing was saved.")
    earlier = (Machine(**each) for each in reversed(entries_once(base.store, name_key(name))))
    if read := next((e for e in chain([stored], earlier) if revision_of(e) == revision), None):
        return read
    raise ConflictError(f"{quoted(name)} has had no such revision. Load it again, and edit that.")


def _points(
    names: MachineNames, read: Machine, now: Machine, point: str | None, adding: bool
) -> tuple[str | None, str | None]:
    """The point as it was called when the machine was read, and as it is now."""
    if point is None:
        return None, None
    was, present = read.point_named(point), now.point_named(names.point(read.name, point))
    if adding and present and point_key(present) != point_key(point):
        raise ConflictError(
            f"{quoted(point)} is a former name of the point {present}, and still stands for it."
            " Give another name, or first forget that one."
        )
    if adding and (twin := next((p for p in now.points if point_key(p) == point_key(point)), None)):
        raise ConflictError(
            f"{now.name} has a point {quoted(twin)} already, so nothing was saved. Give the new"
            " point another name, or edit that one."
        )
    if was in read.points and present not in now.points and not adding:
        raise ConflictError(
            f"The point {quoted(point)} was removed meanwhile, so nothing was saved."
        )
    return (was if was in read.points else present), present


def _effects(before: Machine, after: Machine, point: str | None, edits: Facts) -> list[str]:
    """What the edit did that was not typed, and where it does not hold."""
    old, new = shown(before, point), shown(after, point)
    notes = []
    if dropped := [f"{k} {cell_text(v)}" for k, v in old.items() if k not in {*new, *edits}]:
        notes.append(f"Taken away, as they were for the part before: {', '.join(dropped)}.")
    for fact in edits if point is None else ():
        if own := overriding(after, fact):
            kept = ", ".join(f"{p} ({cell_text(v)})" if v else p for p, v in own.items())
            word = {"rpm": "speed"}.get(fact, fact.removeprefix("meta:").replace("_", " "))
            notes.append(f"The machine's {word} does not hold at points with their own: {kept}.")
    return notes
