"""Changing the machine register. Each change is logged, and can be undone."""

from dataclasses import asdict, dataclass, replace

from casebase.bearing.catalogue import ESTIMATE
from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.model import name_key
from casebase.store.changes import Change
from casebase.store.documents import MACHINES, REMOVED_MACHINES, SETTINGS, document
from cbr import healthy
from cbr.engine.base import Base
from cbr.plant.editing import checked, updated
from cbr.plant.machine_table import MachineRow, MachineTable
from cbr.plant.register import Machine, Register


@dataclass(frozen=True)
class Registered:
    added: int
    updated: int
    unchanged: int


def import_machines(base: Base, table: MachineTable) -> Registered:
    """All rows or none. Machines, points and columns that the table lacks stay as they are.

    Notes about its bearings are added to the table's `hints`.
    """
    with base.store.writing():
        register = base.register()
        machines = _merged(register, table)
        changed = [machine for machine in machines if machine != register.find(machine.name)]
        added = sum(register.find(machine.name) is None for machine in changed)
        if changed:
            summary = f"registered {table.name}: {added} added, {len(changed) - added} updated"
            with base.changing("machines", summary) as change:
                for machine in changed:
                    put_machine(change, machine)
    table.hints += bearing_notes(base.register(), table)
    return Registered(added, len(changed) - added, len(machines) - len(changed))


def put_machine(change: Change, machine: Machine) -> None:
    """A machine that is registered anew is back in the plant."""
    store, key = change.store, name_key(machine.name)
    if document(store, REMOVED_MACHINES, key) and not document(store, MACHINES, machine.name):
        change.put(REMOVED_MACHINES, key, None)
    change.put(MACHINES, machine.name, asdict(machine))


def bearing_notes(register: Register, table: MachineTable) -> list[str]:
    """About the table's part numbers whose orders are unknown, a stand-in's or only estimated."""
    names = dict.fromkeys(
        name
        for row in _rows(register, table)
        if (name := row.facts.get("bearing"))
        and "bpfo" not in register.require(row.machine).at(row.point)
    )
    found = list(map(register.catalogue.look_up, names))
    notes = [each.caution for each in found if each.caution]
    if estimated := [each.name for each in found if each.origin == ESTIMATE]:
        notes.append(
            f"The frequencies of {listed(estimated)} will be estimated from the part number."
            " `cbr bearings import` takes the makers' figures."
        )
    return notes


def set_healthy(base: Base, diagnoses: list[str]) -> None:
    with base.changing("settings", f"changed settings: {healthy.SETTING}") as change:
        change.put(SETTINGS, healthy.SETTING, diagnoses)


def _rows(register: Register, table: MachineTable) -> list[MachineRow]:
    """Under the present names."""
    names = register.names
    return [
        replace(
            row,
            machine=names.machine(row.machine) or row.machine,
            point=row.point and names.point(row.machine, row.point),
        )
        for row in table
    ]


def _merged(register: Register, table: MachineTable) -> list[Machine]:
    machines: dict[str, Machine] = {}
    lines: dict[tuple[str, str], int] = {}
    types: dict[str, str] = {}
    pairs = list(zip(table, _rows(register, table), strict=True))
    # A list may still have both of two that were merged. The one that stayed then speaks for them.
    present = {_place(row) for given, row in pairs if _place(given) == _place(row)}
    for given, row in pairs:
        if _place(given) != _place(row) and _place(row) in present:
            table.hints.append(
                f"Row {row.line} was left out: {_called(given)} was merged into {_called(row)},"
                " which has a row of its own."
            )
            continue
        key, place = name_key(row.machine), _place(given)
        try:
            if (first := lines.setdefault(place, row.line)) != row.line:
                raise InputError(
                    f"{quoted(row.machine)} is on row {first} too; letter case and spaces do not"
                    " count. Give each of its rows a point of its own."
                )
            own = row.machine_type
            if own and name_key(types.setdefault(place[0], own)) != name_key(own):
                raise InputError(
                    f"{quoted(row.machine)} is a {types[place[0]]} on an earlier row. Give it"
                    " one type, or register its parts as machines of their own."
                )
            before = machines.get(key) or register.find(row.machine) or Machine(row.machine)
            machines[key] = checked(_with_row(before, row, types.get(place[0])))
        except InputError as error:
            raise InputError(f"{table.name}, row {row.line}: {error}") from None
    return list(machines.values())


def _place(row: MachineRow) -> tuple[str, str]:
    return name_key(row.machine), name_key(row.point)


def _called(row: MachineRow) -> str:
    return " ".join(filter(None, (row.machine, row.point)))


def _with_row(machine: Machine, row: MachineRow, machine_type: str | None) -> Machine:
    machine = replace(machine, machine_type=machine_type or machine.machine_type)
    if row.point is None:
        return replace(machine, facts=updated(machine.facts, row.facts))
    point = machine.point_named(row.point) or row.point
    facts = updated(machine.points.get(point, {}), row.facts)
    return replace(machine, points={**machine.points, point: facts})
