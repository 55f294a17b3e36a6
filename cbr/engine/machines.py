"""Machines: those in the register, and those that only cases or readings name."""

import hashlib
from dataclasses import dataclass

import numpy as np
import orjson

from casebase.cells.text import MISSING, cell_text, quoted
from casebase.errors import InputError, NotFoundError
from casebase.model import Case, name_key
from casebase.store.cases import get_cases
from casebase.store.documents import MACHINE_NAMES, document
from casebase.store.named_machines import Named, named_machines, registered_as, removed_machines
from cbr.engine.base import Base
from cbr.plant.register import Machine, Register, did_you_mean

TIMELINE = 100
LONGEST_NAME = 200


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
    return Known(registered or Machine(named.name), named.cases, revision_of(registered), removed)


def timeline(base: Base, name: str) -> list[Case]:
    """Its latest cases, newest first; those without a date come last."""
    library = base.library()
    rows = np.flatnonzero(library.on_machine(name))
    latest = sorted(rows, key=lambda row: (library["date"][row] or "", row), reverse=True)
    return get_cases(base.store, library["id"][latest[:TIMELINE]])


def typed_name(name: object, kind: str) -> str:
    """Of a machine or a point, such that a table's cell can name it too."""
    text = " ".join(cell_text(name).split())
    if text in MISSING or not text.isprintable() or len(text) > LONGEST_NAME:
        example = "P-101" if kind == "machine" else "MDE"
        raise InputError(
            f"A {kind} needs a name of up to {LONGEST_NAME} characters, such as {example}."
        )
    return text


def revision_of(machine: Machine | None) -> str | None:
    return hashlib.sha256(orjson.dumps(machine)).hexdigest()[:12] if machine else None
