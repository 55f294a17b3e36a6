"""Machines: those in the register, and those that only cases name."""

import hashlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
import orjson

from casebase.cells.text import cell_text, quoted
from casebase.errors import ConflictError, InputError, NotFoundError
from casebase.model import Attachment, Case, name_key
from casebase.store.cases import get_cases
from cbr.engine.base import Base
from cbr.engine.registering import import_machines
from cbr.plant.facts import WORDS
from cbr.plant.machine_table import MachineTable
from cbr.plant.register import Machine

TIMELINE = 100


@dataclass(frozen=True)
class Known:
    machine: Machine
    cases: int
    revision: str | None  # None unless it is registered


def known_machines(base: Base) -> dict[str, Known]:
    """By `name_key`, in order."""
    register, counts = base.register(), Counter[str]()
    machines = {name_key(name): machine for name, machine in register.machines.items()}
    for name, count in Counter(filter(None, base.library()["machine"].tolist())).items():
        machines.setdefault(name_key(name), Machine(name))
        counts[name_key(name)] += count
    return {
        key: Known(machine, counts[key], _revision(register.find(key)))
        for key, machine in sorted(machines.items())
    }


def known_machine(base: Base, name: str) -> Known:
    if known := known_machines(base).get(name_key(name)):
        return known
    raise NotFoundError(f"Neither the register nor any case has a machine {quoted(name)}.")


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
