"""Exporting a base, and taking its register and settings into another."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from casebase.cells.text import cell_text, listed
from casebase.errors import InputError
from casebase.export import BESIDE, Format, export_cases
from casebase.model import Case, name_key, spelling_key
from casebase.store.carried import Carried, damaged, earlier_values
from casebase.store.cases import STORED, Selection, find_cases
from casebase.store.changes import Change
from casebase.store.connection import Store
from casebase.store.documents import MACHINES, SETTINGS, documents
from casebase.store.origins import with_stamp
from casebase.tables import CaseTable
from cbr import healthy
from cbr.engine.register import load_register
from cbr.plant.register import Register


def export_base(store: Store, folder: Path, format: Format) -> int:
    with store.frozen():
        found = find_cases(store, Selection(STORED))
        cases: Iterator[Case] = (with_stamp(case, number=format == "xlsx") for case in found)
        return export_cases(cases, folder, format, Carried.of(store).to_bytes())


def carried_by(table: CaseTable) -> Carried | None:
    file = table.beside(BESIDE)
    return Carried.read(file) if file else None


@dataclass
class Arrivals:
    """The exported documents that a base lacks. Where the two differ, the base's own stay."""

    store: Store
    carried: Carried
    new: dict[str, dict[str, Any]] = field(init=False, default_factory=dict)
    differing: list[str] = field(init=False, default_factory=list)

    def __post_init__(self) -> None:
        try:
            for collection, entries in self.carried.documents.items():
                self._compare(collection, entries)
            self.register: Register = load_register(self.store, arriving=self.new)
        except InputError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError):
            raise damaged(BESIDE) from None

    def put(self, change: Change) -> None:
        # Compared anew, now that nobody else can write.
        for collection, entries in Arrivals(self.store, self.carried).new.items():
            for name, value in entries.items():
                change.put(collection, name, value)

    @property
    def hints(self) -> list[str]:
        taken = ", ".join(f"{collection} ({len(its):,})" for collection, its in self.new.items())
        return [f"{BESIDE} beside it adds: {taken}."] if taken else []

    @property
    def warnings(self) -> list[str]:
        kept = f"{BESIDE} differs from the base, which keeps its own: {listed(self.differing)}."
        return [kept] if self.differing else []

    def _compare(self, collection: str, entries: Mapping[str, Any]) -> None:
        own = documents(self.store, collection)
        spelt = {name_key(name): name for name in own} if collection == MACHINES else {}
        for given, theirs in entries.items():
            name = given if given in own else spelt.get(name_key(given), given)
            ours = own.get(name)
            if theirs == ours or theirs in earlier_values(self.store, collection, name):
                continue
            if (collection, name) == (SETTINGS, healthy.SETTING):
                has_cases = self.store.value("SELECT 1 FROM cases WHERE state != 'removed'")
                words = [*(ours or (healthy.USUAL if has_cases else ())), *theirs]
                value: Any = list({spelling_key(word): word for word in words}.values())
            elif collection == MACHINES and ours:
                value = self._filled(name, ours, theirs | {"name": ours["name"]})
            else:
                value = theirs if ours is None else ours
                self.differing += [f"{collection}: {name}"] * (ours is not None)
            if value != ours:
                self.new.setdefault(collection, {})[name] = value

    def _filled(self, where: str, ours: Any, theirs: Any) -> Any:
        if isinstance(ours, dict) and isinstance(theirs, dict):
            inner = {
                key: where if key in ("facts", "points") else f"{where} {key}" for key in theirs
            }
            return ours | {k: self._filled(inner[k], ours.get(k), v) for k, v in theirs.items()}
        if None not in (ours, theirs) and ours != theirs:
            self.differing.append(f"{where} {cell_text(ours)}, not {cell_text(theirs)}")
        return theirs if ours is None else ours
