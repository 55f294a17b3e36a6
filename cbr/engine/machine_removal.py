"""Taking machines out of the plant, and points out of the register. No history is deleted."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from casebase.cells.text import listed, quoted
from casebase.errors import InputError, NotFoundError
from casebase.model import name_key
from casebase.store.changes import Change
from casebase.store.documents import MACHINE_NAMES, MACHINES, REMOVED_MACHINES
from casebase.store.named_machines import removal_mark
from casebase.store.renames import machine_names
from casebase.store.renaming import History, history_of
from cbr.engine.base import Base
from cbr.engine.machine_renaming import history_at, known_point
from cbr.engine.machines import find_machine, known_machine


@dataclass(frozen=True)
class Removal:
    """Of a machine, or a `point` of it. The `history` stays."""

    machine: str
    point: str | None
    history: History
    registered: bool


def removal_of(base: Base, machine: str, point: str | None = None) -> Removal:
    """What removing it would concern."""
    known = known_machine(base, machine)
    name = known.machine.name
    if point is None:
        return Removal(name, None, history_of(base.store, name), bool(known.revision))
    point = known_point(base, known, point)
    return Removal(name, point, history_at(base, name, point), point in known.machine.points)


def remove_machines(base: Base, names: Iterable[str], keep_facts: bool = False) -> list[Removal]:
    """They leave the plant overview and, unless `keep_facts`, the register. Their cases stay."""
    store = base.store
    with store.writing():
        found = {each.machine: each for each in (removal_of(base, name) for name in names)}
        for name, each in found.items():
            if known_machine(base, name).removed and (keep_facts or not each.registered):
                raise NotFoundError(f"{quoted(name)} was removed already.")
        where = (
            "plant" if keep_facts or not any(e.registered for e in found.values()) else "register"
        )
        with base.changing("machines", f"removed from the {where}: {listed([*found])}") as change:
            for name, each in found.items():
                if each.registered and not keep_facts:
                    change.put(MACHINES, name, None)
                # A base from format 1 may still have it registered in another spelling.
                left = find_machine(base, name)
                is_gone = left and (keep_facts or not left.revision)
                change.put(
                    REMOVED_MACHINES, name_key(name), removal_mark(store) if is_gone else None
                )
                if not left:
                    _forget_names(change, name)
    return list(found.values())


def _forget_names(change: Change, machine: str) -> None:
    """It has no page any more, on which someone could free them."""
    for key, entry in machine_names(change.store).entries.items():
        if name_key(entry["into"]) == name_key(machine):
            change.put(MACHINE_NAMES, key, None)


def restore_machine(base: Base, name: str) -> str:
    """Back into the plant overview."""
    with base.store.writing():
        known = known_machine(base, name)
        name = known.machine.name
        if not known.removed:
            raise InputError(f"{quoted(name)} is in the plant, and was not removed.")
        with base.changing("machines", f"put back in the plant: {name}") as change:
            change.put(REMOVED_MACHINES, name_key(name), None)
    return name


def remove_point(base: Base, machine: str, point: str) -> Removal:
    """With its own facts. What was measured there keeps the point's name."""
    with base.store.writing():
        removal = removal_of(base, machine, point)
        if not removal.registered:
            raise InputError(
                f"{quoted(point)} is not in the register: only cases or readings name it. If it is"
                " a slip, rename it or merge it into the right point."
            )
        own = known_machine(base, machine).machine
        points = {name: facts for name, facts in own.points.items() if name != removal.point}
        with base.changing("machines", f"removed point {removal.point} of {own.name}") as change:
            change.put(MACHINES, own.name, asdict(replace(own, points=points)))
    return removal
