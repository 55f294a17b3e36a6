"""Changing the machine register. Each change is logged, and can be undone."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from casebase.bearing.catalogue import ESTIMATE
from casebase.bearing.designation import parse_designation
from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.model import name_key
from casebase.names import BEARING_ORDERS, GEOMETRY
from casebase.store.documents import MACHINES, SETTINGS
from cbr import healthy
from cbr.engine.base import Base
from cbr.plant.facts import COUNTS, Facts, check, check_limits
from cbr.plant.machine_table import MachineRow, MachineTable
from cbr.plant.register import Machine, Register

# Newly given parts replace the orders that were stated for the old ones.
_REPLACES = {
    "balls": BEARING_ORDERS,
    "belt_length": ("order_belt",),
    **{part: (order,) for part, order in COUNTS.items()},
}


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
                    change.put(MACHINES, machine.name, asdict(machine))
    table.hints += _bearing_notes(base.register(), table)
    return Registered(added, len(changed) - added, len(machines) - len(changed))


def _bearing_notes(register: Register, table: MachineTable) -> list[str]:
    """About the table's part numbers whose orders are unknown, a stand-in's or only estimated."""
    names = dict.fromkeys(
        name
        for row in table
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


def remove_machines(base: Base, names: Iterable[str]) -> list[str]:
    """Their cases stay."""
    register = base.register()
    found = list(dict.fromkeys(register.require(name).name for name in names))
    with base.changing("machines", f"removed from the register: {listed(found)}") as change:
        for name in found:
            change.put(MACHINES, name, None)
    return found


def set_healthy(base: Base, diagnoses: list[str]) -> None:
    with base.changing("settings", f"changed settings: {healthy.SETTING}") as change:
        change.put(SETTINGS, healthy.SETTING, diagnoses)


def _merged(register: Register, table: MachineTable) -> list[Machine]:
    machines: dict[str, Machine] = {}
    lines: dict[tuple[str, str], int] = {}
    types: dict[str, str] = {}
    for row in table:
        key = name_key(row.machine)
        try:
            if (first := lines.setdefault((key, name_key(row.point)), row.line)) != row.line:
                raise InputError(
                    f"{quoted(row.machine)} is on row {first} too; letter case and spaces do not"
                    " count. Give each of its rows a point of its own."
                )
            if (own := row.machine_type) and name_key(types.setdefault(key, own)) != name_key(own):
                raise InputError(
                    f"{quoted(row.machine)} is a {types[key]} on an earlier row. Give it one type,"
                    " or register its parts as machines of their own."
                )
            before = machines.get(key) or register.find(row.machine) or Machine(row.machine)
            machines[key] = machine = _with_row(before, row, types.get(key))
            for point in (None, *machine.points):
                check_limits(machine.at(point))
        except InputError as error:
            raise InputError(f"{table.name}, row {row.line}: {error}") from None
    return list(machines.values())


def _with_row(machine: Machine, row: MachineRow, machine_type: str | None) -> Machine:
    machine = replace(machine, machine_type=machine_type or machine.machine_type)
    if row.point is None:
        return replace(machine, facts=_updated(machine.facts, row.facts))
    point = machine.point_named(row.point) or row.point
    facts = _updated(machine.points.get(point, {}), row.facts)
    return replace(machine, points={**machine.points, point: facts})


def _updated(before: Facts, cells: Mapping[str, Any]) -> Facts:
    stale = {order: None for part in _REPLACES if cells.get(part) for order in _REPLACES[part]}
    parts = [parse_designation(each["bearing"]) for each in (before, cells) if each.get("bearing")]
    if len({part.number for part in parts}) > 1:
        stale |= dict.fromkeys((*BEARING_ORDERS, *GEOMETRY))
    facts = {k: value for k, value in {**before, **stale, **cells}.items() if value is not None}
    check(facts)
    return facts
