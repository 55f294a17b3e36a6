"""Machines: those in the register, and those that only cases or readings name."""

import hashlib
from dataclasses import dataclass

import numpy as np
import orjson

from casebase.cells.text import cell_text, quoted
from casebase.errors import ConflictError, InputError, NotFoundError
from casebase.model import Attachment, Case, name_key
from casebase.store.cases import get_cases
from casebase.store.documents import MACHINE_NAMES, document
from casebase.store.named_machines import Named, named_machines, registered_as, removed_machines
from cbr.engine.base import Base
from cbr.engine.registering import import_machines
from cbr.plant.facts import WORDS
from cbr.plant.machine_table import MachineTable
from cbr.plant.register import Machine, Register, did_you_mean

TIMELINE = 100


@dataclass(frozen=True)
class Known:
    machine: Machine
    cases: int
    revision: str | None  # None unless it is registered
    removed: bool = False  # from the plant; its history stays


def known_machines(base: Base) -> dict[str, Known]:
    """By `name_key`, in order. The removed ones are among them."""
    with base.store.reading():
        register, named = base.register(), named_machines(base.store)
        removed = removed_machines(base.store)
    keys = sorted({*named, *map(name_key, register.machines)})
    return {key: _known(register.find(key), named.get(key), key in removed) for key in keys}


def find_machine(base: Base, name: str) -> Known | None:
    """By its present name. Reads only what concerns this machine."""
    store, key = base.store, name_key(name)
    with store.reading():
        entries = {each: Machine(**its) for each, its in registered_as(store, key).items()}
        registered, named = Register(entries).find(name), named_machines(store, key).get(key)
        if registered or named:
            return _known(registered, named, key in removed_machines(store))
    return None


def known_machine(base: Base, name: str) -> Known:
    """By its present name or a former one."""
    former = document(base.store, MACHINE_NAMES, name_key(name))
    if known := find_machine(base, name) or (former and find_machine(base, former["into"])):
        return known
    mend = did_you_mean(name, (each.machine.name for each in known_machines(base).values()))
    raise NotFoundError(f"The register, cases and readings have no machine {quoted(name)}.{mend}")


def _known(registered: Machine | None, named: Named | None, removed: bool) -> Known:
    named = named or Named("", 0)
    return Known(registered or Machine(named.name), named.cases, _revision(registered), removed)


def timeline(base: Base, name: str) -> list[Case]:
    """Its latest cases, newest first; those without a date come last."""
    library = base.library()
    rows = np.flatnonzero(library.on_machine(name))
    latest = sorted(rows, key=lambda row: (library["date"][row] or "", row), reverse=True)
    return get_cases(base.store, library["id"][latest[:TIMELINE]])


def save_machine(base: Base, fields: dict[str, object], revision: str | None) -> str:
    """One row of the machine table. Changing a registered machine takes its `revision`."""
    if not (name := " ".join(cell_text(fields.get("machine")).split())):
        raise InputError("A machine needs a name, such as P-101.")
    if any(isinstance(value, Attachment) for value in fields.values()):
        raise InputError("A machine's facts are words and numbers. Leave out the file.")
    try:
        row = Attachment.from_bytes(name, orjson.dumps(fields))
        # Named outright, a value that makes no sense is refused instead of kept as a note.
        _register(base, name, row, fields.keys() & {"power", *WORDS}, revision)
    except InputError as error:  # a form has no rows
        raise type(error)(
            str(error).replace(f"{name}, row 1", name).replace(", column ", ", ")
        ) from None
    return name


def _register(
    base: Base, name: str, row: Attachment, named: set[str], revision: str | None
) -> None:
    table = MachineTable(row, {name: name for name in named})
    with base.store.writing():
        if _revision(base.register().find(name)) != (revision or None):
            raise ConflictError(
                f"{quoted(name)} was registered or changed meanwhile, so nothing was saved."
                " Load it again, and edit it from there."
            )
        import_machines(base, table)


def _revision(machine: Machine | None) -> str | None:
    return hashlib.sha256(orjson.dumps(machine)).hexdigest()[:12] if machine else None
